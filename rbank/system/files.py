"""Reading the files that users name, and replacing a file safely."""

import io
import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rbank.errors import RbankError

STDIN = "-"
MAX_BYTES = 1 << 30
GZIP, ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
ZIP = b"PK\x03\x04"
# Seconds between tries to replace a file that is in use: about five in all.
PAUSES_WHILE_IN_USE = (0.01, 0.02, 0.05, 0.1, 0.2, *[0.25] * 18)


def list_inputs(names: Sequence[str] | None) -> list[str]:
    """The files meant by these arguments: folders walked in name order, and `-` if there are none."""
    found: list[str] = []
    for name in names or [STDIN]:
        if name != STDIN and not os.path.exists(name):
            raise RbankError(f"{name}: no such file or folder")
        inside = _walk(name) if name != STDIN and os.path.isdir(name) else [name]
        if not inside:
            raise RbankError(f"{name}: the folder has no files")
        found += inside
    return found


def is_one_file(names: Sequence[str] | None) -> bool:
    """Among several files, or in a folder, a bad one is only named. Alone it is an error."""
    return not names or (len(names) == 1 and not os.path.isdir(names[0]))


def display_name(name: str) -> str:
    return "standard input" if name == STDIN else name


def read_text(name: str | Path) -> str:
    """The text of a file or of standard input, with plain newlines. Errors name the file."""
    return decode(read_bytes(name), str(name))


def read_bytes(name: str | Path) -> bytes:
    try:
        if name != STDIN:
            with open(name, "rb") as file:
                return _read_within_limit(file.read, str(name), os.fstat(file.fileno()).st_size)
        if sys.stdin is None or sys.stdin.isatty():
            raise RbankError("nothing is piped in; name a file, or pipe one")
        return _read_within_limit(sys.stdin.buffer.read, STDIN)
    except OSError as error:
        raise RbankError(f"{display_name(str(name))}: cannot be read ({error.strerror})") from error


def read_expanded(name: str | Path) -> bytes:
    """Like `read_bytes`, but what gzip or Zstandard compressed is expanded."""
    data = read_bytes(name)
    if not data.startswith((GZIP, ZSTANDARD)):
        return data
    with _expanded(io.BytesIO(data), data, str(name)) as file:
        return _read_within_limit(file.read, str(name))


@contextmanager
def open_expanded(path: str) -> Iterator[io.BufferedIOBase]:
    """For reading only the start of a file that may be compressed."""
    try:
        with open(path, "rb") as file:
            start = file.peek(len(ZSTANDARD))
            is_packed = start.startswith((GZIP, ZSTANDARD))
            with _expanded(file, start, path) if is_packed else file as stream:
                yield stream
    except OSError as error:
        raise RbankError(f"{path}: cannot be read ({error.strerror})") from error


@contextmanager
def _expanded(packed: BinaryIO, start: bytes, name: str) -> Iterator[io.BufferedIOBase]:
    import gzip
    import zlib

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with gzip.open(packed) if start.startswith(GZIP) else zstd.open(packed) as file:
            yield file
    except (OSError, EOFError, zlib.error, zstd.ZstdError) as error:
        raise RbankError(f"{display_name(name)}: cannot be decompressed ({error})") from error


def decode(data: bytes, name: str) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise RbankError(
            f"{display_name(name)}: byte {error.start} is not UTF-8 or UTF-16 text; save the file as UTF-8"
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_file(path: Path, data: bytes) -> None:
    """Write a file that the user named. If that fails, the old one is left whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            # A pipe or a device cannot be replaced by a rename.
            path.write_bytes(data)
        else:
            replace_file(path, data)
    except OSError as error:
        raise RbankError(f"{path}: cannot be written ({error.strerror})") from error


def replace_file(path: Path, data: bytes) -> None:
    """Give a file new content in one step, on disk before this returns. Raises OSError."""
    replace_in_pieces(path, [data])


def replace_in_pieces(path: Path, chunks: Iterable[bytes | memoryview]) -> None:
    """As `replace_file`, for content that is made while it is written."""
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        stage(path, temporary, chunks)
        commit(path, temporary)
    finally:
        temporary.unlink(missing_ok=True)


def stage(path: Path, temporary: Path, chunks: Iterable[bytes | memoryview]) -> None:
    """Write what will replace `path`, with the mode and owner that `path` has."""
    old = path.stat() if path.exists() else None
    if old and not os.access(path, os.W_OK):
        # A rename would get past the file's own protection.
        raise PermissionError(13, "Permission denied")
    with open(temporary, "xb") as file:
        if old:
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(temporary, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            temporary.chmod(stat.S_IMODE(old.st_mode))
        file.writelines(chunks)
        file.flush()
        _flush_to_disk(file.fileno())


def commit(path: Path, temporary: Path) -> None:
    rename_over(path, temporary)
    # Windows cannot open a folder.
    if sys.platform != "win32":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            _flush_to_disk(folder)
        finally:
            os.close(folder)


def rename_over(path: Path, temporary: Path) -> None:
    """Windows refuses this while any program has `path` open, so there it waits for readers to finish."""
    if sys.platform == "win32":
        for pause in PAUSES_WHILE_IN_USE:
            with suppress(PermissionError):
                return os.replace(temporary, path)
            time.sleep(pause)
    return os.replace(temporary, path)


def _flush_to_disk(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There fsync leaves the data in the drive's cache. Some network file systems can do no better.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _walk(folder: str) -> list[str]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if os.path.isfile(path) or not os.path.exists(path)]
    return found


def _read_within_limit(read: Callable[[int], bytes], name: str, size: int = 0) -> bytes:
    """A pipe or a compressed file has no size to go by, so it is read in pieces."""
    chunks: list[bytes] = []
    total = 0
    try:
        while max(size, total) <= MAX_BYTES:
            chunk = read(max(size - total, 1 << 20))
            if not chunk:
                return b"".join(chunks)
            chunks.append(chunk)
            total += len(chunk)
    except MemoryError:
        chunks.clear()
        raise RbankError(f"{display_name(name)}: too large for the memory that is free; split it") from None
    raise RbankError(f"{display_name(name)}: larger than the limit of 1 GiB; split it")

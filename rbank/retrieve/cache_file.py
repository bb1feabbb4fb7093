"""One file of a pool's cache. Any process may replace it at any time, and a crash may damage it."""

import io
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64

from rbank.retrieve.index_file import CHECKSUM_BYTES, Content, IndexFile, encode
from rbank.system import files
from rbank.system.folders import cache_folder, private_folder

# A smaller file is digested in less time than it takes to write a note of that.
WORTH_A_NOTE_BYTES = 1 << 20


class Checker:
    """Checks a file against a digest, and notes the result for as long as the file is provably untouched."""

    def __init__(self, note: Path | None) -> None:
        self._note = note
        self._known = b""

    def rest_has(self, file: BinaryIO, digest: str) -> bool:
        """Whether all that follows in the file has this digest."""
        state = os.fstat(file.fileno())
        if not _shows_any_write(state):
            return _digest_rest(file) == digest
        fact = b"%a" % [state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns, digest]
        note = self._note if state.st_size >= WORTH_A_NOTE_BYTES else None
        if fact != self._known and fact != _noted(note):
            if _digest_rest(file) != digest:
                return False
            if note:
                with suppress(OSError):
                    _write(note, fact)
        self._known = fact
        return True


class CacheFile:
    def __init__(self, folder: Path | None, name: str) -> None:
        """With no folder, or one that cannot be written, the content is held in memory."""
        self.path = folder and folder / name
        self._checker = Checker(folder and folder / f"{name}.checked")
        self._held: bytes | None = None
        # The checksum of what was last opened, and what has been read of it.
        self._last: tuple[str, IndexFile | None] = ("", None)

    @property
    def is_saved(self) -> bool:
        return self._held is None

    def open(self, stack: ExitStack) -> IndexFile | None:
        """None if it is missing or damaged."""
        if self._held:
            return self._index(io.BytesIO(self._held))
        if not self.path:
            return None
        with suppress(OSError):
            file = stack.enter_context(self.path.open("rb", buffering=0))
            if self._checker.rest_has(file, file.read(CHECKSUM_BYTES).hex()):
                return self._index(file)
            file.close()
        return None

    def peek(self, name: str) -> int:
        """A number in its header, or 0. It spares the checksum, so it is only good for a guess."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            if self._held or not self.path:
                return int(IndexFile(io.BytesIO(self._held or b"")).header[name])
            with self.path.open("rb") as file:
                return int(IndexFile(file).header[name])
        return 0

    def save(self, content: Content, old: IndexFile | None) -> IndexFile:
        # Windows cannot replace a file that is open.
        if old:
            old.close()
        data = self._held = encode(content)
        if self.path:
            with suppress(OSError):
                _write(self.path, data)
                self._held = None
        self._last = ("", None)
        return IndexFile(io.BytesIO(data))

    def _index(self, file: BinaryIO) -> IndexFile:
        file.seek(0)
        checksum = file.read(CHECKSUM_BYTES).hex()
        last_checksum, last = self._last
        index = IndexFile(file, same=last if checksum == last_checksum else None)
        self._last = (checksum, index)
        return index


def usable_folder(name: str) -> Path | None:
    """A folder of the cache, or None if it cannot be made."""
    with suppress(OSError):
        return cache_folder(name)
    return None


def _shows_any_write(state: os.stat_result) -> bool:
    """Whether any later write to this file is sure to change its times."""
    # Windows has no time of change that a program cannot set back.
    if os.name != "posix":
        return False
    # Some file systems keep whole seconds, or even ones; the rest follow the kernel's tick.
    tick = 20_000_000 if state.st_ctime_ns % 10**9 else 2_100_000_000
    return time.time_ns() - state.st_ctime_ns >= tick


def _noted(note: Path | None) -> bytes | None:
    with suppress(OSError):
        return note.read_bytes() if note else None
    return None


def _digest_rest(file: BinaryIO) -> str:
    """Read in pieces, so that a large file takes no memory."""
    digest = xxh3_64()
    while chunk := file.read(1 << 17):
        digest.update(chunk)
    return digest.hexdigest()


def _write(path: Path, content: bytes) -> None:
    """Replace a file in one step. It is not synced to disk: the checksum catches what a crash leaves."""
    temporary = private_folder(path.parent) / f"{os.urandom(4).hex()}.tmp"
    try:
        temporary.touch(0o600)
        temporary.write_bytes(content)
        files.rename_over(path, temporary)
    finally:
        temporary.unlink(missing_ok=True)

"""Keeps a pool's indexes in the cache, true to the pool. Any process may replace one at any time."""

import io
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, BinaryIO, Generic, TypeVar

from xxhash import xxh3_64_hexdigest

from rbank.errors import RbankError
from rbank.pool.curation import count_votes
from rbank.progress import Progress, silent
from rbank.retrieve import triggers
from rbank.retrieve.embedder import BUILT_IN, Embedder
from rbank.retrieve.index_file import VERSION, Content, IndexFile, digest_rest, encode, is_intact
from rbank.retrieve.indexed_pool import IndexedPool, PoolChangedError
from rbank.retrieve.snapshot import Snapshot
from rbank.system import files
from rbank.system.folders import cache_folder, private_folder
from rbank.text.plain import digest

if TYPE_CHECKING:
    from rbank.retrieve.items import Items

T = TypeVar("T")
View = TypeVar("View", bound=IndexedPool)

ATTEMPTS = 5
# Bytes of new items that the built-in embedder takes in without a noticeable wait.
QUICK_BYTES = 3_000_000


class CachedIndex(ABC, Generic[View]):
    def __init__(self, pool: Path, name: str, file_name: str, view: type[View]) -> None:
        self._pool, self.name, self._file_name, self._view = pool, name, file_name, view
        self._lock = Lock()
        # The index itself, where the cache cannot be written.
        self._held: bytes | None = None
        # The state of both files when they were last found to agree.
        self._stamp: bytes | None = None
        # The digest and items of a pool that cannot be read in pieces.
        self._copy = ("", b"")

    def use(self, action: Callable[[View], T], progress: Progress = silent) -> T:
        """Run `action` on the pool as it is now."""
        for _ in range(ATTEMPTS):
            with suppress(PoolChangedError), ExitStack() as stack:
                with self._lock:
                    snapshot = self._snapshot(stack, progress)
                return action(snapshot)
        raise RbankError(f"{self.name}: another program keeps changing it; try again")

    @abstractmethod
    def _build(self, items: "Items", old: IndexFile | None, progress: Progress) -> Content: ...

    def _snapshot(self, stack: ExitStack, progress: Progress) -> View:
        pool, index, current = None, None, False
        # Without an index there is a sync to do, and that also says why a pool cannot be read.
        with suppress(OSError):
            pool = stack.enter_context(self._pool.open("rb"))
            index, current = self._check(pool, stack.enter_context(self._open_index()))
        if pool and index and current and index.header["in_place"]:
            return self._view(index, pool)
        if index and current and index.header["pool_digest"] == self._copy[0]:
            return self._view(index, io.BytesIO(self._copy[1]))
        # On Windows nobody can replace a file that is open: neither the pool, nor the old index.
        if pool:
            pool.close()
        return self._sync(index, stack.close, progress)

    def _check(self, pool: BinaryIO, file: BinaryIO) -> tuple[IndexFile | None, bool]:
        """The index unless it is damaged, and whether it is of this very pool."""
        stamp = _stamp(pool) if self._held else _stamp(pool, file)
        if stamp and (stamp == self._stamp or stamp == self._saved_stamp()):
            self._stamp = stamp
            return IndexFile(file), True
        if not is_intact(file):
            return None, False
        index = IndexFile(file)
        same_size = index.header["pool_size"] == os.fstat(pool.fileno()).st_size
        if not same_size or index.header["pool_digest"] != digest_rest(pool):
            return index, False
        self._stamp = stamp
        if stamp:
            with suppress(OSError):
                _write(self._stamp_path(), stamp)
        return index, True

    def _sync(self, old: IndexFile | None, close_old: Callable[[], None], progress: Progress) -> View:
        from rbank.pool.document import Pool
        from rbank.pool.refusals import refusals_of
        from rbank.retrieve.items import locate_items

        data = files.read_bytes(self._pool)
        pool = Pool(data, self.name)
        items = locate_items(pool, data)
        header = {
            "pool_size": len(data),
            "pool_digest": (pool_digest := xxh3_64_hexdigest(data)),
            "in_place": items.data is data,
            "votes": count_votes(pool.curation),
            "refused": refusals_of(pool),
        }
        built = self._build(items, old, progress)
        content = encode({**header, **built.header}, built.arrays)
        close_old()
        self._copy = ("", b"") if items.data is data else (pool_digest, items.data)
        self._stamp = self._held = None
        try:
            _write(self._path(), content)
        except OSError:
            self._held = content
        return self._view(IndexFile(io.BytesIO(content)), io.BytesIO(items.data))

    def _saved_stamp(self) -> bytes | None:
        with suppress(OSError):
            return self._stamp_path().read_bytes()
        return None

    def _open_index(self) -> BinaryIO:
        return io.BytesIO(self._held) if self._held else self._path().open("rb")

    def _path(self) -> Path:
        return _folder(self._pool) / self._file_name

    def _stamp_path(self) -> Path:
        return self._path().with_suffix(".checked")


class SearchIndex(CachedIndex[Snapshot]):
    def __init__(self, pool: Path, name: str, embedder: Embedder) -> None:
        super().__init__(pool, name, f"{digest(str(VERSION), embedder.name)}.index", Snapshot)
        self._embedder = embedder

    def needs_long_build(self) -> bool:
        """A guess from sizes alone. False if the cache is unwritable, since building ahead would not help."""
        try:
            if not os.access(self._path().parent.parent, os.W_OK):
                return False
            unseen = self._pool.stat().st_size
        except OSError:
            return False
        with suppress(OSError, ValueError, KeyError, TypeError), self._open_index() as file:
            unseen -= IndexFile(file).header["pool_size"]
        return unseen > (QUICK_BYTES if self._embedder is BUILT_IN else 0)

    def _build(self, items: "Items", old: IndexFile | None, progress: Progress) -> Content:
        from rbank.retrieve.build import build_arrays

        return Content({}, build_arrays(items, old, self._embedder, progress))


class TriggerIndex(CachedIndex[triggers.Triggers]):
    def __init__(self, pool: Path, name: str) -> None:
        super().__init__(pool, name, triggers.file_name(), triggers.Triggers)

    def _build(self, items: "Items", old: IndexFile | None, progress: Progress) -> Content:
        from rbank.retrieve.triggers_build import build_triggers

        return build_triggers(items, old)


def remove_indexes(pool: Path) -> None:
    """Delete all that the cache holds of this pool, for every embedder. Raises OSError."""
    import shutil

    try:
        folder = _folder(pool)
    except OSError:
        # A cache that cannot be made holds nothing.
        return
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def _folder(pool: Path) -> Path:
    return cache_folder("indexes") / digest(os.path.realpath(pool), length=24)


def _stamp(*opened: BinaryIO) -> bytes | None:
    """Changes with any later write to these files. None while one could still leave their times alone."""
    states = [os.fstat(file.fileno()) for file in opened]
    for state in states:
        # Some file systems keep whole seconds, or even ones; the rest follow the kernel's tick.
        tick = 20_000_000 if state.st_ctime_ns % 10**9 else 2_100_000_000
        # Windows has no time of change that a program cannot set back.
        if time.time_ns() - state.st_ctime_ns < tick or os.name != "posix":
            return None
    return b"%a" % [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in states]


def _write(path: Path, content: bytes) -> None:
    """Replace a file in one step. It is not synced to disk: the checksum catches what a crash leaves."""
    temporary = private_folder(path.parent) / f"{os.urandom(4).hex()}.tmp"
    try:
        temporary.touch(0o600)
        temporary.write_bytes(content)
        files.rename_over(path, temporary)
    finally:
        temporary.unlink(missing_ok=True)

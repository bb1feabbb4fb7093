"""Keeps a pool's catalogue and indexes in the cache, and brings them up to date whenever they are used."""

import io
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO, TypeVar

from rbank.errors import RbankError
from rbank.progress import Progress, silent
from rbank.retrieve import triggers
from rbank.retrieve.cache_file import CacheFile, Checker, usable_folder
from rbank.retrieve.embedder import BUILT_IN, Embedder
from rbank.retrieve.index_file import VERSION, IndexFile
from rbank.retrieve.indexed_pool import IndexedPool, PoolChangedError
from rbank.retrieve.snapshot import Snapshot
from rbank.retrieve.triggers import Triggers
from rbank.system import files
from rbank.text.plain import digest

T = TypeVar("T")
View = TypeVar("View")

ATTEMPTS = 5
# Bytes of new items that the built-in embedder takes in without a noticeable wait.
QUICK_BYTES = 3_000_000


class PoolCache:
    """Each `with_` method runs an action on the pool as it is now. Threads may share one."""

    def __init__(self, pool: Path, name: str, embedder: Embedder) -> None:
        self._pool, self.name, self._embedder = pool, name, embedder
        self._lock = Lock()
        self._folder = folder = _folder(pool)
        search_name = digest(str(VERSION), embedder.name)
        self._catalogue = CacheFile(folder, f"{VERSION}.catalogue")
        self._triggers = CacheFile(folder, triggers.file_name())
        self._main = CacheFile(folder, f"{search_name}.index")
        self._recent = CacheFile(folder, f"{search_name}.recent")
        self._pool_checker = Checker(folder and folder / "pool.checked")
        # The digest and items of a pool that cannot be read in pieces.
        self._copy = ("", b"")

    def with_pool(self, action: Callable[[IndexedPool], T]) -> T:
        return self._use(lambda pool, stack: pool, action)

    def with_triggers(self, action: Callable[[Triggers], T]) -> T:
        return self._use(self._open_triggers, action)

    def with_snapshot(self, action: Callable[[Snapshot], T]) -> T:
        return self._use(self._open_snapshot, action)

    def update_main_index(self, progress: Progress = silent) -> int:
        """Take every change into it, the recent ones too. Returns its number of rows."""

        def update(pool: IndexedPool, stack: ExitStack) -> IndexFile:
            main = self._main.open(stack)
            return main if main and _is_of(main, pool) else self._build_main(pool, main, progress)

        return self._use(update, lambda main: len(main["number"]))

    def needs_long_build(self) -> bool:
        """A guess from sizes alone. False if the cache is unwritable, since building ahead would not help."""
        if not self._folder or not os.access(self._folder.parent, os.W_OK):
            return False
        try:
            uncatalogued = self._pool.stat().st_size - self._catalogue.peek("pool_size")
        except OSError:
            return False
        unindexed = self._catalogue.peek("items_size") - self._main.peek("items_size")
        return uncatalogued + unindexed > (QUICK_BYTES if self._embedder is BUILT_IN else 0)

    def purge(self) -> None:
        """Leave nothing that comes of items which the pool has lost. Raises OSError."""
        if not self._folder or not self._folder.exists():
            return
        kept: list[Path | None] = []
        # Better updated than deleted: the hooks give no task lessons while a large index is built anew.
        if self._main.peek("items_size") and not self.needs_long_build():
            with suppress(RbankError):
                self.update_main_index()
                self.with_triggers(Triggers.is_empty)
                kept = [file.path for file in (self._catalogue, self._triggers, self._main) if file.is_saved]
        for path in self._folder.iterdir():
            if path not in kept:
                path.unlink(missing_ok=True)

    def _use(self, open_view: Callable[[IndexedPool, ExitStack], View], action: Callable[[View], T]) -> T:
        for _ in range(ATTEMPTS):
            with suppress(PoolChangedError), ExitStack() as stack:
                with self._lock:
                    view = open_view(self._open_pool(stack), stack)
                return action(view)
        raise RbankError(f"{self.name}: another program keeps changing it; try again")

    def _open_pool(self, stack: ExitStack) -> IndexedPool:
        def open_file() -> BinaryIO:
            try:
                return stack.enter_context(self._pool.open("rb", buffering=0))
            except OSError as error:
                raise RbankError(f"{self._pool}: cannot be read ({error.strerror})") from error

        file = open_file()
        catalogue = self._catalogue.open(stack)
        if not catalogue or not self._can_use(catalogue, file):
            file.close()
            catalogue, file = self._build_catalogue(catalogue)
        if catalogue.header["in_place"]:
            return IndexedPool(catalogue, file, open_file)
        file.close()
        _, copy = self._copy
        return IndexedPool(catalogue, io.BytesIO(copy), lambda: io.BytesIO(copy))

    def _can_use(self, catalogue: IndexFile, pool: BinaryIO) -> bool:
        header = catalogue.header
        if header["pool_size"] != os.fstat(pool.fileno()).st_size:
            return False
        has_items = header["in_place"] or header["pool_digest"] == self._copy[0]
        return has_items and self._pool_checker.rest_has(pool, header["pool_digest"])

    def _build_catalogue(self, old: IndexFile | None) -> tuple[IndexFile, BinaryIO]:
        from rbank.retrieve.catalogue import build_catalogue

        content, items = build_catalogue(files.read_bytes(self._pool), self.name, old)
        self._copy = ("", b"") if content.header["in_place"] else (content.header["pool_digest"], items)
        return self._catalogue.save(content, old), io.BytesIO(items)

    def _open_triggers(self, pool: IndexedPool, stack: ExitStack) -> Triggers:
        index = self._triggers.open(stack)
        if not index or not _is_of(index, pool):
            from rbank.retrieve.triggers_build import build_triggers

            index = self._triggers.save(build_triggers(pool, index), index)
        return Triggers(pool, index)

    def _open_snapshot(self, pool: IndexedPool, stack: ExitStack) -> Snapshot:
        main = self._main.open(stack)
        if main and _is_of(main, pool):
            return Snapshot(pool, main)
        # Any other embedder takes longer over a query than the main index takes to update.
        if main and self._embedder is BUILT_IN and (recent := self._open_recent(pool, main, stack)):
            return Snapshot(pool, main, recent)
        return Snapshot(pool, self._build_main(pool, main, silent))

    def _open_recent(self, pool: IndexedPool, main: IndexFile, stack: ExitStack) -> IndexFile | None:
        recent = self._recent.open(stack)
        if recent and _is_of(recent, pool) and recent.header["main"] == main.header["items_digest"]:
            return recent
        from rbank.retrieve.recent import build_recent

        content = build_recent(pool, main, self._embedder)
        return self._recent.save(content, recent) if content else None

    def _build_main(self, pool: IndexedPool, old: IndexFile | None, progress: Progress) -> IndexFile:
        from rbank.retrieve.build import build_main

        return self._main.save(build_main(pool, old, self._embedder, progress), old)


def _is_of(index: IndexFile, pool: IndexedPool) -> bool:
    return bool(index.header["items_digest"] == pool.items_digest)


def _folder(pool: Path) -> Path | None:
    indexes = usable_folder("indexes")
    return indexes and indexes / digest(os.path.realpath(pool), length=24)

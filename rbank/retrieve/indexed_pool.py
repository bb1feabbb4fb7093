"""A pool and its catalogue at one moment. It reads single lessons, and never the whole pool."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import BinaryIO

from xxhash import xxh3_64_intdigest

from rbank.pool.curation import Votes
from rbank.pool.items import StoredLesson, read_item
from rbank.retrieve.index_file import IndexFile


class PoolChangedError(Exception):
    """The pool was rewritten while it was being read."""


class IndexedPool:
    """An item's number is its place in the pool's list."""

    def __init__(self, catalogue: IndexFile, file: BinaryIO, reopen: Callable[[], BinaryIO]) -> None:
        self._catalogue, self._file, self._reopen = catalogue, file, reopen
        self._lessons: dict[int, StoredLesson] = {}
        # The same for two pools with the same items in the same order.
        self.items_digest: str = catalogue.header["items_digest"]
        self.items_size: int = catalogue.header["items_size"]

    @property
    def digests(self) -> memoryview:
        return self._catalogue["item"]

    def changes_since(self, old_digests: Sequence[int]) -> tuple[list[int], list[int]]:
        """The number that each old item has now, or -1, and the numbers of the new items."""
        # Backwards, so that the first of identical items stands for them all.
        numbers = dict(zip(self.digests[::-1], reversed(range(len(self.digests))), strict=True))
        renumbered = [numbers.pop(digest, -1) for digest in old_digests]
        return renumbered, sorted(numbers.values())

    def size_of(self, number: int) -> int:
        return self._catalogue["length"][number]

    def text(self, number: int) -> bytes:
        """An item's JSON."""
        if self._file.closed:
            self._file = self._reopen()
        self._file.seek(self._catalogue["start"][number])
        text = self._file.read(self.size_of(number))
        if xxh3_64_intdigest(text) != self.digests[number]:
            raise PoolChangedError
        return text

    def lesson(self, number: int) -> StoredLesson:
        if number not in self._lessons:
            self._lessons[number] = _parse(self.text(number))
        return self._lessons[number]

    def let_go(self) -> None:
        """Before long work: on Windows nobody can replace a file that is open."""
        self._file.close()

    def votes(self, key: str) -> Votes:
        return Votes(*self._catalogue.header["votes"].get(key, ()))

    def refused(self) -> dict[str, str]:
        refusals: dict[str, str] = self._catalogue.header["refused"]
        return refusals


# A program that keeps its Bank reads the same standing lessons for every task.
@lru_cache(1024)
def _parse(text: bytes) -> StoredLesson:
    return read_item(json.loads(text))

"""A pool and one of its indexes at one moment. It reads single lessons, and never the whole pool."""

import json
from functools import lru_cache
from typing import BinaryIO

from xxhash import xxh3_64_intdigest

from rbank.pool.curation import Votes
from rbank.pool.items import StoredLesson, read_item
from rbank.retrieve.index_file import IndexFile


class PoolChangedError(Exception):
    """The pool was rewritten in place while it was being read."""


class IndexedPool:
    def __init__(self, index: IndexFile, items: BinaryIO) -> None:
        self._index, self._items = index, items
        self._lessons: dict[int, StoredLesson] = {}

    def place_of(self, row: int) -> int:
        return self._index["start"][row]

    def lesson(self, row: int) -> StoredLesson:
        start = self.place_of(row)
        if start not in self._lessons:
            self._items.seek(start)
            text = self._items.read(self._index["length"][row])
            if xxh3_64_intdigest(text) != self._index["item"][row]:
                raise PoolChangedError
            self._lessons[start] = _parse(text)
        return self._lessons[start]

    def votes(self, key: str) -> Votes:
        return Votes(*self._index.header["votes"].get(key, ()))

    def refused(self) -> dict[str, str]:
        refusals: dict[str, str] = self._index.header["refused"]
        return refusals


# A program that keeps its Bank reads the same standing lessons for every task.
@lru_cache(1024)
def _parse(text: bytes) -> StoredLesson:
    return read_item(json.loads(text))

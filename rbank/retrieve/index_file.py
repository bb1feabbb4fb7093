"""A file of the cache: a checksum, a JSON header and flat arrays. It holds no text of any lesson."""

import json
import struct
from array import array
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO, Literal, NamedTuple

from xxhash import xxh3_64, xxh3_64_intdigest

# Part of each file's name. Raise it when the layout, the terms or the vectors change.
VERSION = 5
CHECKSUM_BYTES, LENGTH_BYTES = 8, 4
# The type of each array, as `struct` and numpy spell it.
Types = dict[str, Literal["B", "I", "Q"]]
# By item, in the pool's order: the digest of its JSON, where that lies, and the digest of its key.
CATALOGUE_ARRAYS: Types = {"item": "Q", "start": "I", "length": "I", "key": "Q"}
# A row is one passage of one item. Rows are sorted by experience and then by text, and the rows that share
# both are an entry, which has one vector.
SEARCH_ARRAYS: Types = {
    # The catalogue's items when the index was made.
    "item": "Q",
    # By row: the item's number, which of its passages this is, and two digests.
    "number": "I",
    "passage": "I",
    "experience": "Q",
    "text": "Q",
    # By entry: its first row, its unit vector as half floats, and that vector's signs, eight to a column.
    "first_row": "I",
    "vectors": "B",
    "signs": "B",
    # Sorted terms, where each one's rows begin in `postings`, and those rows.
    "terms": "I",
    "first_posting": "I",
    "postings": "I",
}
# Described in triggers.py. The table in tokens.py has a `term` and a `number` too.
TRIGGER_ARRAYS: Types = {"term": "Q", "number": "I", "detail": "Q"}
TYPES = CATALOGUE_ARRAYS | SEARCH_ARRAYS | TRIGGER_ARRAYS
# Added to a term of a lesson's own text, to tell it from one of a task.
IN_LESSON = 1


class Content(NamedTuple):
    header: Mapping[str, Any]
    arrays: Mapping[str, memoryview]


class IndexFile:
    def __init__(self, file: BinaryIO, same: "IndexFile | None" = None) -> None:
        """Raises ValueError if there is no header. What was read of the `same` content is not read again."""
        self._file = file
        file.seek(CHECKSUM_BYTES)
        length = int.from_bytes(file.read(LENGTH_BYTES))
        self._body = CHECKSUM_BYTES + LENGTH_BYTES + length
        self.header: dict[str, Any] = same.header if same else json.loads(file.read(min(length, 1 << 28)))
        self._arrays: dict[str, memoryview] = same._arrays if same else {}

    def __getitem__(self, name: str) -> memoryview:
        """A whole array, which is kept."""
        if name not in self._arrays:
            self._arrays[name] = memoryview(self.read(name)).cast(TYPES[name])
        return self._arrays[name]

    def part(self, name: str, start: int, stop: int) -> memoryview:
        """A slice of an array, without reading the rest."""
        size = struct.calcsize(TYPES[name])
        return memoryview(self.read(name, start * size, (stop - start) * size)).cast(TYPES[name])

    def size(self, name: str) -> int:
        """In bytes."""
        size: int = self.header["arrays"][name][1]
        return size

    def read(self, name: str, offset: int = 0, size: int | None = None) -> bytes:
        start, whole = self.header["arrays"][name]
        self._file.seek(self._body + start + offset)
        return self._file.read(whole if size is None else size)

    def close(self) -> None:
        self._file.close()


def encode(content: Content) -> bytes:
    places, offset = {}, 0
    for name, column in content.arrays.items():
        places[name] = (offset, column.nbytes)
        offset += column.nbytes
    head = json.dumps({**content.header, "arrays": places}).encode()
    chunks: list[bytes | memoryview] = [len(head).to_bytes(LENGTH_BYTES), head, *content.arrays.values()]
    checksum = xxh3_64()
    for chunk in chunks:
        checksum.update(chunk)
    return b"".join([checksum.digest(), *chunks])


def packed(**columns: Iterable[int]) -> dict[str, memoryview]:
    """Each of these as the array of its name."""
    return {name: memoryview(array(TYPES[name], column)) for name, column in columns.items()}


def text_digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))

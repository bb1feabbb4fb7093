"""An index file: a checksum, a JSON header and flat arrays. It holds numbers only, never text.

In the search index, a row is one passage of one item. Rows are sorted by experience and then by text, and
the rows that share both are an entry, which has one vector. triggers.py describes the trigger index.
"""

import json
import struct
from collections.abc import Mapping
from typing import Any, BinaryIO, Literal, NamedTuple

from xxhash import xxh3_64, xxh3_64_intdigest

# Part of the file's name. Raise it when the layout, the terms or the vectors change.
VERSION = 4
CHECKSUM_BYTES, LENGTH_BYTES = 8, 4
# The type of each array, as `struct` and numpy spell it.
Types = dict[str, Literal["B", "I", "Q"]]
ARRAYS: Types = {
    # By row: the item's digest and place in the pool, which of its passages this is, and two more digests.
    "item": "Q",
    "start": "I",
    "length": "I",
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
TRIGGER_ARRAYS: Types = {"term": "Q", "start": "I", "length": "I", "item": "Q", "detail": "Q"}
TYPES = ARRAYS | TRIGGER_ARRAYS
# Added to a term of a lesson's own text, to tell it from one of a task.
IN_LESSON = 1


class Content(NamedTuple):
    header: Mapping[str, Any]
    arrays: Mapping[str, memoryview]


class IndexFile:
    def __init__(self, file: BinaryIO) -> None:
        """Read the header. Raises ValueError if there is none; `is_intact` vouches for the rest."""
        self._file = file
        self._arrays: dict[str, memoryview] = {}
        file.seek(CHECKSUM_BYTES)
        length = int.from_bytes(file.read(LENGTH_BYTES))
        self.header: dict[str, Any] = json.loads(file.read(min(length, 1 << 28)))
        self._body = file.tell()

    def __getitem__(self, name: str) -> memoryview:
        if name not in self._arrays:
            self._arrays[name] = memoryview(self.read(name, 0, self.size(name))).cast(TYPES[name])
        return self._arrays[name]

    def part(self, name: str, start: int, stop: int) -> memoryview:
        """A slice of an array, without reading the rest."""
        size = struct.calcsize(TYPES[name])
        return memoryview(self.read(name, start * size, (stop - start) * size)).cast(TYPES[name])

    def size(self, name: str) -> int:
        """In bytes."""
        size: int = self.header["arrays"][name][1]
        return size

    def read(self, name: str, offset: int, size: int) -> bytes:
        self._file.seek(self._body + self.header["arrays"][name][0] + offset)
        return self._file.read(size)


def encode(header: Mapping[str, Any], arrays: Mapping[str, memoryview]) -> bytes:
    places, offset = {}, 0
    for name, array in arrays.items():
        places[name] = (offset, array.nbytes)
        offset += array.nbytes
    head = json.dumps({**header, "arrays": places}).encode()
    chunks: list[bytes | memoryview] = [len(head).to_bytes(LENGTH_BYTES), head, *arrays.values()]
    checksum = xxh3_64()
    for chunk in chunks:
        checksum.update(chunk)
    return b"".join([checksum.digest(), *chunks])


def text_digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))


def is_intact(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(CHECKSUM_BYTES).hex() == digest_rest(file)


def digest_rest(file: BinaryIO) -> str:
    """The digest of all that follows, read in pieces so that a large file takes no memory."""
    digest = xxh3_64()
    while chunk := file.read(1 << 17):
        digest.update(chunk)
    return digest.hexdigest()

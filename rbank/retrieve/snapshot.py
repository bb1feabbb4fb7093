"""A pool and its search index at one moment: quick ways to the few rows that are worth scoring."""

import heapq
import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from rbank.pool.items import Source, StoredLesson
from rbank.retrieve.index_file import IndexFile
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.passages import Passage, passages

# RAMP[n : n + 256] is the table that makes `bytes.translate` add n to each byte.
RAMP = bytes(range(256)) * 2


class Snapshot(IndexedPool):
    def __init__(self, index: IndexFile, items: BinaryIO) -> None:
        super().__init__(index, items)
        self.rows = len(index["passage"])
        self.entries = len(index["first_row"]) - 1

    def nearest(self, vector: Sequence[float]) -> Iterator[int]:
        """All entries, by how well their signs agree with this vector where it is largest.

        Each entry's tally is one byte of a huge integer, so that plain Python adds a whole column at once.
        """
        scale = 255 / (sum(map(abs, vector)) or 1)
        total = 0
        for first in range(0, len(vector), 8):
            table = b"\0"
            for value in vector[first : first + 8]:
                weight = int(abs(value) * scale)
                raised = table.translate(RAMP[weight : weight + 256])
                table = table + raised if value > 0 else raised + table
            column = self._index.read("signs", first // 8 * self.entries, self.entries)
            total += int.from_bytes(column.translate(table.ljust(256)), "little")
        tallies = total.to_bytes(self.entries, "little")
        for tally in range(255, -1, -1):
            entry = -1
            while (entry := tallies.find(tally, entry + 1)) >= 0:
                yield entry

    def first_few(self, entries: Iterable[int], least: int, experiences: int) -> list[int]:
        """At least `least` of these entries, and enough for so many experiences: one may have several."""
        taken, seen = [], set()
        for entry in entries:
            taken.append(entry)
            seen.add(self.experience_of(self.first_row(entry)))
            if len(taken) >= least and len(seen) >= experiences:
                break
        return taken

    def with_terms(self, terms: Iterable[int], count: int, effort: int) -> list[tuple[int, float]]:
        """The rows with the most and the rarest of these terms, and by how much. Reads `effort` postings."""
        weights: dict[int, float] = {}
        left = effort
        for size, first in sorted(filter(None, map(self._postings, terms))):
            if weights and size > left:
                break
            left -= size
            taken = min(size, effort if weights else effort // 4)
            rows = memoryview(self._index.read("postings", 4 * first, 4 * taken)).cast("I")
            weight = math.log(1 + self.rows / size)
            # Rare terms bring rows in. Common ones only add to those, which takes a quarter of the time.
            is_rare = not weights or len(weights) + size <= effort // 10
            for row in rows if is_rare else weights.keys() & rows:
                weights[row] = weights.get(row, 0.0) + weight
        return [(row, weights[row]) for row in heapq.nlargest(count, weights, weights.__getitem__)]

    def vector(self, entry: int) -> tuple[float, ...]:
        size = self._index.size("vectors") // self.entries
        return struct.unpack(f"{size // 2}e", self._index.read("vectors", entry * size, size))

    def entry_of(self, row: int) -> int:
        return bisect_right(self._index["first_row"], row) - 1

    def first_row(self, entry: int) -> int:
        return self._index["first_row"][entry]

    def experience_of(self, row: int) -> int:
        return self._index["experience"][row]

    def experience(self, experience: int) -> tuple[Source, list[StoredLesson]]:
        """The task as it was first asked, and its lessons in the pool's order."""
        column = self._index["experience"]
        rows = range(bisect_left(column, experience), bisect_right(column, experience))
        ordered = sorted(rows, key=lambda row: (self.place_of(row), self._index["passage"][row]))
        return self.passage(ordered[0]).source, list(dict.fromkeys(map(self.lesson, ordered)))

    def passage(self, row: int) -> Passage:
        return passages(self.lesson(row))[self._index["passage"][row]]

    def _postings(self, term: int) -> tuple[int, int] | None:
        terms, firsts = self._index["terms"], self._index["first_posting"]
        at = bisect_left(terms, term)
        return (firsts[at + 1] - firsts[at], firsts[at]) if at < len(terms) and terms[at] == term else None

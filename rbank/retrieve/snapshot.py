"""A pool and its search index at one moment: quick ways to the few rows that are worth scoring."""

import heapq
import math
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

from rbank.pool.items import Source, StoredLesson
from rbank.retrieve.index_file import IndexFile
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.passages import Passage, passages

# RAMP[n : n + 256] is the table that makes `bytes.translate` add n to each byte.
RAMP = bytes(range(256)) * 2


class Snapshot:
    """recent.py says how a recent index adds to the main one."""

    def __init__(self, pool: IndexedPool, main: IndexFile, recent: IndexFile | None = None) -> None:
        self.pool = pool
        self._main, self._recent = main, recent
        self._index = index = recent or main
        self._first_rows, self._experiences = index["first_row"], index["experience"]
        self._main_entries = len(main["first_row"]) - 1
        self._hidden_rows: list[int] = recent.header["hidden"] if recent else []
        self._hidden_entries = set(map(self.entry_of, self._hidden_rows))
        # How many there are that are not hidden.
        self.rows = len(self._experiences) - len(self._hidden_rows)
        self.entries = len(self._first_rows) - 1 - len(self._hidden_entries)

    def nearest(self, vector: Sequence[float]) -> Iterator[int]:
        """All entries, by how well their signs agree with this vector where it is largest.

        Each entry's tally is one byte of a huge integer, so that plain Python adds a whole column at once.
        """
        scale = 255 / (sum(map(abs, vector)) or 1)
        total, count = 0, len(self._first_rows) - 1
        for first in range(0, len(vector), 8):
            table = b"\0"
            for value in vector[first : first + 8]:
                weight = int(abs(value) * scale)
                raised = table.translate(RAMP[weight : weight + 256])
                table = table + raised if value > 0 else raised + table
            column = self._index.read("signs", first // 8 * count, count)
            total += int.from_bytes(column.translate(table.ljust(256)), "little")
        tallies = total.to_bytes(count, "little")
        for tally in range(255, -1, -1):
            entry, equals = -1, []
            while (entry := tallies.find(tally, entry + 1)) >= 0:
                if entry not in self._hidden_entries:
                    equals.append(entry)
            if self._recent:
                # Into the order that they would have in one index.
                equals.sort(key=lambda entry: self.experience_of(self.first_row(entry)))
            yield from equals

    def first_few(self, entries: Iterable[int], least: int, experiences: int) -> list[int]:
        """At least `least` of these entries, and enough for so many experiences: one may have several."""
        taken, seen = [], set()
        for entry in entries:
            taken.append(entry)
            seen.add(self.experience_of(self.first_row(entry)))
            if len(taken) >= least and len(seen) >= experiences:
                break
        return taken

    def with_terms(self, terms: Collection[int], count: int, effort: int) -> list[tuple[int, float]]:
        """The rows with the most and the rarest of these terms, and by how much. Reads `effort` postings."""
        in_main, in_recent = _places(self._main, terms), self._recent_rows(terms)
        sizes = {term: size for term, (size, _) in in_main.items()}
        for term, recent_rows in in_recent.items():
            sizes[term] = sizes.get(term, 0) + len(recent_rows)
        weights: dict[int, float] = {}
        left = effort
        for size, term in sorted(zip(sizes.values(), sizes, strict=True)):
            if weights and size > left:
                break
            left -= size
            length, first = in_main.get(term, (0, 0))
            taken = min(length, effort if weights else effort // 4)
            rows = self._main.part("postings", first, first + taken).tolist()
            rows += in_recent.get(term, ())
            weight = math.log(1 + self.rows / size)
            # Rare terms bring rows in. Common ones only add to those, which takes a quarter of the time.
            is_rare = not weights or len(weights) + size <= effort // 10
            for row in rows if is_rare else weights.keys() & rows:
                weights[row] = weights.get(row, 0.0) + weight
            if is_rare:
                for row in self._hidden_rows:
                    weights.pop(row, None)
        return [(row, weights[row]) for row in heapq.nlargest(count, weights, weights.__getitem__)]

    def _recent_rows(self, terms: Iterable[int]) -> dict[int, memoryview]:
        if not self._recent:
            return {}
        postings, places = self._recent["postings"], _places(self._recent, terms)
        return {term: postings[first : first + size] for term, (size, first) in places.items()}

    def vector(self, entry: int) -> tuple[float, ...]:
        size = self._main.size("vectors") // self._main_entries
        if entry < self._main_entries:
            data = self._main.read("vectors", entry * size, size)
        else:
            data = self._index.read("vectors", (entry - self._main_entries) * size, size)
        return struct.unpack(f"{size // 2}e", data)

    def entry_of(self, row: int) -> int:
        return bisect_right(self._first_rows, row) - 1

    def first_row(self, entry: int) -> int:
        return self._first_rows[entry]

    def experience_of(self, row: int) -> int:
        return self._experiences[row]

    def place_of(self, row: int) -> int:
        """Its item's number."""
        return self._index["number"][row]

    def lesson(self, row: int) -> StoredLesson:
        return self.pool.lesson(self.place_of(row))

    def experience(self, experience: int) -> tuple[Source, list[StoredLesson]]:
        """The task as it was first asked, and its lessons in the pool's order."""
        main_rows = self._first_rows[self._main_entries]
        rows = _run_of(experience, self._experiences, main_rows, len(self._experiences))
        rows = rows or _run_of(experience, self._experiences, 0, main_rows)
        ordered = sorted(rows, key=lambda row: (self.place_of(row), self._index["passage"][row]))
        return self.passage(ordered[0]).source, list(dict.fromkeys(map(self.lesson, ordered)))

    def passage(self, row: int) -> Passage:
        return passages(self.lesson(row))[self._index["passage"][row]]


def _places(index: IndexFile, terms: Iterable[int]) -> dict[int, tuple[int, int]]:
    """For each of these terms that the index has: how many postings, and where they begin."""
    known, firsts, found = index["terms"], index["first_posting"], {}
    for term in terms:
        at = bisect_left(known, term)
        if at < len(known) and known[at] == term:
            found[term] = (firsts[at + 1] - firsts[at], firsts[at])
    return found


def _run_of(value: int, column: memoryview, start: int, stop: int) -> range:
    return range(bisect_left(column, value, start, stop), bisect_right(column, value, start, stop))

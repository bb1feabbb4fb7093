"""Finds the few lessons worth comparing with a new one, so that no job compares all pairs.

This is MinHash with banding: word sets that mostly overlap very likely agree on a whole band of hashes.
"""

import struct
from collections.abc import Hashable, Iterable
from functools import lru_cache
from hashlib import shake_128
from typing import Generic, TypeVar

from rbank.similar.wording import Wording, is_repeat

T = TypeVar("T")

HASHES = 30
BUCKET_SIZE = 6
# So few are simply all compared.
FEW = 24


def bands_of(words: Iterable[str], group: Hashable = None, width: int = 3) -> list[int]:
    """The buckets for a set of words. Other groups share none; narrower bands reach further."""
    least = list(map(min, zip(*map(_hashes, words), strict=True)))
    salt = hash(group)
    return [hash((salt, at, *least[at : at + width])) for at in range(0, HASHES, width)]


class Buckets:
    """Each bucket keeps its first few members, so what is added later never changes an earlier answer."""

    def __init__(self) -> None:
        self._members: dict[int, tuple[int, ...]] = {}

    def near(self, bands: list[int]) -> list[int]:
        return sorted({member for band in bands for member in self._members.get(band, ())})

    def add(self, bands: list[int], member: int) -> None:
        for band in bands:
            if len(members := self._members.get(band, ())) < BUCKET_SIZE:
                self._members[band] = (*members, member)


class Repeats(Generic[T]):
    """The lessons seen so far, each with a value to know it by."""

    def __init__(self) -> None:
        self._seen: list[tuple[Wording, T]] = []
        self._exact: dict[Wording, T] = {}
        self._buckets = Buckets()

    def find(self, wording: Wording) -> T | None:
        """The value of the first lesson that this one repeats."""
        if wording in self._exact:
            return self._exact[wording]
        candidates = self._seen[:FEW]
        if len(self._seen) > FEW:
            candidates += [self._seen[at] for at in self._buckets.near(_bands(wording))]
        return next((value for seen, value in candidates if is_repeat(seen, wording)), None)

    def add(self, wording: Wording, value: T) -> None:
        if len(self._seen) >= FEW:
            self._buckets.add(_bands(wording), len(self._seen))
        self._exact.setdefault(wording, value)
        self._seen.append((wording, value))


# A lesson is looked for and then added.
@lru_cache(1)
def _bands(wording: Wording) -> list[int]:
    return bands_of(wording.distinct_words(), (wording.facts, wording.turns))


@lru_cache(1 << 17)
def _hashes(word: str) -> tuple[int, ...]:
    # Not hash(), which differs between processes: the same pool must always give the same result.
    return struct.unpack(f"<{HASHES}I", shake_128(word.encode("utf-8", "surrogatepass")).digest(4 * HASHES))

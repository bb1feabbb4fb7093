"""Finds the few lessons worth comparing with a new one, so that no job compares all pairs.

This is MinHash with banding: word sets that mostly overlap very likely agree on a whole band of hashes.
"""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from hashlib import shake_128

HASHES = 30
BUCKET_SIZE = 6


def bands_of(words: Iterable[str], group: Hashable = None, width: int = 3) -> list[int]:
    """The buckets for a set of words. Other groups share none; narrower bands reach further."""
    import numpy as np

    hashes = np.frombuffer(b"".join(map(_hashes, words)), "<u4").reshape(-1, HASHES)
    least = hashes.min(axis=0, initial=0xFFFFFFFF).tolist()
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


@lru_cache(1 << 17)
def _hashes(word: str) -> bytes:
    # Not hash(), which differs between processes: the same pool must always give the same result.
    return shake_128(word.encode("utf-8", "surrogatepass")).digest(4 * HASHES)

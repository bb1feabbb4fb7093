"""Finds the few lessons worth comparing with a new one, so that no job compares all pairs.

This is MinHash with banding: word sets that mostly overlap very likely agree on a whole band of hashes.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from hashlib import shake_128
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

HASHES = 30
BUCKET_SIZE = 6


def shared_bands(word_sets: Iterable[Iterable[str]], width: int = 3) -> dict[int, list[int]]:
    """By the place of each set of words, the buckets that it shares with any other. Most share none.

    Narrower bands reach further.
    """
    import numpy as np

    bands = _bands(word_sets, width)
    _, which, counts = np.unique(bands, return_inverse=True, return_counts=True)
    is_shared = counts[which] > 1
    places = np.flatnonzero(is_shared.any(axis=1)).tolist()
    return {at: bands[at][is_shared[at]].tolist() for at in places}


def _bands(word_sets: Iterable[Iterable[str]], width: int) -> "NDArray[np.uint64]":
    """A row for each set, with a number for each band of its least hashes."""
    import numpy as np

    least = bytearray()
    for words in word_sets:
        hashes = np.frombuffer(b"".join(map(_hashes, words)), "<u4").reshape(-1, HASHES)
        least += hashes.min(axis=0, initial=0xFFFFFFFF).tobytes()
    # Each place has a factor of its own, so only the same hashes in the same band give the same sum.
    factors = np.frombuffer(shake_128(b"").digest(8 * HASHES), "<u8")
    mixed = np.frombuffer(least, np.uint32).reshape(-1, HASHES) * factors
    sums: NDArray[np.uint64] = mixed.reshape(-1, HASHES // width, width).sum(axis=2)
    return sums


class Buckets:
    """Each bucket keeps its first few members, so what is added later never changes an earlier answer."""

    def __init__(self) -> None:
        self._members: dict[Hashable, tuple[int, ...]] = {}

    def near(self, bands: Sequence[Hashable]) -> list[int]:
        return sorted({member for band in bands for member in self._members.get(band, ())})

    def add(self, bands: Sequence[Hashable], member: int) -> None:
        for band in bands:
            if len(members := self._members.get(band, ())) < BUCKET_SIZE:
                self._members[band] = (*members, member)


@lru_cache(1 << 16)
def _hashes(word: str) -> bytes:
    # Not hash(), which differs between processes: the same pool must always give the same result.
    return shake_128(word.encode("utf-8", "surrogatepass")).digest(4 * HASHES)

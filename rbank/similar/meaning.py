"""Orders and groups lessons by their vectors."""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def directions(batches: Iterable[Vectors]) -> Vectors:
    return _unit(np.concatenate(list(batches)))


def most_varied_first(vectors: Vectors, weights: Sequence[int]) -> list[int]:
    """Every place, each the one that best speaks for the lessons which those before it leave unsaid."""
    # Cubed, so that being on the same subject counts for far less than making the same point.
    likeness = np.clip(vectors @ vectors.T, 0, 1) ** 3
    np.fill_diagonal(likeness, 1)
    worth, said = np.array(weights), np.zeros(len(vectors))

    def rank(at: int) -> tuple[float, int]:
        gain = np.maximum(likeness[at] - said, 0) @ worth
        # Rounded, so that a tie goes to the earlier lesson on every machine.
        return -round(float(gain), 3), at

    waiting = sorted(map(rank, range(len(vectors))))
    order = []
    while waiting:
        # A gain only ever falls, so the first in line needs checking against the second alone.
        fresh = rank(heapq.heappop(waiting)[1])
        if waiting and fresh > waiting[0]:
            heapq.heappush(waiting, fresh)
        else:
            order.append(fresh[1])
            said = np.maximum(said, likeness[fresh[1]])
    return order


def split_by_meaning(vectors: Vectors, sizes: Sequence[int], limit: int) -> list[list[int]]:
    """The places in parts of at most this size, with like lessons together."""
    # One bank's lessons all speak of its trade, so what they have in common is taken out.
    vectors = _unit(vectors - vectors.mean(axis=0))
    size_at = np.array(sizes)
    parts, waiting = [], [np.arange(len(vectors))]
    while waiting:
        places = waiting.pop()
        total = int(size_at[places].sum())
        if total <= limit or len(places) == 1:
            parts.append(sorted(places.tolist()))
            continue
        places = places[np.argsort(_along_main_axis(vectors[places]), kind="stable")]
        # Cut so that each side comes to a whole number of parts.
        needed = -(-total // limit)
        cut = int(np.searchsorted(size_at[places].cumsum(), total * (needed // 2) / needed))
        waiting += np.split(places, [max(cut, 1)])
    return sorted(parts)


def _along_main_axis(vectors: Vectors) -> Vectors:
    """Where each lies along the line on which they differ most."""
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    positions: Vectors = centred @ axes[:, -1]
    return positions


def _unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return scaled

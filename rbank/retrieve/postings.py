"""Which rows hold each term. Ten million words are too many for plain Python, so this is all numpy.

A posting is one 64-bit number with the term as its high half and the row as its low half.
"""

from typing import TYPE_CHECKING

import numpy as np

from rbank.retrieve.words import JOINT, MIX, OTHER_MIX, SPACE, spelled

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

# Keeps the first n bytes of a number.
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "Q")
STEP = 1 << 15


def postings_of(texts: list[str], labels: list[int]) -> "Matrix":
    """Each text's label joined to each of its terms, which are those of `words.terms`."""
    pieces = list(map(spelled, texts))
    data = SPACE.join([b"", *pieces, SPACE * 8])
    signs = np.frombuffer(data, "B")
    in_word = (signs != ord(SPACE)) & (signs != ord(JOINT))
    starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T.copy()
    touching = np.flatnonzero((starts[1:] - ends[:-1] == 1) & (signs.take(ends[:-1]) == ord(JOINT)))

    ends -= (signs.take(ends - 1) == ord("s")) & (ends - starts > 3)
    eight_bytes_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    numbers = (eight_bytes_at[starts] & FIRST_BYTES.take(ends - starts, mode="clip")) * MIX
    long = np.flatnonzero(ends - starts > 8)
    numbers[long] += eight_bytes_at[ends[long] - 8] * OTHER_MIX
    numbers = np.concatenate([numbers, numbers[touching] * OTHER_MIX + numbers[touching + 1]])

    limits = np.searchsorted(starts, np.cumsum([0, *(len(piece) + 1 for piece in pieces)]))
    owners = np.repeat(np.array(labels, "Q"), np.diff(limits))
    postings = np.sort(numbers & (0xFFFFFFFE << 32) | np.concatenate([owners, owners[touching]]))
    return postings.take(run_starts(postings))


def merge_postings(
    old: "dict[str, Matrix]", fresh: "list[Matrix]", moved: "Matrix"
) -> "tuple[Matrix, Matrix, Matrix]":
    """Terms, where each one's rows begin, and the rows. `moved` gives each row's new number, or -1."""
    # Fresh memory is the main cost, so one array is made, with room at its end, and then changed in place.
    counts = np.concatenate([np.diff(old["first_posting"]), [sum(map(len, fresh))]])
    postings = np.repeat(np.pad(old["terms"], (0, 1)).astype("Q") << 32, counts)
    rows = postings.view("<i4")[::2]
    kept = len(old["postings"])
    rows[:kept] = old["postings"]
    if fresh:
        np.concatenate(fresh, out=postings[kept:])
    for start in range(0, len(rows), STEP):
        rows[start : start + STEP] = moved.take(rows[start : start + STEP])
    if moved.min(initial=0) < 0:
        postings = postings[rows >= 0]
    postings.sort()
    rows, terms = postings.view("<u4").reshape(-1, 2).T
    starts = run_starts(terms)
    return terms[starts], np.append(starts, len(rows)), rows


def run_starts(*columns: "Matrix") -> "Matrix":
    """The places at which any column differs from the place before."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)

"""The default embedder: a text's vector is a weighted sum of WordLlama's vectors for its words."""

import math
import mmap
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING

from xxhash import xxh3_64_intdigest

from rbank.retrieve.passages import ends
from rbank.retrieve.tokens import ASKING, is_grammar, shipped_file, spell
from rbank.retrieve.words import CACHED_WORDS, stem, words

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

TOKENS, SIZE = 32_000, 256
ROW = struct.Struct(f"<{SIZE}e")
FLOOR = 0.39
# Words in other scripts match only themselves, so related texts score less, and so do unrelated ones.
FLOOR_WITHOUT_MEANING = 0.28
MOST_WORDS = 200
LONGEST_WORD = 24
BATCH = 1 << 12


class StaticEmbedder:
    name = "wordllama"
    # Its vectors already go word by word.
    share = 0.85

    def floor(self, query: str) -> float:
        found = _chosen_words(ends(query))
        latin = sum(map(str.isascii, found)) / len(found) if found else 1.0
        return latin * FLOOR + (1 - latin) * FLOOR_WITHOUT_MEANING

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        return [_add([_word_vector(word) for word in _chosen_words(text)]) for text in texts]

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        import numpy as np

        numbers: dict[str, int] = defaultdict(count().__next__)
        chosen = [list(map(numbers.__getitem__, _chosen_words(text))) for text in texts]
        table = np.lib.stride_tricks.sliding_window_view(np.frombuffer(_weights(), "<f2"), SIZE)
        vectors = _add_rows(table, list(map(_places, numbers)))
        lengths = np.linalg.norm(vectors, axis=1).tolist()
        vectors *= np.fromiter(map(_scale, numbers, lengths), np.float32)[:, None]
        for start in range(0, len(texts), BATCH):
            yield _add_rows(vectors, chosen[start : start + BATCH])


def _chosen_words(text: str) -> list[str]:
    """Each word once. Numbers and hashes say little of what a task is, and are left to word matching."""
    found = list(filter(_has_meaning, dict.fromkeys(words(text))))
    return found if len(found) <= MOST_WORDS else found[: MOST_WORDS // 2] + found[-MOST_WORDS // 2 :]


@lru_cache(CACHED_WORDS)
def _has_meaning(word: str) -> bool:
    return word.isalpha() and len(word) <= LONGEST_WORD and (word.isascii() or not is_grammar(word))


def _places(word: str) -> list[int]:
    """Where in the weights the vectors of a word's tokens begin."""
    if word.isascii():
        return [token * SIZE for token in spell(word)]
    # To the model all Chinese is alike, and all Russian. An arbitrary stretch makes a word like itself alone.
    return [xxh3_64_intdigest(stem(word).encode()) % ((TOKENS - 1) * SIZE)]


@lru_cache(1 << 11)
def _word_vector(word: str) -> Sequence[float]:
    vector = _add([ROW.unpack_from(_weights(), 2 * place) for place in _places(word)])
    scale = _scale(word, math.hypot(*vector))
    return [value * scale for value in vector]


def _scale(word: str, length: float) -> float:
    """A rare word's vector is so long that a name would drown the request, so lengths are evened out."""
    return math.pow(min(length, 12.0), 0.8) / length / (2 if word in ASKING else 1)


def _add(vectors: Sequence[Sequence[float]]) -> Sequence[float]:
    if len(vectors) == 1:
        return vectors[0]
    return list(map(sum, zip(*vectors, strict=True))) or [0.0] * SIZE


def _add_rows(table: "Matrix", choices: list[list[int]]) -> "Matrix":
    """The sum of each choice of rows. Choices of one length are added up together."""
    import numpy as np

    sums = np.zeros((len(choices), SIZE), np.float32)
    lengths = np.fromiter(map(len, choices), int)
    for length in set(lengths.tolist()):
        alike = np.flatnonzero(lengths == length)
        # A few at a time, so that the running sum stays in the processor's cache.
        for part in np.split(alike, range(256, len(alike), 256)):
            total = sums[part]
            for rows in np.array([choices[index] for index in part.tolist()]).T:
                total += table[rows]
            sums[part] = total
    return sums


@cache
def _weights() -> memoryview:
    with shipped_file("weights.safetensors").open("rb") as file:
        # The file's one tensor follows its header.
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[-TOKENS * ROW.size :]

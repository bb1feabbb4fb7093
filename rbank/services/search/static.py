"""The default embedder: a text's vector is a weighted sum of WordLlama's vectors for its words."""

import math
import mmap
import struct
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from xxhash import xxh3_64_intdigest

from rbank.services.search.vocabulary import is_grammar, shipped_file, spell
from rbank.services.search.words import stem, words

if TYPE_CHECKING:
    from rbank.services.search.embedder import Matrix

TOKENS, SIZE = 32_000, 256
ROW = struct.Struct(f"<{SIZE}e")
MOST_WORDS = 200
LONGEST_WORD = 24
BATCH = 1 << 14


class StaticEmbedder:
    name = "wordllama"
    floor = 0.37

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        return [_add([_word_vector(word) for word in _chosen_words(text)]) for text in texts]

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        import numpy as np

        tokens = np.frombuffer(_weights(), "<f2").reshape(TOKENS, SIZE)
        for start in range(0, len(texts), BATCH):
            chosen = [_chosen_words(text) for text in texts[start : start + BATCH]]
            numbers = {word: number for number, word in enumerate(dict.fromkeys(chain(*chosen)))}
            vectors = _add_rows(tokens, [_tokens(word) for word in numbers])
            vectors /= np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True))
            yield _add_rows(vectors, [list(map(numbers.__getitem__, each)) for each in chosen])


def _chosen_words(text: str) -> list[str]:
    """Each word once. Numbers and hashes say little of what a task is, and are left to word matching."""
    found = list(filter(_has_meaning, dict.fromkeys(words(text))))
    return found if len(found) <= MOST_WORDS else found[: MOST_WORDS // 2] + found[-MOST_WORDS // 2 :]


def _has_meaning(word: str) -> bool:
    return word.isalpha() and len(word) <= LONGEST_WORD and (word.isascii() or not is_grammar(word))


@lru_cache(1 << 16)
def _tokens(word: str) -> list[int]:
    if word.isascii():
        return spell(word)
    # To the model all Chinese is alike, and all Russian. Arbitrary rows make a word like itself alone.
    number = xxh3_64_intdigest(stem(word).encode())
    return [(number >> shift) % TOKENS for shift in (0, 16, 32)]


@lru_cache(1 << 11)
def _word_vector(word: str) -> Sequence[float]:
    vector = _add([ROW.unpack_from(_weights(), token * ROW.size) for token in _tokens(word)])
    # A rare word's vector is so long that a name would drown the request; the root evens that out.
    scale = math.hypot(*vector) ** -0.5
    return [value * scale for value in vector]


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
    with shipped_file("weights/l2_supercat_256.safetensors").open("rb") as file:
        # The file's one tensor follows its header.
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[-TOKENS * ROW.size :]

"""What the embedders that a user names have in common, whether at an endpoint or on this machine."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rbank.errors import RbankError
from rbank.retrieve.passages import ends
from rbank.system import files
from rbank.system.folders import cache_folder
from rbank.text.plain import digest, printable
from rbank.text.redact import redact

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

Encode = Callable[[list[str]], "Matrix"]

BATCH = 64
MOST_CHARACTERS = 2_000
# What a family of models was trained to find before a text, by a pattern of its name.
# Requests are compared with requests, so both sides get the prefix for a query.
PREFIXES = {
    r"nomic-embed-text": "search_query: ",
    r"(?<![a-z0-9])e5-(?:small|base|large)(?!-instruct)": "query: ",
}
# The floor, as a share of the cosine that a model gives to the two wordings of a probe.
FLOOR_SHARE = 0.79
# One request in two wordings, for each of twelve unrelated subjects.
PROBES = (
    ("the build fails on the server", "why is continuous integration broken"),
    ("add an index to speed up this query", "the database lookup is too slow"),
    ("write release notes for the new version", "summarize what changed since the last tag"),
    ("send the invoice to the customer", "email our client the bill"),
    ("find a hotel near the conference", "where can I stay close to the venue"),
    ("the button overlaps the header on phones", "fix the mobile layout of the top bar"),
    ("how long should I boil an egg", "cooking time for eggs"),
    ("plot sales by month", "make a chart of monthly revenue"),
    ("I forgot my password", "help me get back into my account"),
    ("play something quiet", "put on some calm music"),
    ("water the plants on Friday", "the flowers need watering before the weekend"),
    ("translate this letter into Spanish", "I need a Spanish version of the message"),
)


class LearnedEmbedder:
    """Models differ in how alike they find any two texts, so each is measured once on the probes.

    What all the probes share is taken off every vector, which leaves unrelated texts near 0.
    """

    share = 0.75

    def __init__(self, name: str, encode: Encode, prefix: str) -> None:
        self.name = f"{name}, with the prefix {prefix!r}" if prefix else name
        self._encode, self._prefix = encode, prefix

    def floor(self, query: str) -> float:
        first, second = np.split(_unit(self._probes - self._centre), 2)
        return FLOOR_SHARE * float((first * second).sum(axis=1).mean())

    def embed(self, texts: Sequence[str]) -> list[Sequence[float]]:
        return [vector for block in self.embed_many(texts) for vector in block.tolist()]

    def embed_many(self, texts: Sequence[str]) -> "Iterator[Matrix]":
        for start in range(0, len(texts), BATCH):
            batch = [ends(printable(redact(text)), MOST_CHARACTERS) for text in texts[start : start + BATCH]]
            vectors = self._vectors([text.strip() or "-" for text in batch])
            if vectors.shape[1] != len(self._centre):
                raise RbankError(f"{self.name} is not the model that it was; delete rbank's cache folder")
            yield vectors - self._centre

    def _vectors(self, texts: list[str]) -> "Matrix":
        return _unit(self._encode([self._prefix + text for text in texts]))

    @cached_property
    def _centre(self) -> "Matrix":
        centre: Matrix = self._probes.mean(axis=0)
        return centre

    @cached_property
    def _probes(self) -> "Matrix":
        texts = [text for side in zip(*PROBES, strict=True) for text in side]
        name = digest(self.name, *texts)
        with suppress(OSError, ValueError):
            vectors = np.fromfile(cache_folder("embedders") / name, np.float32).reshape(len(texts), -1)
            if np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3):
                return vectors
        vectors = self._vectors(texts)
        with suppress(OSError):
            files.replace_file(cache_folder("embedders") / name, vectors.tobytes())
        return vectors


def prefix_for(model: str) -> str:
    return next((prefix for family, prefix in PREFIXES.items() if re.search(family, model.lower())), "")


def _unit(vectors: "Matrix") -> "Matrix":
    scaled: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled.astype(np.float32)

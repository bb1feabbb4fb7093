"""A request as it is searched for. What does not depend on the pool is worked out once for all pools."""

import math
from collections.abc import Sequence
from functools import cached_property

from rbank.retrieve.embedder import Embedder
from rbank.retrieve.lexical_score import Wording
from rbank.retrieve.passages import MOST_PROMPT_CHARACTERS, SHORT, ends, sentences
from rbank.retrieve.words import terms
from rbank.text.plain import printable


class QueryPart:
    """The query, or one of its sentences, with the share of its scores that counts."""

    def __init__(self, text: str, weight: float = 1.0) -> None:
        self.text, self.weight = text, weight
        self.terms = terms(text)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.text)

    def counted(self, score: float) -> float:
        return round(min(max(score * self.weight, 0.0), 1.0), 4)


class Query:
    def __init__(self, text: str, embedder: Embedder) -> None:
        self._asked, self.embedder = text, embedder
        self._vectors: dict[str, Sequence[float]] = {}
        # Pasted logs come with colour codes.
        text = printable(ends(text, MOST_PROMPT_CHARACTERS))
        self.whole = QueryPart(ends(text))
        # Of a long prompt: its first and last sentences, and those between.
        self.outer: list[QueryPart] = []
        self.inner: list[QueryPart] = []
        # In bytes, since a Chinese sign says as much as three letters.
        if len(text.encode()) > SHORT and len(found := sentences(text)) >= 2:
            first, *middle, last = found
            self.outer = [QueryPart(each, _discount(min(len(found), 4))) for each in (first, last)]
            self.inner = [QueryPart(each, _discount(len(found))) for each in middle]

    def floor(self, entries: int) -> float:
        """The more texts a pool has, the better the best chance match is, so the floor rises with them."""
        return self._embedders_floor * (1.06 - 0.3 * math.pow(max(entries, 1), -0.3))

    def vectors(self, parts: Sequence[QueryPart]) -> list[Sequence[float]]:
        if missing := [part.text for part in parts if part.text not in self._vectors]:
            self._vectors.update(zip(missing, self.embedder.embed(missing), strict=True))
        return [self._vectors[part.text] for part in parts]

    @cached_property
    def _embedders_floor(self) -> float:
        return self.embedder.floor(self._asked)


def _discount(tries: int) -> float:
    """The more sentences there are to choose from, the better one of them matches by chance."""
    return 1 / (1 + 0.1 * math.log(tries))

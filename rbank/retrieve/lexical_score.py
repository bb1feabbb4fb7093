"""Scores from 0 to 1 for the words that two texts share, and the order that they share them in."""

import math
import re
from functools import cached_property
from itertools import pairwise

from rbank.retrieve.tokens import rarity
from rbank.retrieve.words import stem, words

SHORT_SENTENCE = 8
# A word counts as evidence by how far its rarity exceeds PLAIN. One unknown word is ENOUGH.
PLAIN, ENOUGH = 6.0, 5.0


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text
        self._words = words(text)
        self._stems = list(map(stem, self._words))

    @cached_property
    def weights(self) -> dict[str, float]:
        return dict(zip(self._stems, map(rarity, self._words), strict=True))

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Neighbouring words, with a blank for each end of the text."""
        return set(pairwise(["", *self._stems, ""]))

    @cached_property
    def _length(self) -> float:
        return math.hypot(*self.weights.values())

    @cached_property
    def _inner_pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self._stems))

    @cached_property
    def _identifiers(self) -> set[str]:
        return {run.strip(".,`'\"") for run in self._text.split() if re.search(r"\w[_./]\w", run)}

    def overlap(self, other: "Wording") -> float:
        """The cosine of their words, weighted by rarity."""
        ours, theirs = self.weights, other.weights
        shared = math.fsum(ours[each] * theirs[each] for each in ours.keys() & theirs.keys())
        return shared and shared / self._length / other._length

    def same_order(self, other: "Wording") -> float:
        """High for one sentence with other names in it. Short ones are often built alike by chance."""
        length = math.sqrt(len(self.pairs) * len(other.pairs))
        # Most sentences start like many others, so the first pair in common counts for nothing.
        shared = max(len(self.pairs & other.pairs) - 1, 0)
        return shared / length * min(max(length / SHORT_SENTENCE - 1, 0.0), 1.0)

    def other_order(self, other: "Wording") -> float:
        """The share of its pairs of neighbours that the other lacks."""
        return len(self.pairs - other.pairs) / len(self.pairs)

    def found_in(self, other: "Wording") -> float:
        """How fully a longer text holds this one. Plain words alone, such as "go on", prove nothing."""
        matched = [self.weights[each] for each in self.weights.keys() & other._stems]
        if not matched:
            return 0.0
        share = (math.hypot(*matched) / self._length) ** 2
        inner = self._inner_pairs
        in_order = len(inner.intersection(pairwise(other._stems))) / len(inner) if inner else 1.0
        evidence = math.fsum(max(weight - PLAIN, 0.0) for weight in matched) / ENOUGH
        # An identifier or a path is evidence too, though its words be plain.
        if evidence < 1 and any(each in other._text for each in self._identifiers):
            evidence = 1.0
        return share**2 * (2 + in_order) / 3 * min(evidence, 1.0)

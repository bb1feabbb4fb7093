"""Scores experiences against a query: by meaning and wording of their task, or by their lessons' text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rbank.retrieve.index_file import IN_LESSON
from rbank.retrieve.lexical_score import Wording
from rbank.retrieve.passages import SHORT, Passage, lesson_text
from rbank.retrieve.query import Query, QueryPart
from rbank.retrieve.snapshot import Snapshot

# The score of a text that holds the whole query: a good match, though below a task just like it.
QUOTED = 0.65
# What counts of a match with only the opening of a long text.
OPENING = 0.85
# How much the same words in the same order make up for what a score lacks.
ORDER = 0.8
# The most that another order takes off. It only settles a tie, as of "CSV to JSON" with "JSON to CSV".
OTHER_ORDER = 0.001
# How far a doubtful match is drawn towards those of the tasks around it.
SMOOTHING = 1.75

# Entries compared by vector; of those, how many are read; and how many more are read for their terms.
NEIGHBOURS, SHORTLIST, BY_TERMS = 48, 12, 6
# Postings read to find tasks, to find lessons, and for all the sentences of a long prompt together.
TASK_EFFORT, LESSON_EFFORT, SENTENCE_EFFORT = 8_000, 20_000, 60_000
# Sentences of a long prompt that are tried, besides its first and its last.
SENTENCES = 3


class Match(NamedTuple):
    experience: int
    score: float


def rank(snapshot: Snapshot, query: Query, count: int, floor: float) -> list[Match]:
    """Up to `count` experiences that reach the floor, best first. Of equals, the earlier in the pool."""
    if not snapshot.rows or not query.whole.terms:
        return []
    parts = [query.whole, *query.outer, *_likely_sentences(snapshot, query)]
    best: dict[int, tuple[float, int]] = {}
    for part, vector in zip(parts, query.vectors(parts), strict=True):
        for row, score in _score_rows(snapshot, part, vector, query.embedder.share, count, floor).items():
            if (counted := part.counted(score)) >= floor:
                merit = (counted, -snapshot.place_of(row))
                experience = snapshot.experience_of(row)
                best[experience] = max(merit, best.get(experience, merit))
    return [Match(each, best[each][0]) for each in sorted(best, key=best.__getitem__, reverse=True)[:count]]


def _likely_sentences(snapshot: Snapshot, query: Query) -> list[QueryPart]:
    """Where in the middle of a long prompt its request may be: wherever its words are those of a task."""
    if not query.inner:
        return []
    effort = min(SENTENCE_EFFORT // len(query.inner + query.outer), TASK_EFFORT)

    def promise(part: QueryPart) -> float:
        best = snapshot.with_terms(part.terms, 1, effort)
        return best[0][1] / math.sqrt(len(part.terms)) if best else 0.0

    return sorted(query.inner, key=promise, reverse=True)[:SENTENCES]


def _score_rows(
    snapshot: Snapshot, part: QueryPart, vector: Sequence[float], share: float, count: int, floor: float
) -> dict[int, float]:
    """The scores of the likeliest rows. Some that cannot reach the floor are left out."""
    around = Surroundings(snapshot, vector, 4 * count)
    nearest = snapshot.first_few(around.entries, SHORTLIST, count)
    by_task = snapshot.with_terms(part.terms, max(2 * BY_TERMS, count), TASK_EFFORT)
    in_lessons = [term + IN_LESSON for term in part.terms]
    by_lesson = snapshot.with_terms(in_lessons, max(BY_TERMS, count), LESSON_EFFORT)
    helped = {snapshot.entry_of(row) for row, _ in by_lesson}

    scores: dict[int, float] = {}
    for entry in dict.fromkeys(nearest + [snapshot.entry_of(row) for row, _ in by_task]):
        row = snapshot.first_row(entry)
        comparison = Comparison(part.wording, snapshot.passage(row), share)
        # The likeness takes long to work out, and most entries are far from the floor.
        if entry in helped or part.counted(comparison.score(around.likeness_at_most(entry))) >= floor:
            scores[row] = comparison.score(around.likeness(entry))
    for row, _ in by_lesson:
        task_score = scores.get(snapshot.first_row(snapshot.entry_of(row)), 0.0)
        quoted = QUOTED * part.wording.found_in(_wording(lesson_text(snapshot.lesson(row))))
        scores[row] = _either(task_score, quoted)
    return scores


class Comparison:
    """What the words of a query and of a passage say of how alike they are."""

    def __init__(self, query: Wording, passage: Passage, share: float) -> None:
        wording = _wording(passage.text)
        self._share, self._whole = share, passage.whole
        self._overlap, self._order = query.overlap(wording), query.same_order(wording)
        self._other_order = query.other_order(wording)
        # Any two long texts are somewhat alike, so that much is not counted.
        self._chance = min(math.prod(min(len(each.weights) / 200, 1.0) for each in (query, wording)), 0.3)
        may_quote = passage.whole and (len(passage.text) > SHORT or not passage.source.query)
        self._quoted = QUOTED * query.found_in(wording) if may_quote else None

    def score(self, meaning: float) -> float:
        """It rises with the likeness of their vectors."""
        score = self._share * meaning + (1 - self._share) * self._overlap
        score += (1 - score) * ORDER * self._order
        score -= OTHER_ORDER * self._other_order
        score = (score - self._chance) / (1 - self._chance)
        if not self._whole:
            return score * OPENING
        return score if self._quoted is None else _either(score, self._quoted)


# The parts of a long prompt meet many of the same texts.
@lru_cache(128)
def _wording(text: str) -> Wording:
    return Wording(text)


def _either(one: float, other: float) -> float:
    """The better of two scores, and a little for the other, which settles ties."""
    high, low = max(one, other), max(min(one, other), 0.0)
    return high + (1 - high) * low * 0.2


class Surroundings:
    """The entries near a query's vector."""

    def __init__(self, snapshot: Snapshot, vector: Sequence[float], experiences: int) -> None:
        self._snapshot = snapshot
        length = math.hypot(*vector) or 1.0
        self._query = tuple(value / length for value in vector)
        near = snapshot.first_few(snapshot.nearest(vector), NEIGHBOURS, experiences)
        self._vectors: dict[int, Sequence[float]] = {}
        self._cosines: dict[int, float] = {}
        # Closest first.
        self.entries = sorted(near, key=lambda entry: (self._cosine(entry), entry), reverse=True)
        self._neighbours = [(self._vectors[entry], self._cosines[entry]) for entry in near[:NEIGHBOURS]]

    def likeness(self, entry: int) -> float:
        """The cosine, drawn towards that of similar entries: a task's kin seldom all match by chance."""
        own, vector = self._cosine(entry), self._vectors[entry]
        pull = total = 0.0
        for other, cosine in self._neighbours:
            if (closeness := _closeness(vector, other)) > 0:
                weight = closeness**4
                total += weight
                pull += weight * (cosine - own)
        return own + SMOOTHING * (1 - own) * pull / max(total, 1.0)

    def likeness_at_most(self, entry: int) -> float:
        """The closest entry pulls as it does, and all the others no further than the next."""
        own, closest = self._cosine(entry), self.entries[0]
        weight = _closeness(self._vectors[entry], self._vectors[closest]) ** 4
        pull = weight * max(self._cosines[closest] - own, 0.0)
        if len(self.entries) > 1:
            pull += max(self._cosines[self.entries[1]] - own, 0.0)
        return own + SMOOTHING * (1 - own) * pull

    def _cosine(self, entry: int) -> float:
        if entry not in self._cosines:
            vector = self._vectors[entry] = self._snapshot.vector(entry)
            has_meaning = any(self._query) and any(vector)
            self._cosines[entry] = _closeness(self._query, vector) if has_meaning else 0.0
        return self._cosines[entry]


def _closeness(one: Sequence[float], other: Sequence[float]) -> float:
    """The cosine of unit vectors, by the one routine of the standard library that is fast enough."""
    return 1 - math.dist(one, other) ** 2 / 2

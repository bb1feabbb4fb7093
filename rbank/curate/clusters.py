"""Which lessons repeat, resemble or contradict one another. None of it compares all pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from rbank.pool.items import StoredLesson
from rbank.progress import Progress, silent
from rbank.similar.neighbours import Buckets, Repeats, bands_of
from rbank.similar.wording import (
    DIFFERENT_FACTS,
    Wording,
    disagreement,
    overlap,
    subject_of,
    wording_of,
)

T = TypeVar("T")

# The share of their words that lessons have in common.
ALIKE, SAME_SUBJECT = 0.4, 0.75
MOST_FOR_A_MODEL = 8
PROGRESS_STEP = 2000


class Worded(NamedTuple):
    lesson: StoredLesson
    wording: Wording


class Contradiction(NamedTuple):
    one: StoredLesson
    other: StoredLesson
    reason: str


def read_wordings(lessons: Sequence[StoredLesson], progress: Progress = silent) -> list[Worded]:
    return [Worded(each, wording_of(each.title, each.content)) for each in _counted(lessons, progress)]


def find_repeats(lessons: Sequence[Worded], progress: Progress = silent) -> list[list[StoredLesson]]:
    """Groups that say one thing, each led by its fullest wording, or else its first."""
    groups = {each.lesson.key: [each.lesson] for each in lessons}
    leaders = sorted(lessons, key=lambda each: -len(each.wording.words))
    seen: Repeats[str] = Repeats()
    for lesson, wording in _counted(leaders, progress):
        if leader := seen.find(wording):
            groups[leader] += groups.pop(lesson.key)
        else:
            seen.add(wording, lesson.key)
    return [group for group in groups.values() if len(group) > 1]


def find_alike(lessons: Sequence[Worded]) -> list[list[StoredLesson]]:
    """Groups that may say one thing in other words, for a model to judge."""
    groups: list[list[Worded]] = []
    buckets = Buckets()
    for each in lessons:
        words = each.wording.distinct_words()
        bands = bands_of(words, frozenset(each.wording.facts), width=2)
        near = (groups[at] for at in buckets.near(bands) if len(groups[at]) < MOST_FOR_A_MODEL)
        for group in near:
            alike = overlap(words, group[0].wording.distinct_words()) >= ALIKE
            if alike and not any(disagreement(each.wording, member.wording) for member in group):
                group.append(each)
                break
        else:
            buckets.add(bands, len(groups))
            groups.append([each])
    return [[each.lesson for each in group] for group in groups if len(group) > 1]


def find_contradictions(lessons: Sequence[Worded], progress: Progress = silent) -> list[Contradiction]:
    """For each lesson, the first earlier one that has its subject and other advice."""
    subjects: list[frozenset[str]] = []
    found, buckets = [], Buckets()
    for lesson, wording in _counted(lessons, progress):
        subject = subject_of(wording)
        bands = bands_of(subject)
        for at in buckets.near(bands):
            other = lessons[at]
            if overlap(subject, subjects[at]) >= SAME_SUBJECT and (
                reason := _conflict(other.wording, wording)
            ):
                found.append(Contradiction(other.lesson, lesson, reason))
                break
        buckets.add(bands, len(subjects))
        subjects.append(subject)
    return found


def _conflict(one: Wording, other: Wording) -> str | None:
    reason = disagreement(one, other)
    # One more detail is no contradiction; another value in its place is.
    mine, theirs = set(one.facts), set(other.facts)
    return None if reason == DIFFERENT_FACTS and (mine <= theirs or theirs <= mine) else reason


def _counted(steps: Sequence[T], progress: Progress) -> Iterator[T]:
    for done, step in enumerate(steps, 1):
        if done % PROGRESS_STEP == 0:
            progress(done, len(steps))
        yield step

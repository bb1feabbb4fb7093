"""Which lessons repeat, resemble or contradict one another. None of it compares all pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbank.pool.items import StoredLesson
from rbank.pool.wordings import same_texts
from rbank.progress import Progress, silent
from rbank.similar.contradiction import contradiction
from rbank.similar.near import is_near
from rbank.similar.neighbours import Buckets, shared_bands
from rbank.similar.wording import Wording, opposition, overlap, subject_of, wording_of

# The share of their words that lessons have in common.
ALIKE, SAME_SUBJECT = 0.4, 0.75
# Enough for one subject, if one lesson only adds words to the other.
WIDER_SUBJECT = 0.6
MOST_FOR_A_MODEL = 8
PROGRESS_STEP = 2000


class Contradiction(NamedTuple):
    one: StoredLesson
    other: StoredLesson
    reason: str


class Likenesses(NamedTuple):
    contradictions: list[Contradiction]
    # Groups that read almost the same.
    near: list[list[StoredLesson]]


def find_repeats(lessons: Sequence[StoredLesson], progress: Progress = silent) -> list[list[StoredLesson]]:
    """Groups with the same text, which are also given at the same times."""
    return [[lessons[at] for at in group] for group in same_texts(_counted(lessons, progress))]


def find_alike(lessons: Sequence[StoredLesson]) -> list[list[StoredLesson]]:
    """Groups with one project and the same facts that may say one thing, for a model to judge."""
    groups: list[list[StoredLesson]] = []
    wordings = {lesson.key: wording_of(lesson.content) for lesson in lessons}
    buckets = Buckets()

    def fits(wording: Wording, group: list[StoredLesson]) -> bool:
        if len(group) >= MOST_FOR_A_MODEL:
            return False
        alike = overlap(wording.keywords(), wordings[group[0].key].keywords()) >= ALIKE
        return alike and not any(opposition(wording, wordings[member.key]) for member in group)

    neighbours = shared_bands((wordings[each.key].keywords() for each in lessons), width=2)
    for number, shared in neighbours.items():
        lesson = lessons[number]
        wording = wordings[lesson.key]
        bands = [(band, lesson.project, wording.facts) for band in shared]
        place = next((at for at in buckets.near(bands) if fits(wording, groups[at])), None)
        if place is None:
            buckets.add(bands, len(groups))
            groups.append([lesson])
        else:
            groups[place].append(lesson)
    return [group for group in groups if len(group) > 1]


def find_likenesses(lessons: Sequence[StoredLesson], progress: Progress = silent) -> Likenesses:
    """Each lesson is set beside the first earlier one that it contradicts, or else that it is near."""
    subjects = [subject_of(lesson.content) for lesson in _counted(lessons, progress)]
    contradictions = []
    # By the place of each group's first lesson, and that place for each lesson.
    groups: dict[int, list[StoredLesson]] = {}
    leaders: dict[int, int] = {}
    buckets = Buckets()
    for place, bands in shared_bands(subjects).items():
        lesson, subject = lessons[place], set(subjects[place])
        earlier = [at for at in buckets.near(bands) if _may_meet(lessons[at], lesson)]
        buckets.add(bands, place)
        on_subject = [lessons[at] for at in earlier if _same_subject(subjects[at], subject)]
        if found := _first_contradiction(on_subject, lesson):
            contradictions.append(found)
            continue
        near = next((at for at in earlier if is_near(lessons[at].content, lesson.content)), None)
        if near is not None:
            leader = leaders[place] = leaders.get(near, near)
            groups.setdefault(leader, [lessons[leader]]).append(lesson)
    return Likenesses(contradictions, list(groups.values()))


def _first_contradiction(earlier: list[StoredLesson], lesson: StoredLesson) -> Contradiction | None:
    for other in earlier:
        # Lessons for different errors are never needed at once.
        if other.on_error and lesson.on_error and set(other.on_error).isdisjoint(lesson.on_error):
            continue
        if reason := contradiction(other.content, lesson.content):
            return Contradiction(other, lesson, reason)
    return None


def _may_meet(one: StoredLesson, other: StoredLesson) -> bool:
    """Two projects may well differ."""
    return one.project == other.project or not one.project or not other.project


def _same_subject(one: tuple[str, ...], other: set[str]) -> bool:
    shared = len(other.intersection(one))
    only_adds_words = shared == min(len(one), len(other))
    return shared / (len(one) + len(other) - shared) >= (WIDER_SUBJECT if only_adds_words else SAME_SUBJECT)


def _counted(lessons: Sequence[StoredLesson], progress: Progress) -> Iterator[StoredLesson]:
    for done, lesson in enumerate(lessons, 1):
        if done % PROGRESS_STEP == 0:
            progress(done, len(lessons))
        yield lesson

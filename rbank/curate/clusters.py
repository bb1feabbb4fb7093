"""Which lessons repeat, resemble or contradict one another. None of it compares all pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbank.pool.items import StoredLesson
from rbank.pool.wordings import text_digest
from rbank.progress import Progress, silent
from rbank.similar.contradiction import contradiction
from rbank.similar.near import is_near
from rbank.similar.neighbours import Buckets, bands_of
from rbank.similar.wording import Wording, opposition, overlap, wording_of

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
    groups = defaultdict(list)
    for lesson in _counted(lessons, progress):
        groups[text_digest(lesson.title, lesson.content), lesson.when_given()].append(lesson)
    return [group for group in groups.values() if len(group) > 1]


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

    for lesson in lessons:
        wording = wordings[lesson.key]
        bands = bands_of(wording.keywords(), (lesson.project, wording.facts), width=2)
        place = next((at for at in buckets.near(bands) if fits(wording, groups[at])), None)
        if place is None:
            buckets.add(bands, len(groups))
            groups.append([lesson])
        else:
            groups[place].append(lesson)
    return [group for group in groups if len(group) > 1]


def find_likenesses(lessons: Sequence[StoredLesson], progress: Progress = silent) -> Likenesses:
    """Each lesson is set beside the first earlier one that it contradicts, or else that it is near."""
    subjects: list[frozenset[str]] = []
    contradictions = []
    # By the place of each group's first lesson, and that place for each lesson.
    groups: dict[int, list[StoredLesson]] = {}
    leaders: dict[int, int] = {}
    buckets = Buckets()
    for place, lesson in enumerate(_counted(lessons, progress)):
        subjects.append(wording_of(lesson.content).subject())
        bands = bands_of(subjects[place])
        earlier = [at for at in buckets.near(bands) if _may_meet(lessons[at], lesson)]
        buckets.add(bands, place)
        on_subject = [lessons[at] for at in earlier if _same_subject(subjects[at], subjects[place])]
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


def _same_subject(one: frozenset[str], other: frozenset[str]) -> bool:
    return overlap(one, other) >= (WIDER_SUBJECT if one <= other or other <= one else SAME_SUBJECT)


def _counted(lessons: Sequence[StoredLesson], progress: Progress) -> Iterator[StoredLesson]:
    for done, lesson in enumerate(lessons, 1):
        if done % PROGRESS_STEP == 0:
            progress(done, len(lessons))
        yield lesson

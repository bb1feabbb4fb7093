"""Has a model shorten a bank, part by part and round by round. The pool is written once, at the end."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from rbank.curate.clusters import find_alike, find_likenesses
from rbank.curate.consolidate import Consolidation, Dropped, Plan, Rewrite, consolidate, without_repeats
from rbank.curate.rewrite_part import Revision, as_shown, revise
from rbank.errors import NoLessonError
from rbank.inject.into import playbook_size
from rbank.llm.asking import Asker
from rbank.llm.batch import in_order
from rbank.llm.model import Model, ModelError
from rbank.pool.curation import Votes, count_votes
from rbank.pool.items import StoredLesson
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store
from rbank.progress import Progress, silent, stage
from rbank.retrieve.embedder import BUILT_IN
from rbank.similar.meaning import directions, split_by_meaning
from rbank.text.plain import plural

# Characters. A part fits a small model's window with its reply, and a longer lesson is left alone.
PART_SIZE, LONGEST_LESSON = 16_000, 4000
# A round that saves less than this share shows that the bank cannot shrink without loss.
LEAST_SAVING = 0.03
# One call is asked for no less than this share of its part: the next round finds what parts share.
LEAST_SHARE = 1 / 3
MOST_ROUNDS, MOST_TOPICS = 6, 20


class Call(NamedTuple):
    part: list[StoredLesson]
    # The length to aim for, if the bank is too long.
    size: int | None = None


def consolidate_with_model(
    store: Store,
    model: Model,
    budget: int,
    jobs: int,
    max_calls: int,
    *,
    dry_run: bool,
    progress: Progress = silent,
) -> Consolidation:
    draft = _Draft(without_repeats(store, stage(progress, 0, 3)))
    size_before = draft.size()
    calls = draft.calls_to_fit(budget) if size_before > budget else draft.calls_for_alike()
    if not dry_run:
        _shorten(draft, calls, Asker(model, max_calls), budget, jobs, stage(progress, 1, 3))
    result = consolidate(store, draft.plan(), dry_run=dry_run, progress=stage(progress, 2, 3))
    result.for_model = [call.part for call in calls] if dry_run else []
    result.problems, result.retried = draft.problems, draft.retried
    result.size_before, result.size_after = size_before, draft.size()
    return result


def _shorten(
    draft: "_Draft", calls: list[Call], asker: Asker, budget: int, threads: int, progress: Progress
) -> None:
    failed_calls: list[Call] = []

    def work(call: Call) -> Revision:
        try:
            return revise(call.part, asker, call.size, topics)
        except (ModelError, NoLessonError) as error:
            failed_calls.append(call)
            others = plural(len(call.part) - 1, "other lesson")
            return Revision(
                [], [], call.part, [f"did not rewrite {call.part[0].memory_id} and {others}: {error}"]
            )

    size = draft.size()
    for number in range(MOST_ROUNDS):
        draft.begin_round()
        topics = draft.topics()
        with closing(in_order(work, calls, threads, asker.stop)) as revisions:
            for done, (call, revision) in enumerate(zip(calls, revisions, strict=True), 1):
                draft.take(call.part, revision)
                stage(progress, number, MOST_ROUNDS)(done, len(calls))
        before, size = size, draft.size()
        if failed_calls or size <= budget or size > before * (1 - LEAST_SAVING):
            return
        calls = draft.calls_to_fit(budget)


class _Draft:
    """The bank as it would be after the rounds so far."""

    def __init__(self, ledger: Ledger) -> None:
        votes = count_votes({**ledger.pool.curation, "marks": ledger.marks})
        given = [lesson for lesson in ledger.live() if not votes.get(lesson.key, Votes()).blocked]
        # Which of two lessons is right is for a person to say.
        disputed = {each.key for pair in find_likenesses(given).contradictions for each in pair[:2]}
        # What a person has reviewed, or brought back, stays as they saw it.
        settled = disputed | {each.key for each in given if ledger.is_accepted(each.key)}
        self._ledger = ledger
        self._originals = [each for each in given if each.key not in settled and _may_rewrite(each)]
        self._lessons = {lesson.key: lesson for lesson in self._originals}
        self._fixed = [lesson for lesson in given if lesson.key not in self._lessons]
        # By key, the keys of the pool's lessons that each lesson of the draft comes from.
        self._origins = {key: [key] for key in self._lessons}
        self._reasons: dict[str, str] = {}
        self._size: int | None = None
        self.problems: list[str] = []
        self.retried: list[str] = []

    def begin_round(self) -> None:
        """The sources of the lessons that were refused get another try."""
        self.retried += self.problems
        self.problems = []

    def size(self) -> int:
        if self._size is None:
            self._size = playbook_size([*self._fixed, *self._lessons.values()])
        return self._size

    def topics(self) -> list[str]:
        counts = Counter(lesson.topic for lesson in self._lessons.values() if lesson.topic)
        return [topic for topic, _ in counts.most_common(MOST_TOPICS)]

    def calls_for_alike(self) -> list[Call]:
        """In a bank that fits, what a model wrote is not rewritten again."""
        fresh = [lesson for lesson in self._originals if not self._ledger.is_model_written(lesson.key)]
        return [Call(group) for group in find_alike(fresh)]

    def calls_to_fit(self, budget: int) -> list[Call]:
        """Each part has its share of the room that headings, tags and the other lessons leave."""
        projects = defaultdict(list)
        for lesson in self._lessons.values():
            projects[lesson.project].append(lesson)
        text = _length(list(self._lessons.values()))
        share = max(1 - (self.size() - budget) / max(text, 1), LEAST_SHARE)
        parts = [part for lessons in projects.values() for part in _parts(lessons)]
        return [Call(part, max(int(_length(part) * share), 200)) for part in parts]

    def take(self, part: list[StoredLesson], revision: Revision) -> None:
        self.problems += revision.problems
        written = [rewrite.lesson for rewrite in revision.rewrites]
        if playbook_size(written + revision.kept) >= playbook_size(part):
            return
        self._size = None
        for lesson in part:
            if lesson not in revision.kept:
                del self._lessons[lesson.key]
        for lesson, reason in revision.dropped:
            self._reasons |= dict.fromkeys(self._origins[lesson.key], reason)
        for lesson, sources in revision.rewrites:
            keys = [lesson.key, *(source.key for source in sources)]
            origins = [origin for key in keys for origin in self._origins.get(key, ())]
            self._origins[lesson.key] = list(dict.fromkeys(origins))
            self._lessons[lesson.key] = lesson

    def plan(self) -> Plan:
        banked = self._ledger.lessons
        rewrites = [
            Rewrite(lesson, [banked[origin] for origin in self._origins[key]])
            for key, lesson in self._lessons.items()
            if self._origins[key] != [key]
        ]
        covered = {origin for key in self._lessons for origin in self._origins[key]}
        dropped = [Dropped(banked[key], why) for key, why in self._reasons.items() if key not in covered]
        return Plan(rewrites, dropped, kept=self._lessons.keys())


def _may_rewrite(lesson: StoredLesson) -> bool:
    """A rule is kept in the words that it was given in, and a rewrite would lose a trigger."""
    is_for_a_task = not (lesson.always or lesson.on_error or lesson.users_rule)
    return is_for_a_task and 0 < len(as_shown(lesson)) <= LONGEST_LESSON


def _parts(lessons: list[StoredLesson]) -> list[list[StoredLesson]]:
    texts = list(map(as_shown, lessons))
    vectors = directions(BUILT_IN.embed_many(texts))
    parts = split_by_meaning(vectors, list(map(len, texts)), PART_SIZE)
    return [[lessons[at] for at in part] for part in parts]


def _length(lessons: Sequence[StoredLesson]) -> int:
    return sum(len(lesson.content) for lesson in lessons)

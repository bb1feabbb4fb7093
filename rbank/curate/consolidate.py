"""Merges repeats across tasks, puts a model's rewrites in place, and takes both back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbank.curate.clusters import Contradiction, find_likenesses, find_repeats
from rbank.errors import RbankError
from rbank.pool.curation import DROPPED, LIVE, MERGED, UNDONE
from rbank.pool.document import Pool
from rbank.pool.items import (
    CONSOLIDATION,
    PROJECT,
    TOPIC,
    WRITTEN_FROM,
    StoredLesson,
    former_wordings,
    new_item,
    tags_of,
    written_from,
)
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Lesson
from rbank.pool.store import Store, apply
from rbank.progress import Progress, silent, stage
from rbank.text.times import stamp


class Rewrite(NamedTuple):
    """A lesson that a model wrote. One source may have gone into several."""

    lesson: StoredLesson
    sources: Sequence[StoredLesson]


class Dropped(NamedTuple):
    lesson: StoredLesson
    # The model's.
    reason: str


class Plan(NamedTuple):
    rewrites: Sequence[Rewrite] = ()
    dropped: Sequence[Dropped] = ()
    # The keys of lessons that stay, even if a rewrite drew on them.
    kept: Collection[str] = ()


class Merged(NamedTuple):
    kept: StoredLesson
    absorbed: Sequence[StoredLesson]


@dataclass
class Consolidation:
    before: int = 0
    after: int = 0
    merged: list[Merged] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    # Groups that read almost the same, and were left as they are.
    near: list[list[StoredLesson]] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    # In a dry run, the parts that the model would first be asked to rewrite.
    for_model: list[list[StoredLesson]] = field(default_factory=list)
    # The calls that failed, and the new lessons that were refused.
    problems: list[str] = field(default_factory=list)
    # Refusals in an earlier round, which are no failure since the model was asked again.
    retried: list[str] = field(default_factory=list)
    # With a model, the characters that the whole bank takes as a playbook.
    size_before: int | None = None
    size_after: int | None = None


def without_repeats(store: Store, progress: Progress = silent) -> Ledger:
    """The pool as merging its repeats would leave it. Nothing is written."""
    ledger = Ledger(store.read())
    _Run(ledger).merge_repeats(progress)
    return ledger


def consolidate(
    store: Store, plan: Plan | None = None, *, dry_run: bool = False, progress: Progress = silent
) -> Consolidation:
    now = stamp()

    def edit(pool: Pool) -> Consolidation:
        ledger = Ledger(pool)
        run, before = _Run(ledger), len(ledger.live())
        run.merge_repeats(stage(progress, 0, 2))
        if plan and (plan.rewrites or plan.dropped):
            run.follow(plan, now)
            run.merge_repeats(silent)
        if run.merged or run.dropped:
            ledger.save()
        contradictions, near = find_likenesses(_candidates(ledger), stage(progress, 1, 2))
        return Consolidation(before, len(ledger.live()), run.merged, contradictions, near, run.dropped)

    return apply(store, edit, dry_run=dry_run)


def undo(store: Store, *, dry_run: bool = False) -> list[StoredLesson]:
    """Take back the latest consolidation that still stands, and return the lessons that came back."""

    def edit(pool: Pool) -> list[StoredLesson]:
        ledger = Ledger(pool)
        out = ledger.in_state(MERGED, DROPPED)
        runs = {each.key: ledger.marks[each.key]["run"] for each in out if "run" in ledger.marks[each.key]}
        if not runs:
            raise RbankError(f"{pool.name}: there is no consolidation to undo")
        latest = max(runs.values())
        for key, item in ledger.items.items():
            # What a person has since reworded is theirs, and stays.
            if tags_of(item).get(CONSOLIDATION) == latest and not former_wordings(item):
                ledger.mark(key, UNDONE)
        restored = [each for each in out if runs.get(each.key) == latest and ledger.state(each.key) != UNDONE]
        for lesson in restored:
            ledger.mark(lesson.key, LIVE)
        ledger.save()
        return restored

    return apply(store, edit, dry_run=dry_run)


def _candidates(ledger: Ledger) -> list[StoredLesson]:
    """An obstacle has its one lesson, which follows the episodes."""
    return [lesson for lesson in ledger.live() if not ledger.is_obstacle(lesson.key)]


class _Run:
    """One consolidation. Its number is on each mark that it makes, for `undo`."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.number = 1 + max((mark.get("run", 0) for mark in ledger.marks.values()), default=0)
        self.positions = {key: at for at, key in enumerate(ledger.order)}
        self.merged: list[Merged] = []
        self.dropped: list[Dropped] = []

    def merge_repeats(self, progress: Progress) -> None:
        for kept, *absorbed in find_repeats(_candidates(self.ledger), progress):
            for lesson in absorbed:
                self._mark(lesson, MERGED, into=kept.key)
            self.merged.append(Merged(kept, absorbed))

    def follow(self, plan: Plan, now: str) -> None:
        usable, staying = [], set(plan.kept)
        for rewrite in plan.rewrites:
            is_free = self.ledger.state(rewrite.lesson.key) in (LIVE, UNDONE)
            if is_free and all(map(self._is_unchanged, rewrite.sources)):
                usable.append(rewrite)
            else:
                staying.update(source.key for source in rewrite.sources)
        for rewrite in usable:
            replaced = [source for source in rewrite.sources if source.key not in staying]
            if not replaced:
                continue
            written = self._put(rewrite, now)
            for source in replaced:
                if self.ledger.state(source.key) == LIVE:
                    self._mark(source, MERGED, into=written.key)
            self.merged.append(Merged(written, replaced))
        for dropped in plan.dropped:
            if self._is_unchanged(dropped.lesson):
                self._mark(dropped.lesson, DROPPED, reason=dropped.reason)
                self.dropped.append(dropped)

    def _is_unchanged(self, lesson: StoredLesson) -> bool:
        """The pool may have changed while the model was writing."""
        return self.ledger.lessons.get(lesson.key) == lesson and self.ledger.state(lesson.key) == LIVE

    def _put(self, rewrite: Rewrite, now: str) -> StoredLesson:
        ledger, (new, sources) = self.ledger, rewrite
        if new.key in ledger.items:
            return ledger.lessons[new.key]
        origins = {key for each in sources for key in (each.key, *written_from(ledger.items[each.key]))}
        tags = {
            CONSOLIDATION: self.number,
            WRITTEN_FROM: sorted(origins),
            PROJECT: new.project,
            TOPIC: new.topic,
        }
        lesson = Lesson(new.title, "", new.content, {name: value for name, value in tags.items() if value})
        task = new.sources[0]
        written = ledger.put(new_item(lesson, ledger.ids.take(task.task_id), task, now))
        self.positions[written.key] = self.positions.get(sources[0].key, 0)
        self._mark(written, LIVE)
        return written

    def _mark(self, lesson: StoredLesson, state: str, **details: str) -> None:
        position = self.positions.get(lesson.key, 0)
        self.ledger.mark(lesson.key, state, run=self.number, position=position, **details)

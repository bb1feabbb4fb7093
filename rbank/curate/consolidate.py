"""Merges repeats across tasks, and takes that back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbank.curate.clusters import Contradiction, find_alike, find_likenesses, find_repeats
from rbank.errors import RbankError
from rbank.pool.curation import FORGOTTEN, LIVE, MERGED, UNDONE
from rbank.pool.document import Pool
from rbank.pool.items import CONSOLIDATION, KEY, PROJECT, StoredLesson, former_wordings, new_item, tags_of
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Lesson
from rbank.pool.store import Store, apply
from rbank.progress import Progress, silent, stage
from rbank.text.times import stamp


class Rewrite(NamedTuple):
    """What a model made of a cluster."""

    members: Sequence[StoredLesson]
    lesson: Lesson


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
    # In a dry run, the groups that the model would be asked to rewrite.
    for_model: list[list[StoredLesson]] = field(default_factory=list)
    # Why each group that the model failed on was left as it is.
    problems: list[str] = field(default_factory=list)


def clusters_for_model(store: Store, progress: Progress = silent) -> list[list[StoredLesson]]:
    """The task lessons that are alike but not repeats. What a model wrote is never rewritten again."""
    ledger = Ledger(store.read())
    _Run(ledger).merge_repeats(progress)
    # A rewrite would lose a trigger, and a rule is kept in the words that it was given in.
    plain = [each for each in _candidates(ledger) if not each.always and not each.on_error]
    return find_alike([each for each in plain if not ledger.is_model_written(each.key)])


def consolidate(
    store: Store, rewrites: Sequence[Rewrite] = (), *, dry_run: bool = False, progress: Progress = silent
) -> Consolidation:
    now = stamp()

    def edit(pool: Pool) -> Consolidation:
        ledger = Ledger(pool)
        run, before = _Run(ledger), len(ledger.live())
        run.merge_repeats(stage(progress, 0, 2))
        if rewrites:
            for rewrite in rewrites:
                run.replace(rewrite, now)
            run.merge_repeats(silent)
        if run.merged:
            ledger.save()
        likenesses = find_likenesses(_candidates(ledger), stage(progress, 1, 2))
        return Consolidation(
            before, len(ledger.live()), run.merged, likenesses.contradictions, likenesses.near
        )

    return apply(store, edit, dry_run=dry_run)


def undo(store: Store, *, dry_run: bool = False) -> list[StoredLesson]:
    """Take back the latest consolidation that still stands, and return the lessons that came back."""

    def edit(pool: Pool) -> list[StoredLesson]:
        ledger = Ledger(pool)
        runs = {key: mark["run"] for key, mark in ledger.marks.items() if "run" in mark}
        latest = max((run for key, run in runs.items() if ledger.state(key) == MERGED), default=None)
        if latest is None:
            raise RbankError(f"{pool.name}: there is no consolidation to undo")
        restored = []
        for key in (key for key, run in runs.items() if run == latest and key in ledger.items):
            item = ledger.items[key]
            # What a person has since reworded is theirs, and stays.
            if tags_of(item).get(CONSOLIDATION) == latest and not former_wordings(item):
                ledger.mark(key, UNDONE)
            elif ledger.state(key) == MERGED:
                ledger.mark(key, LIVE)
                restored.append(ledger.lessons[key])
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

    def merge_repeats(self, progress: Progress) -> None:
        for kept, *absorbed in find_repeats(_candidates(self.ledger), progress):
            self.absorb(kept, absorbed)

    def replace(self, rewrite: Rewrite, now: str) -> None:
        ledger, first = self.ledger, rewrite.members[0]
        tags: dict[str, object] = {CONSOLIDATION: self.number}
        if first.project:
            tags[PROJECT] = first.project
        item = new_item(rewrite.lesson._replace(tags=tags), "", first.sources[0], now)
        key = item["tags"][KEY]
        # The pool may have changed while the model was writing.
        unchanged = all(
            ledger.lessons.get(each.key) == each and ledger.state(each.key) == LIVE
            for each in rewrite.members
        )
        if not unchanged or ledger.state(key) in (FORGOTTEN, MERGED):
            return
        if key not in ledger.items:
            ledger.put({**item, "memory_id": ledger.ids.take(first.sources[0].task_id)})
            self.positions[key] = self.positions[first.key]
            ledger.mark(key, LIVE, run=self.number, position=self.positions[key])
        self.absorb(ledger.lessons[key], [each for each in rewrite.members if each.key != key])

    def absorb(self, kept: StoredLesson, absorbed: Sequence[StoredLesson]) -> None:
        for each in absorbed:
            position = self.positions.get(each.key, 0)
            self.ledger.mark(each.key, MERGED, into=kept.key, run=self.number, position=position)
        self.merged.append(Merged(kept, absorbed))

"""Merges repeats across tasks, and takes that back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rbank.bank.add import fresh_ids
from rbank.curate.clusters import (
    Contradiction,
    Worded,
    find_alike,
    find_contradictions,
    find_repeats,
    read_wordings,
)
from rbank.errors import RbankError
from rbank.pool.curation import FORGOTTEN, LIVE, MERGED, UNDONE
from rbank.pool.document import Pool
from rbank.pool.items import CONSOLIDATION, KEY, StoredLesson, former_wordings, new_item, tags_of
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


def clusters_for_model(store: Store, progress: Progress = silent) -> list[list[StoredLesson]]:
    """The lessons that are alike but not repeats. What a model wrote is never rewritten again."""
    ledger = Ledger(store.read())
    left = _Run(ledger).merge_repeats(read_wordings(ledger.live()), progress)
    return find_alike([each for each in left if not ledger.is_model_written(each.lesson.key)])


def consolidate(
    store: Store, rewrites: Sequence[Rewrite] = (), *, dry_run: bool = False, progress: Progress = silent
) -> Consolidation:
    now = stamp()

    def edit(pool: Pool) -> Consolidation:
        ledger = Ledger(pool)
        run, live = _Run(ledger), ledger.live()
        left = run.merge_repeats(read_wordings(live, stage(progress, 0, 3)), stage(progress, 1, 3))
        if rewrites:
            for rewrite in rewrites:
                run.replace(rewrite, now)
            left = run.merge_repeats(read_wordings(ledger.live()), silent)
        if run.merged:
            ledger.save()
        return Consolidation(
            len(live), len(left), run.merged, find_contradictions(left, stage(progress, 2, 3))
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


class _Run:
    """One consolidation. Its number is on each mark that it makes, for `undo`."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.number = 1 + max((mark.get("run", 0) for mark in ledger.marks.values()), default=0)
        self.positions = {key: at for at, key in enumerate(ledger.order)}
        self.ids = fresh_ids(ledger.pool.items, ledger.pool.curation)
        self.merged: list[Merged] = []

    def merge_repeats(self, lessons: list[Worded], progress: Progress) -> list[Worded]:
        """Returns the lessons that are left."""
        for kept, *absorbed in find_repeats(lessons, progress):
            self.absorb(kept, absorbed)
        return [each for each in lessons if self.ledger.state(each.lesson.key) == LIVE]

    def replace(self, rewrite: Rewrite, now: str) -> None:
        ledger, first = self.ledger, rewrite.members[0]
        item = new_item(rewrite.lesson._replace(tags={CONSOLIDATION: self.number}), "", first.sources[0], now)
        key = item["tags"][KEY]
        # The pool may have changed while the model was writing.
        unchanged = all(
            ledger.lessons.get(each.key) == each and ledger.state(each.key) == LIVE
            for each in rewrite.members
        )
        if not unchanged or ledger.state(key) in (FORGOTTEN, MERGED):
            return
        if key not in ledger.items:
            ledger.put({**item, "memory_id": self.ids.take(first.sources[0].task_id)})
            self.positions[key] = self.positions[first.key]
            ledger.mark(key, LIVE, run=self.number, position=self.positions[key])
        self.absorb(ledger.lessons[key], [each for each in rewrite.members if each.key != key])

    def absorb(self, kept: StoredLesson, absorbed: Sequence[StoredLesson]) -> None:
        for each in absorbed:
            position = self.positions.get(each.key, 0)
            self.ledger.mark(each.key, MERGED, into=kept.key, run=self.number, position=position)
        self.merged.append(Merged(kept, absorbed))

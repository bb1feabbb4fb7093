"""Removes lessons for good, lifts such a ban, and prunes old episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from rbank.errors import RbankError
from rbank.llm import answers
from rbank.pool.curation import FORGOTTEN, LIVE, UNDONE
from rbank.pool.document import Pool
from rbank.pool.episodes import occurred_before
from rbank.pool.items import StoredLesson
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store, apply
from rbank.retrieve.retriever import remove_indexes
from rbank.text.plain import folded
from rbank.text.times import stamp


@dataclass
class Forgetting:
    forgotten: list[StoredLesson] = field(default_factory=list)
    # Other tasks' lessons with the very same text, which stay.
    twins: list[str] = field(default_factory=list)
    episodes: int = 0


def forget(
    store: Store, names: Sequence[str], before: datetime | None = None, *, dry_run: bool = False
) -> Forgetting:
    def edit(pool: Pool) -> Forgetting:
        result = _forget_lessons(Ledger(pool), names) if names else Forgetting()
        result.episodes = _prune(pool, before) if before else 0
        return result

    result = apply(store, edit, dry_run=dry_run)
    if names and not dry_run:
        remove_indexes(store)
        answers.drop_quoting([lesson.content for lesson in result.forgotten])
    return result


def lift_ban(store: Store, names: Sequence[str], *, dry_run: bool = False) -> list[str]:
    """Let these lessons, and those forgotten with them, be banked again. Returns their old ids."""

    def edit(pool: Pool) -> list[str]:
        ledger = Ledger(pool)
        families = set()
        for name in names:
            if ledger.state(key := ledger.find(name)) != FORGOTTEN:
                raise RbankError(f"{pool.name}: {name} is not forgotten")
            families |= {key, ledger.marks[key].get("into", key)}
        banned = (key for key in ledger.marks if ledger.state(key) == FORGOTTEN)
        lifted = [key for key in banned if families & {key, ledger.marks[key].get("into")}]
        for key in lifted:
            ledger.mark(key, LIVE)
        ledger.save()
        return [ledger.marks[key].get("memory_id", key) for key in lifted]

    return apply(store, edit, dry_run=dry_run)


def _forget_lessons(ledger: Ledger, names: Sequence[str]) -> Forgetting:
    named = [key for key in map(ledger.find, names) if key in ledger.lessons]
    wordings = {ledger.lessons[key].wording_digest() for key in named}
    for key in [key for key, lesson in ledger.lessons.items() if lesson.wording_digest() in wordings]:
        # A repeat that it was merged into has the same text, and goes with it.
        while (parent := ledger.parent(key)) in ledger.lessons and not ledger.is_model_written(parent):
            key = parent
        if ledger.state(key) != FORGOTTEN:
            ledger.mark(key, FORGOTTEN)
    ledger.save()
    gone = [lesson for key, lesson in ledger.lessons.items() if ledger.state(key) in (FORGOTTEN, UNDONE)]
    texts = {folded(lesson.content) for lesson in gone}
    return Forgetting(gone, [each.memory_id for each in ledger.live() if folded(each.content) in texts])


def _prune(pool: Pool, before: datetime) -> int:
    kept = [episode for episode in pool.episodes if not occurred_before(episode, before)]
    pruned = len(pool.episodes) - len(kept)
    if pruned:
        pool.episodes[:] = kept
        # So that merging an older copy does not bring them back.
        pool.curation["pruned_before"] = max(stamp(before), pool.curation.get("pruned_before", ""))
    return pruned

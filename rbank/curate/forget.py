"""Removes lessons for good, lifts such a ban, and prunes old episodes."""

from collections.abc import Sequence
from contextlib import suppress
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
from rbank.pool.wordings import content_digest, scope_of, text_digest
from rbank.retrieve.retriever import purge_indexes
from rbank.system.folders import BOOKMARKS, cache_folder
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
        result = forget_lessons(Ledger(pool), names) if names else Forgetting()
        result.episodes = _prune(pool, before) if before else 0
        return result

    result = apply(store, edit, dry_run=dry_run)
    if names and not dry_run:
        clear_caches(store, result.forgotten)
    return result


def clear_caches(store: Store, forgotten: Sequence[StoredLesson]) -> None:
    purge_indexes(store)
    answers.drop_quoting([lesson.content for lesson in forgotten])
    if forgotten:
        # Any of them may hold the words that a lesson was made from. Its session is then read whole once.
        with suppress(OSError):
            for bookmark in cache_folder(BOOKMARKS).iterdir():
                bookmark.unlink(missing_ok=True)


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


def forget_lessons(ledger: Ledger, names: Sequence[str]) -> Forgetting:
    """Ban these lessons and their copies, and save the ledger."""
    named = {}
    for key in [ledger.find(name) for name in names]:
        if key in ledger.lessons:
            key = _standing_for(ledger, key)
            named[_identity(ledger.lessons[key])] = key
            ledger.mark(key, FORGOTTEN)
    scopes = {scope for scope, _ in named}
    for key, lesson in ledger.lessons.items():
        is_candidate = scope_of(lesson) in scopes and ledger.state(key) != FORGOTTEN
        if is_candidate and (copy_of := named.get(_identity(lesson))):
            ledger.mark(key, FORGOTTEN, into=copy_of)
    ledger.save()
    gone = ledger.in_state(FORGOTTEN, UNDONE)
    contents = {content_digest(lesson.content) for lesson in gone}
    twins = [each.memory_id for each in ledger.live() if content_digest(each.content) in contents]
    return Forgetting(gone, twins)


def _identity(lesson: StoredLesson) -> tuple[str, str]:
    return scope_of(lesson), text_digest(lesson.title, lesson.content)


def _standing_for(ledger: Ledger, key: str) -> str:
    """A lesson that it was merged into goes with it, as long as that has the same text."""
    _, text = _identity(ledger.lessons[key])
    for parent in ledger.ancestors(key):
        if parent not in ledger.lessons or _identity(ledger.lessons[parent])[1] != text:
            break
        key = parent
    return key


def _prune(pool: Pool, before: datetime) -> int:
    kept = [episode for episode in pool.episodes if not occurred_before(episode, before)]
    pruned = len(pool.episodes) - len(kept)
    if pruned:
        pool.episodes[:] = kept
        # So that merging an older copy does not bring them back.
        pool.curation["pruned_before"] = max(stamp(before), pool.curation.get("pruned_before", ""))
    return pruned

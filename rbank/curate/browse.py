"""What is in the pools, for `list` and `show`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.curate.locate import Locator
from rbank.errors import RbankError
from rbank.pool.choice import Pools
from rbank.pool.curation import (
    BLOCKED,
    DROPPED,
    FORGOTTEN,
    LIVE,
    MERGED,
    OUTDATED,
    PRUNED,
    SET_ASIDE,
    Votes,
    count_votes,
)
from rbank.pool.document import Pool
from rbank.pool.episodes import parse_outcome
from rbank.pool.items import Source, StoredLesson, as_text, tags_of
from rbank.pool.ledger import Ledger
from rbank.text.plain import folded
from rbank.text.times import parse_time

if TYPE_CHECKING:
    from rbank.reflect.findings import LessonEvidence


class Entry(NamedTuple):
    lesson: StoredLesson
    # Its state in the ledger, or "blocked" for a live one that votes keep out.
    state: str
    votes: Votes
    banked_at: str
    # How it was made, where that is known.
    found: str
    # A person let it in at a review.
    accepted: bool = False
    # The id of the newer lesson, if it is outdated.
    outdated_by: str | None = None
    # Which pool has it, where there are several: team, personal or global.
    pool: str | None = None
    # What runs with a random draw say of it, where there are some.
    evidence: "LessonEvidence | None" = None
    # Why it was pruned, if it was.
    reason: str | None = None


class Listing(NamedTuple):
    # Up to the limit.
    entries: list[Entry]
    total: int


class Filters(NamedTuple):
    text: str | None = None
    task_id: str | None = None
    outcome: str | None = None
    # None means all that stand in `items`: live and blocked.
    state: str | None = None
    since: str | None = None


class Details(NamedTuple):
    entry: Entry
    merged_into: str | None
    merged_from: list[StoredLesson]
    # The run that taught it, if it came from a transcript.
    episode: str
    evidence: "LessonEvidence | None"


# Searching the episodes' text is much faster than parsing it, and most pools have no such run.
RANDOMISED_RUN = rb'"holdout"\s*:\s*"?\d'
RUN_WITH_LESSONS = rb'"lessons_(?:used|withheld)"\s*:\s*\[\s*[^\s\]]'
STATES = (LIVE, BLOCKED, *SET_ASIDE, MERGED, FORGOTTEN)
ORDERS: dict[str, Callable[[Entry], Any]] = {
    "pool": lambda entry: 0,
    "newest": lambda entry: -_seconds(entry),
    "oldest": lambda entry: _seconds(entry),
    "support": lambda entry: (
        -max(entry.lesson.runs, len(entry.lesson.sources)),
        entry.votes.harmful - entry.votes.helpful,
    ),
    "votes": lambda entry: entry.votes.harmful - entry.votes.helpful,
    "evidence": lambda entry: -_gain(entry),
    "title": lambda entry: entry.lesson.title.casefold(),
}


def list_pools(
    pools: Pools, filters: Filters, order: str = "pool", limit: int = 0, *, brief: bool = False
) -> Listing:
    """A `limit` of 0 is none."""
    if order not in ORDERS:
        raise RbankError(f"{order!r} is no order; use one of {', '.join(ORDERS)}")
    read = {label: store.read() for label, store in pools.with_lessons().items()}
    entries = []
    for label, pool in read.items():
        entries += list_lessons(pool, filters, _shown_label(pools, label))
    if evidence := _evidence(list(read.values()), RANDOMISED_RUN):
        entries = [entry._replace(evidence=evidence.get(entry.lesson.key)) for entry in entries]
    if brief and len(read) > 1:
        entries = _each_once(entries)
    entries.sort(key=ORDERS[order])
    shown = entries[: limit or None]
    if brief:
        shown = [entry._replace(lesson=_outline(entry.lesson)) for entry in shown]
    return Listing(shown, len(entries))


def _each_once(entries: list[Entry]) -> list[Entry]:
    """A published lesson is in two pools, and a command that changes it changes both."""
    first: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        same = (entry.lesson.key, entry.lesson.content, entry.state)
        copy = first.get(same)
        first[same] = copy._replace(pool=f"{copy.pool} and {entry.pool}") if copy else entry
    return list(first.values())


def _outline(lesson: StoredLesson) -> StoredLesson:
    """Enough for a row of a table. Redacting the rest would take most of a long list's time."""
    sources = tuple(Source(source.task_id, "", source.outcome) for source in lesson.sources)
    return lesson._replace(description="", content="" if lesson.title else lesson.content, sources=sources)


def list_lessons(pool: Pool, filters: Filters, label: str | None = None) -> list[Entry]:
    if filters.state and filters.state not in STATES:
        raise RbankError(f"{filters.state!r} is no state; use one of {', '.join(STATES)}")
    if filters.outcome:
        filters = filters._replace(outcome=parse_outcome(filters.outcome))
    ledger, votes = Ledger(pool), count_votes(pool.curation)
    entries = [_entry(ledger, key, votes, label) for key in ledger.lessons | ledger.marks]
    if filters.since:
        since = parse_time(filters.since).timestamp()
        entries = [entry for entry in entries if _seconds(entry) >= since]
    return [entry for entry in entries if _passes(entry, filters)]


def show(pools: Pools, name: str) -> Details:
    homes = Locator(pools).homes(name)
    labels = " and ".join(home.label for home in homes)
    others = [store.read() for store in pools.with_lessons().values() if store is not homes[0].store]
    return describe(homes[0].store.read(), homes[0].name, _shown_label(pools, labels), others)


def find_episode(pools: Pools, run_id: str) -> dict[str, Any] | None:
    for store in pools.with_lessons().values():
        for episode in store.read().episodes:
            if episode.get("id") == run_id:
                return dict(episode)
    return None


def _shown_label(pools: Pools, label: str) -> str | None:
    return label if len(pools.own) > 1 else None


def describe(pool: Pool, name: str, label: str | None = None, others: Sequence[Pool] = ()) -> Details:
    """The `others` may hold runs that were given the lesson."""
    ledger = Ledger(pool)
    key = ledger.find(name)
    entry = _entry(ledger, key, count_votes(pool.curation), label)
    root = next((ledger.lessons.get(each) for each in reversed(ledger.ancestors(key))), None)
    originals = [each for each in ledger.lessons.values() if ledger.state(each.key) == MERGED]
    return Details(
        entry,
        root.memory_id if root else None,
        [each for each in originals if key in ledger.ancestors(each.key)],
        as_text(tags_of(ledger.items.get(key, {})).get("episode")),
        _evidence([pool, *others], RUN_WITH_LESSONS).get((root or entry.lesson).key),
    )


def _evidence(pools: Sequence[Pool], wanted: bytes) -> "dict[str, LessonEvidence]":
    """By key. It is worked out only if some episode matches the pattern."""
    if not any(re.search(wanted, pool.stored_text("episodes")) for pool in pools):
        return {}
    # The statistics bring numpy with them.
    from rbank.reflect.memory.lookup import evidence_by_key

    return evidence_by_key(pools)


def _gain(entry: Entry) -> float:
    """The least difference that its interval allows: 0 for a lesson whose interval holds zero."""
    if not entry.evidence or entry.evidence.p_value is None or not (size := entry.evidence.size):
        return 0
    return max(size.low, 0) + min(size.high, 0)


def _entry(ledger: Ledger, key: str, votes: dict[str, Votes], label: str | None) -> Entry:
    state, cast = ledger.state(key), votes.get(key, Votes())
    if key not in ledger.lessons:
        gone = StoredLesson(key, as_text(ledger.marks[key].get("memory_id")), "", "", "", ())
        return Entry(gone, "absent" if state == LIVE else state, cast, "", "", pool=label)
    item = ledger.items[key]
    found = "model" if ledger.is_model_written(key) else as_text(tags_of(item).get("found"))
    state = BLOCKED if state == LIVE and cast.blocked else state
    banked_at = as_text(item.get("extraction_timestamp"))
    newer = _id_of(ledger, ledger.marks[key].get("by", "")) if state == OUTDATED else None
    entry = Entry(ledger.lessons[key], state, cast, banked_at, found, ledger.is_accepted(key), newer, label)
    return (
        entry._replace(reason=as_text(ledger.marks[key].get("reason")))
        if state in (PRUNED, DROPPED)
        else entry
    )


def _id_of(ledger: Ledger, key: str) -> str | None:
    return (
        ledger.lessons[key].memory_id if key in ledger.lessons else ledger.marks.get(key, {}).get("memory_id")
    )


def _passes(entry: Entry, filters: Filters) -> bool:
    lesson = entry.lesson
    if entry.state not in ((filters.state,) if filters.state else (LIVE, BLOCKED)):
        return False
    if filters.task_id and all(source.task_id != filters.task_id for source in lesson.sources):
        return False
    if filters.outcome and all(source.outcome != filters.outcome for source in lesson.sources):
        return False
    if not filters.text:
        return True
    texts = (lesson.title, lesson.description, lesson.content, *(source.query for source in lesson.sources))
    return folded(filters.text) in folded(" ".join(texts))


def _seconds(entry: Entry) -> float:
    with suppress(RbankError):
        return parse_time(entry.banked_at).timestamp() if entry.banked_at else 0
    return 0

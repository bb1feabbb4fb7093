"""What is in a pool, for `list` and `show`."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.errors import RbankError
from rbank.pool.curation import BLOCKED, LIVE, MERGED, OUTDATED, Votes, count_votes
from rbank.pool.document import Pool
from rbank.pool.items import StoredLesson, as_text, tags_of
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


class Filters(NamedTuple):
    text: str | None = None
    task_id: str | None = None
    outcome: str | None = None
    # None means all that stand in `items`: live and blocked.
    state: str | None = None
    since: datetime | None = None


class Details(NamedTuple):
    entry: Entry
    merged_into: str | None
    merged_from: list[StoredLesson]
    # The run that taught it, if it came from a transcript.
    episode: str
    evidence: "LessonEvidence | None"


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "pool": lambda entry: 0,
    "newest": lambda entry: -_seconds(entry),
    "oldest": lambda entry: _seconds(entry),
    "support": lambda entry: (
        -max(entry.lesson.runs, len(entry.lesson.sources)),
        entry.votes.harmful - entry.votes.helpful,
    ),
    "votes": lambda entry: entry.votes.harmful - entry.votes.helpful,
    "title": lambda entry: entry.lesson.title.casefold(),
}


def list_lessons(pool: Pool, filters: Filters, order: str = "pool") -> list[Entry]:
    ledger, votes = Ledger(pool), count_votes(pool.curation)
    entries = (_entry(ledger, key, votes) for key in ledger.lessons | ledger.marks)
    return sorted((entry for entry in entries if _passes(entry, filters)), key=ORDERS[order])


def describe(pool: Pool, name: str) -> Details:
    ledger = Ledger(pool)
    key = ledger.find(name)
    entry = _entry(ledger, key, count_votes(pool.curation))
    root = next((ledger.lessons.get(each) for each in reversed(ledger.ancestors(key))), None)
    originals = [each for each in ledger.lessons.values() if ledger.state(each.key) == MERGED]
    return Details(
        entry,
        root.memory_id if root else None,
        [each for each in originals if key in ledger.ancestors(each.key)],
        as_text(tags_of(ledger.items.get(key, {})).get("episode")),
        _evidence(pool, (root or entry.lesson).memory_id),
    )


def _evidence(pool: Pool, memory_id: str) -> "LessonEvidence | None":
    if not any(episode.get("lessons_used") or episode.get("lessons_withheld") for episode in pool.episodes):
        return None
    # The statistics bring numpy with them.
    from rbank.reflect.report import lesson_evidence

    return lesson_evidence(pool, memory_id)


def _entry(ledger: Ledger, key: str, votes: dict[str, Votes]) -> Entry:
    state, cast = ledger.state(key), votes.get(key, Votes())
    if key not in ledger.lessons:
        gone = StoredLesson(key, as_text(ledger.marks[key].get("memory_id")), "", "", "", ())
        return Entry(gone, "absent" if state == LIVE else state, cast, "", "")
    item = ledger.items[key]
    found = "model" if ledger.is_model_written(key) else as_text(tags_of(item).get("found"))
    state = BLOCKED if state == LIVE and cast.blocked else state
    banked_at = as_text(item.get("extraction_timestamp"))
    newer = _id_of(ledger, ledger.marks[key].get("by", "")) if state == OUTDATED else None
    return Entry(ledger.lessons[key], state, cast, banked_at, found, ledger.is_accepted(key), newer)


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
    if filters.since and _seconds(entry) < filters.since.timestamp():
        return False
    if not filters.text:
        return True
    texts = (lesson.title, lesson.description, lesson.content, *(source.query for source in lesson.sources))
    return folded(filters.text) in folded(" ".join(texts))


def _seconds(entry: Entry) -> float:
    with suppress(RbankError):
        return parse_time(entry.banked_at).timestamp() if entry.banked_at else 0
    return 0

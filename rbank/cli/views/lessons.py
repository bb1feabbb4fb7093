"""How banked lessons are shown. A pool may have been written by hand, so all of it is redacted here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rbank.cli.views.terminal import Styled, outcome_cell, print_table
from rbank.curate.browse import Details, Entry
from rbank.pool.curation import BLOCKED, LIVE
from rbank.pool.items import StoredLesson
from rbank.text.plain import clip, one_line, plural
from rbank.text.redact import redact, redact_all


def summary(lesson: StoredLesson, limit: int = 100) -> str:
    return clip(one_line(redact(lesson.title or lesson.content)), limit)


def brief_json(lesson: StoredLesson) -> dict[str, str]:
    return {"memory_id": redact(lesson.memory_id), "key": lesson.key, "title": summary(lesson)}


def lesson_json(lesson: StoredLesson) -> Any:
    return redact_all({**lesson._asdict(), "sources": [source._asdict() for source in lesson.sources]})


def print_brief(lessons: Iterable[StoredLesson], title: str) -> None:
    print_table(["=id", "lesson"], [(redact(each.memory_id), summary(each)) for each in lessons], title=title)


def entry_json(entry: Entry) -> dict[str, Any]:
    lesson = lesson_json(entry.lesson)
    facts = {"state": entry.state, "banked_at": entry.banked_at or None, "found": entry.found or None}
    return {**lesson, **next(iter(lesson["sources"]), {}), **entry.votes._asdict(), **redact_all(facts)}


def print_entries(entries: Sequence[Entry], caption: str) -> None:
    print_table(["=id", "lesson", "=outcome", "notes"], map(_row, entries), caption=caption)


def print_details(details: Details) -> None:
    entry, lesson, evidence = details.entry, details.entry.lesson, details.evidence
    rows = [
        ("id", f"{lesson.memory_id} (key {lesson.key})"),
        ("title", lesson.title),
        ("description", lesson.description),
        ("content", lesson.content),
        ("state", f"merged into {details.merged_into}" if details.merged_into else _state(entry).text),
        ("banked", entry.banked_at),
        ("found", entry.found),
        ("run", details.episode),
        *(("task", f"{each.task_id} ({each.outcome}) {each.query}") for each in lesson.sources),
        *(("merged from", f"{each.memory_id}: {each.content}") for each in details.merged_from),
        ("votes", f"{entry.votes.helpful} helpful, {entry.votes.harmful} harmful"),
        ("evidence", evidence.message if evidence else "No recorded run has used it yet."),
        ("next step", evidence.command if evidence else None),
    ]
    print_table(["=", ""], [(Styled(label, "dim"), redact(text)) for label, text in rows if text])


def print_episode(episode: Mapping[str, Any]) -> None:
    def spelled(value: object) -> str:
        if isinstance(value, dict):
            return ": ".join(map(str, value.values()))
        if isinstance(value, list):
            return ("\n" if value and isinstance(value[0], dict) else ", ").join(map(spelled, value))
        return str(value)

    known = (
        (name, value) for name, value in episode.items() if value not in (None, []) and name != "lesson_keys"
    )
    print_table(["=", ""], [(Styled(name, "dim"), spelled(value)) for name, value in known])


def _state(entry: Entry) -> Styled:
    if entry.state == BLOCKED:
        return Styled("blocked: not injected", "red")
    return Styled(entry.state, "dim" if entry.state == LIVE else "yellow")


def _row(entry: Entry) -> Sequence[object]:
    lesson, votes, state = entry.lesson, entry.votes, _state(entry)
    outcome = lesson.sources[0].outcome if lesson.sources else ""
    tasks = len({source.task_id for source in lesson.sources})
    notes = (
        entry.state != LIVE and state.text,
        any(votes) and f"votes +{votes.helpful} -{votes.harmful}",
        tasks > 1 and plural(tasks, "task"),
    )
    return (
        redact(lesson.memory_id),
        summary(lesson),
        outcome_cell(outcome),
        Styled(", ".join(note for note in notes if note), state.style),
    )

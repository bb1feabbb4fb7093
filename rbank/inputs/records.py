"""Recognises records by their keys, in a JSON document or a stream of lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import GeneratorType
from typing import Any

from rbank.errors import RbankError
from rbank.inputs import other_banks
from rbank.inputs.json_text import Entry
from rbank.pool.episodes import Episode, parse_episode
from rbank.pool.export import bans_of, items_with_marks
from rbank.pool.lessons import Experience, Lesson, folded_task
from rbank.pool.serialize import check_version, each_record, parse, split_list, split_plain_object

OWN_POOL = rb'\{\s*"format_version"'


@dataclass
class Records:
    # An experience's task id is empty where its source gave none.
    experiences: list[Experience] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    # What could not be read, each with its file and place.
    problems: list[str] = field(default_factory=list)
    # Worth saying, and no failure.
    notes: list[str] = field(default_factory=list)
    # It holds nothing but titles and contents, which a model may have written as well as a person.
    bare_lessons: bool = False
    # Of a pool: the marks of its forgotten lessons, by key.
    bans: dict[str, dict[str, Any]] = field(default_factory=dict)
    # All the rules of each rules file that was read. They are among the experiences too.
    rule_files: dict[Path, list[Lesson]] = field(default_factory=dict)


def read_records(entries: list[Entry], name: str) -> Records | None:
    """Everything readable in these entries, or None if they hold no kind of record that we know."""
    reader = _Reader()
    records, prose = reader.records, set()
    for entry in entries:
        if entry.error:
            records.problems.append(f"{name}: {entry.error}")
        elif entry.prose:
            records.problems.append(f"{name}: line {entry.line}: not JSON, so it was skipped")
            # With a key in it, it is what is left of a record.
            if '":' not in entry.prose:
                prose.add(records.problems[-1])
        else:
            reader.read(entry.value, f"{name}: line {entry.line}" if len(entries) > 1 else name)
    if not reader.recognised:
        return None
    records.bare_lessons = 0 < reader.bare_lessons == len(records.experiences) and not records.episodes
    if records.bare_lessons:
        # A title or a greeting round a list of lessons is no fault.
        records.notes = [problem for problem in records.problems if problem in prose]
        records.problems = [problem for problem in records.problems if problem not in prose]
    return records


def read_own_pool(data: bytes, name: str) -> Records | None:
    """A pool that rbank wrote may be large, so it is read record by record. None for any other file."""
    sections = split_plain_object(data) if re.match(OWN_POOL, data) else None
    if not sections or not sections.keys().isdisjoint(("messages", "task_id", "query")):
        return None
    lists = {key: split_list(sections.get(key, b"null")) for key in ("items", "episodes")}
    if lists["items"] is None or not _opens_with_an_item(list(each_record(lists["items"][:1]))):
        return None
    pool = {}
    for key, text in sections.items():
        texts = lists.get(key)
        pool[key] = parse(text) if texts is None else each_record(texts)
    reader = _Reader()
    try:
        reader.read_pool(pool, name)
    except RbankError as error:
        reader.records.problems.append(f"{name}: {error}")
    return reader.records


class _Reader:
    def __init__(self) -> None:
        self.records = Records()
        self.recognised = False
        self.bare_lessons = 0

    def read(self, value: Any, place: str) -> None:
        if isinstance(value, (list, GeneratorType)):
            if not value:
                self.recognised = True
            for index, each in enumerate(value):
                self.read(each, f"{place}[{index}]")
            return
        try:
            if not (isinstance(value, dict) and self.read_record(value, place)):
                self.records.problems.append(f"{place}: not a lesson, an experience or an episode")
                return
        except RbankError as error:
            self.records.problems.append(f"{place}: {error}")
        self.recognised = True

    def read_record(self, record: dict[str, Any], place: str) -> bool:
        found = self.records.experiences
        match record:
            case {"items": _} if "task_id" in record or "query" in record:
                found.append(other_banks.from_extract(record))
            case {"memory_items": _} if "task_id" in record or "query" in record:
                found.append(other_banks.from_reasoningbank(record))
            case {"items": list(items)} if _opens_with_an_item(items):
                self.read_pool(record, place)
            case {"when_to_use": _, "content": _}:
                found.append(other_banks.from_reme(record))
            case {"skills": dict(skills)} | {"bullets": dict(skills)}:
                found += other_banks.from_skillbook(
                    each for each in skills.values() if isinstance(each, dict)
                )
            case {"memory_id": _} if "text" in record or "tags" in record:
                found.append(other_banks.from_item(record))
            case _ if _is_lesson(record):
                found.append(other_banks.from_lesson(record))
                self.bare_lessons += "task_id" not in record
            case _ if "id" not in record and any(map(_holds_records, record.values())):
                return self.read_wrapper(record, place)
            case {"outcome": _} | {"id": _, "occurred_at": _} | {"id": _, "actions": _}:
                self.records.episodes.append(parse_episode(record))
            case _:
                return self.read_wrapper(record, place)
        return True

    def read_pool(self, pool: dict[str, Any], place: str) -> None:
        check_version(pool.get("format_version"))
        self.read_items(items_with_marks(pool["items"], pool.get("curation")), place)
        self.records.bans |= bans_of(pool.get("curation") or {})
        self.read(pool.get("episodes") or [], f"{place}: episodes")

    def read_items(self, items: Iterator[Any], place: str) -> None:
        """In a pool the id is a task's identity, however its trials are worded."""
        found, first = self.records.experiences, len(self.records.experiences)
        self.read(items, f"{place}: items")
        wordings: dict[str, dict[str, None]] = {}
        for at in range(first, len(found)):
            shared = wordings.setdefault(found[at].task_id, {})
            shared[folded_task(found[at].query)] = None
            found[at] = found[at]._replace(wordings=shared)

    def read_wrapper(self, record: dict[str, Any], place: str) -> bool:
        lists = {key: value for key, value in record.items() if _holds_records(value)}
        about = {key: record[key] for key in ("query", "outcome", "task_id") if key in record}
        for key, value in lists.items():
            self.read([about | each if isinstance(each, dict) else each for each in value], f"{place}: {key}")
        return bool(lists)


def _opens_with_an_item(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and "text" in item for item in items[:1])


def _is_lesson(record: dict[str, Any]) -> bool:
    keys = set(map(str.lower, record))
    return "content" in keys and "role" not in keys and not keys.isdisjoint(("title", "description"))


def _holds_records(value: Any) -> bool:
    marks = {"memory_items", "when_to_use", "outcome", "memory_id"}
    return isinstance(value, list) and any(
        isinstance(each, dict) and (_is_lesson(each) or marks & each.keys()) for each in value
    )

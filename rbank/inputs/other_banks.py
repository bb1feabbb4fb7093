"""One small reader for each kind of record that holds lessons."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from rbank.errors import NoLessonError, RbankError
from rbank.pool.edits import was_edited_by_hand, with_history
from rbank.pool.episodes import outcome_of, parse_episode, parse_outcome
from rbank.pool.items import (
    ITEM_KEYS,
    RULES_FROM,
    Item,
    as_text,
    former_wordings,
    item_text,
    read_item,
    tags_of,
)
from rbank.pool.lessons import Experience, Lesson, title_for
from rbank.replies.parse import lesson_from_record, parse_reply
from rbank.text.plain import one_line
from rbank.text.redact import redact

Record = dict[str, Any]

ACE_BULLET = r"\s*+(?:[-*] )?\[([a-z][\w-]{0,80}-\d{3,})\]\s*+(?:helpful=\d+ harmful=\d+\s*+::)?(.*)"
REWRITTEN_TAGS = ("title", "description", "content", "query", "judged_outcome")


def from_extract(record: Record) -> Experience:
    items, episodes = record["items"], record.get("episodes") or []
    if not all(
        isinstance(each, list) and all(isinstance(one, dict) for one in each) for each in (items, episodes)
    ):
        raise RbankError("items and episodes must be lists of objects")
    return Experience(
        as_text(record.get("task_id")),
        as_text(record.get("query")),
        parse_outcome(record.get("outcome")),
        [lesson_of(item) for item in items],
        [parse_episode(episode) for episode in episodes],
    )


def lesson_of(record: Record) -> Lesson:
    lesson = lesson_from_record(record)
    if not lesson.content:
        raise RbankError("a lesson has no content")
    return lesson._replace(title=lesson.title or title_for(redact(lesson.content)), tags=tags_of(record))


def from_lesson(record: Record) -> Experience:
    return _imported(record, record.get("query"), record.get("outcome"), [lesson_of(record)])


def from_reasoningbank(record: Record) -> Experience:
    """Its `memory_items` are a raw reply cut at blank lines, and often hold no lesson at all."""
    parts = record["memory_items"] if isinstance(record["memory_items"], list) else [record["memory_items"]]
    lessons = [lesson_of(part) for part in parts if isinstance(part, dict)]
    with suppress(NoLessonError):
        lessons += parse_reply("\n\n".join(part for part in parts if isinstance(part, str))).lessons
    return _imported(record, record.get("query"), record.get("status") or record.get("outcome"), lessons)


def from_reme(record: Record) -> Experience:
    about = record["metadata"] if isinstance(record.get("metadata"), dict) else {}
    source_id = record.get("memory_id") or record.get("experience_id")
    lesson = _foreign("reme", record.get("content"), source_id, one_line(as_text(record["when_to_use"])))
    return _imported({}, about.get("task_query"), about.get("category"), [lesson])


def from_skillbook(skills: Iterable[Record]) -> list[Experience]:
    # ACE deletes a skill by marking it.
    live = (skill for skill in skills if skill.get("status") != "invalid")
    return [_from_skill(skill) for skill in live]


def from_playbook(text: str) -> list[Experience]:
    """ACE's plain text: `## ` sections of bullets, each led by an id. Empty if it is no playbook."""
    if not re.match(rf"\s*+#|{ACE_BULLET}", text):
        return []
    skills: list[Record] = []
    section, lines = "", None
    for line in text.split("\n"):
        if line.startswith("## "):
            section, lines = line[3:].strip(), None
        elif bullet := re.match(ACE_BULLET, line):
            lines = [bullet[2]]
            skills.append({"id": bullet[1], "section": section, "content": lines})
        elif lines:
            lines.append(line)
    return from_skillbook(skill for skill in skills if as_text(skill["content"]).strip())


def from_item(item: Item) -> Experience:
    """A pool's item, with all that it carries. Keys that DAEDALUS would crash on move into its tags."""
    banked = read_item(item)
    if former_wordings(item) or was_edited_by_hand(item, banked):
        item = with_history(item)
    if not banked.content:
        raise RbankError("an item has no text")
    strays = {name: value for name, value in item.items() if name not in ITEM_KEYS}
    fields = {
        name: text for name in ("type", "text", "extraction_timestamp") if (text := as_text(item.get(name)))
    }
    tags = {name: value for name, value in {**strays, **tags_of(item)}.items() if name not in REWRITTEN_TAGS}
    tags.pop(RULES_FROM, None)
    if fields.get("text") == item_text(banked.title, banked.description, banked.content):
        del fields["text"]
    lesson = Lesson(banked.title, banked.description, banked.content, tags, fields)
    return Experience(*banked.sources[0], [lesson], imported=True)


def _from_skill(skill: Record) -> Experience:
    lesson = _foreign("ace", skill.get("content") or skill.get("insight"), skill.get("id"))
    kept = {name: skill[name] for name in ("section", "evidence") if skill.get(name)}
    description = as_text(skill.get("justification") or skill.get("issue"))
    return _imported({}, "", "", [lesson._replace(description=description, tags={**lesson.tags, **kept})])


def _foreign(method: str, content: object, source_id: object, title: str = "") -> Lesson:
    tags = {"method": method, **({"source_id": source_id} if source_id else {})}
    return lesson_of({"title": title, "content": content, "tags": tags})


def _imported(record: Record, query: object, outcome: object, lessons: list[Lesson]) -> Experience:
    task_id = as_text(record.get("task_id"))
    return Experience(task_id, as_text(query), outcome_of(outcome) or "unknown", lessons, imported=True)

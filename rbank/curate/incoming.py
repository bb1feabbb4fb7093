"""Makes a stranger's pool fit to merge. Git needs none of this: its two sides have one history."""

import re
from collections import defaultdict
from typing import NamedTuple

from rbank.bank.episodes import pin_lesson_keys
from rbank.bank.task_lessons import distinct_task_id
from rbank.pool.curation import ITEM_PARTS, marks_of
from rbank.pool.document import Pool
from rbank.pool.edits import is_edited, with_history
from rbank.pool.items import (
    KEY,
    Item,
    as_text,
    belongs_to_project,
    lesson_key,
    read_item,
    tags_of,
    task_id_of,
    with_tags,
)
from rbank.pool.ledger import fresh_ids
from rbank.text.plain import folded
from rbank.text.redact import redact_all


def redact_pool(pool: Pool) -> None:
    for items in _item_lists(pool):
        for at, item in enumerate(items):
            if (clean := redact_all(item)) != item:
                items[at] = _keeping_key(clean, item)
    for name in pool.stored_names():
        if name == "episodes":
            # One by one, so that they are not held twice.
            for at, episode in enumerate(pool.episodes):
                pool.episodes[at] = redact_all(episode)
        elif name not in ("items", "curation"):
            pool.set_section(name, redact_all(pool.section(name)))


def separate_tasks(ours: Pool, theirs: Pool) -> None:
    """Rename their tasks whose id means another task here. One with a "/" names its source already."""
    pin_lesson_keys(theirs)
    held, ids, renames = _queries(ours), fresh_ids(ours.items, ours.curation), {}
    for task_id, queries in _queries(theirs).items():
        if "/" not in task_id and task_id in held:
            renames[task_id] = distinct_task_id(task_id, queries, set(held[task_id]), ids)
    mine = _lessons_by_key(ours)
    shared = _shared_tasks(mine, _lessons_by_key(theirs))
    renames = {old: new for old, new in (renames | shared).items() if old != new}
    for items in _item_lists(theirs):
        for at, item in enumerate(items):
            if (old := task_id_of(item)) in renames:
                # A stranger's task that happens to share a text keeps a lesson of its own.
                clashes = old not in shared and read_item(item).key in mine
                items[at] = _moved(item, renames[old], new_key=clashes)
    for mark in (theirs.curation.get("marks") or {}).values():
        if (old := task_id_of(mark)) in renames:
            mark["memory_id"] = _moved_id(mark, renames[old])
    for at, episode in enumerate(theirs.episodes):
        if (old := as_text(episode.get("task_id"))) in renames:
            theirs.episodes[at] = {**episode, "task_id": renames[old]}


class _Copy(NamedTuple):
    task_id: str
    # None once the lesson has been edited or marked: its query then says nothing against a shared history.
    query: str | None


def _lessons_by_key(pool: Pool) -> dict[str, _Copy]:
    marks = marks_of(pool.curation)
    copies = {key: _Copy(task_id_of(dict(mark)), None) for key, mark in marks.items()}
    for items in _item_lists(pool):
        for item in items:
            lesson = read_item(item)
            task_id, query, _ = lesson.sources[0]
            is_curated = lesson.key in marks or is_edited(tags_of(item))
            copies[lesson.key] = _Copy(task_id, None if is_curated else folded(query))
    return copies


def _shared_tasks(mine: dict[str, _Copy], others: dict[str, _Copy]) -> dict[str, str]:
    """Our id for each of their tasks that has a lesson in common with ours, whatever its query is now."""
    shared = {}
    for key, theirs in others.items():
        ours = mine.get(key)
        if ours is None or (None not in (ours.query, theirs.query) and ours.query != theirs.query):
            continue
        if ours.task_id == theirs.task_id:
            shared[theirs.task_id] = ours.task_id
        # An earlier merge gave one of them a suffix. A standing lesson may also come under unrelated tasks.
        elif _without_suffix(ours.task_id) == _without_suffix(theirs.task_id):
            shared.setdefault(theirs.task_id, ours.task_id)
    return shared


def _without_suffix(task_id: str) -> str:
    return re.sub(r"(?:-[0-9a-f]{6})+$", "", task_id)


def _moved(item: Item, task_id: str, *, new_key: bool) -> Item:
    lesson = read_item(item)
    moved = {**with_history(item), "memory_id": _moved_id(item, task_id), "source_task_id": task_id}
    if new_key and not belongs_to_project(tags_of(item)) and lesson.key == lesson.wording_digest():
        return with_tags(moved, **{KEY: lesson_key(task_id, lesson.title, lesson.content)})
    return moved


def _moved_id(record: Item, task_id: str) -> str:
    return f"{task_id}#{as_text(record.get('memory_id')).rpartition('#')[2]}"


def _queries(pool: Pool) -> dict[str, dict[str, None]]:
    """How each task was asked, in order."""
    queries: dict[str, dict[str, None]] = defaultdict(dict)
    for items in _item_lists(pool):
        for task_id, query, _ in (read_item(item).sources[0] for item in items):
            if query:
                queries[task_id][folded(query)] = None
    return queries


def _item_lists(pool: Pool) -> list[list[Item]]:
    return [pool.items, *(pool.curation.get(part) or [] for part in ITEM_PARTS)]


def _keeping_key(changed: Item, original: Item) -> Item:
    # A key that is not stored comes from the task and the text, and must not change with them.
    return with_tags(changed, **{KEY: read_item(original).key})

"""The repairs that lose nothing. Whatever needs a person's choice is left alone."""

from collections.abc import Iterator
from typing import Any

from rbank.pool.document import Pool
from rbank.pool.edits import with_history
from rbank.pool.episodes import outcome_of
from rbank.pool.items import (
    ITEM_KEYS,
    KEY,
    Item,
    as_text,
    edited_side,
    item_text,
    read_item,
    tags_of,
    task_id_of,
)
from rbank.pool.ledger import fresh_ids
from rbank.pool.lessons import Lesson, task_id_for_lessons
from rbank.pool.serialize import fingerprint
from rbank.text.plain import digest
from rbank.validate.items import JUDGED
from rbank.validate.problems import Problem


def repair(pool: Pool, *, is_utf8: bool) -> list[Problem]:
    """Mend the pool, and list what was done."""
    done = []
    if not is_utf8:
        done.append(Problem("encoding", "byte 0", "saved as UTF-8"))
    done += [*_drop_copies(pool.items, "items"), *_drop_copies(pool.episodes, "episodes")]
    for index, item in enumerate(pool.items):
        done += _repair_item(item, f"items[{index}]")
    done += _repair_ids(pool)
    if done:
        pool.rewrite()
    return done


def _drop_copies(records: list[Any], section: str) -> Iterator[Problem]:
    kept: dict[bytes, Any] = {}
    for index, record in enumerate(records):
        if kept.setdefault(fingerprint(record), record) is not record:
            yield Problem("duplicate-id", f"{section}[{index}]", "removed an exact copy")
    records[:] = kept.values()


def _repair_item(item: Item, place: str) -> Iterator[Problem]:
    for name in [name for name in item if name not in ITEM_KEYS]:
        if isinstance(item.get("tags"), dict | None) and tags_of(item).get(name, item[name]) == item[name]:
            tags = {**tags_of(item), name: item[name]}
            # A stray `content` or `query` must not change which lesson this is.
            if read_item({**item, "tags": tags}).key == read_item(item).key:
                item["tags"] = tags
                del item[name]
                yield Problem("unknown-key", f"{place}.{name}", "moved into tags")
    for name in ("memory_id", "source_task_id"):
        if type(item.get(name)) is int:
            item[name] = str(item[name])
            yield Problem("wrong-shape", f"{place}.{name}", "wrote the number as text")
    if side := edited_side(item):
        item.update(with_history(item))
        yield Problem("text-mismatch", f"{place}.text", f"followed the edit that was made to its {side}")
    lesson = read_item(item)
    defaults = {"type": "memory_item", "text": item_text(lesson.title, lesson.description, lesson.content)}
    for name, value in defaults.items():
        if item.get(name) in (None, "") and lesson.content:
            item[name] = value
            yield Problem("missing-key", f"{place}.{name}", "filled in")
    judged = tags_of(item).get("judged_outcome")
    if judged is not None and judged not in JUDGED and (outcome := outcome_of(judged)) in JUDGED:
        item["tags"]["judged_outcome"] = outcome
        yield Problem("spelling", f"{place}.tags.judged_outcome", f"spelled as {outcome}")


def _repair_ids(pool: Pool) -> Iterator[Problem]:
    ids, names, keys = fresh_ids(pool.items, pool.curation), {""}, set()
    for index, item in enumerate(pool.items):
        lesson = read_item(item)
        if lesson.memory_id in names and isinstance(item.get("memory_id"), str | None):
            task_id = task_id_of(item) or task_id_for_lessons(
                lesson.sources[0].query, [Lesson(lesson.title, "", lesson.content)]
            )
            item["memory_id"] = ids.take(task_id)
            code = "duplicate-id" if lesson.memory_id else "missing-key"
            yield Problem(code, f"items[{index}].memory_id", f"is now {item['memory_id']}")
        if (key := as_text(tags_of(item).get(KEY))) and key in keys:
            item["tags"][KEY] = digest(key, as_text(item.get("memory_id")))
            yield Problem("duplicate-id", f"items[{index}].tags.{KEY}", "gave the copy a key of its own")
        names.add(as_text(item.get("memory_id")))
        keys.add(key)

"""Changes an item, and records the change so that neither a merge nor an old input can take it back.

A rewording adds to the list of former wordings, which tells a later wording from a rival one.
A change to any other part adds one to that part's count, and in a merge the higher count wins.
"""

from collections.abc import Mapping
from typing import Any

from rbank.pool.items import (
    ALWAYS,
    FORMER,
    KEY,
    ON_ERROR,
    USERS_RULE,
    WRITTEN,
    Item,
    StoredLesson,
    as_text,
    edited_side,
    exact_digest,
    former_wordings,
    item_text,
    read_item,
    sides_agree,
    tags_of,
    with_tags,
)
from rbank.pool.wordings import content_digest

# Digests of the contents that were replaced, which are not banked again.
FORMER_CONTENTS = "former_contents"
# How often each part was changed.
EDITS = "edits"
# The tags that make up each part.
PARTS = {
    "description": ("description",),
    "query": ("query",),
    "outcome": ("judged_outcome",),
    "triggers": (ALWAYS, ON_ERROR, USERS_RULE),
}


def edit_count(item: Item, part: str) -> int:
    counts = tags_of(item).get(EDITS)
    count = counts.get(part) if isinstance(counts, dict) else None
    return count if type(count) is int else 0


def is_edited(tags: Mapping[str, Any]) -> bool:
    return FORMER in tags or EDITS in tags


def former_contents(item: Item) -> list[str]:
    return as_text(tags_of(item).get(FORMER_CONTENTS)).split()


def reworded(item: Item, title: str, content: str) -> Item:
    item = with_history(item)
    old = read_item(item)
    if (title, content) == (old.title, old.content):
        return item
    item = _add_former(item, exact_digest(old.title, old.content))
    if content_digest(content) != content_digest(old.content):
        replaced = {*former_contents(item), content_digest(old.content)}
        item = with_tags(item, **{FORMER_CONTENTS: sorted(replaced)})
    return with_text(item, title, old.description, content)


def with_part(item: Item, part: str, **tags: Any) -> Item:
    """Set tags of one of PARTS. None removes a tag."""
    if all(tags_of(item).get(name) == value for name, value in tags.items()):
        return item
    item = with_history(item)
    return with_values(with_count(item, part, edit_count(item, part) + 1), **tags)


def with_count(item: Item, part: str, count: int) -> Item:
    counts = {name: edit_count(item, name) for name in PARTS} | {part: count}
    return with_tags(item, **{EDITS: {name: each for name, each in counts.items() if each} or None})


def with_values(item: Item, **tags: Any) -> Item:
    """Set tags, and the fields of the item that repeat them."""
    old = read_item(item)
    item = with_tags(item, **tags)
    if "judged_outcome" in tags:
        item["source_trajectory_success"] = tags["judged_outcome"] != "failure"
    if "description" in tags and as_text(tags["description"]) != old.description:
        item = with_text(item, old.title, as_text(tags["description"]), old.content)
    return item


def with_text(item: Item, title: str, description: str, content: str) -> Item:
    """Write a wording to both `text` and `tags`. It is not recorded as a person's edit."""
    tags = {"title": title, "description": description, "content": content}
    tags |= {KEY: read_item(item).key, WRITTEN: exact_digest(title, content)}
    # Another method's plain text stays plain.
    text = item_text(title, description, content) if title else content
    return {**with_tags(item, **tags), "text": text}


def with_history(item: Item) -> Item:
    """The item with its key and all of its past on record, whatever a person did to the file."""
    lesson, tags = read_item(item), tags_of(item)
    current = exact_digest(lesson.title, lesson.content)
    if WRITTEN in tags:
        written = as_text(tags[WRITTEN])
    elif former_wordings(item):
        return _from_version_1(item)
    else:
        written = current if lesson.key == lesson.wording_digest() else lesson.key
    if written == current:
        return with_tags(item, **{KEY: lesson.key, WRITTEN: current})
    if not written or is_in_doubt(item):
        return item
    # Reworded by hand. If that was done in `text`, the tags still hold what it replaced.
    if content_digest(replaced := as_text(tags.get("content"))) != content_digest(lesson.content):
        item = with_tags(
            item, **{FORMER_CONTENTS: sorted({*former_contents(item), content_digest(replaced)})}
        )
    return with_text(_add_former(item, written), lesson.title, lesson.description, lesson.content)


def was_edited_by_hand(item: Item, lesson: StoredLesson) -> bool:
    tags = tags_of(item)
    if tags.get(WRITTEN) and tags[WRITTEN] != exact_digest(lesson.title, lesson.content):
        return True
    return edited_side(item) is not None


def is_in_doubt(item: Item) -> bool:
    """Whether `text` and `tags` differ, and nothing shows which of them a person changed."""
    return not sides_agree(item) and edited_side(item) is None


def _add_former(item: Item, wording: str) -> Item:
    """The list opens with the key, which stands for the first wording in every copy."""
    former = former_wordings(item)
    return with_tags(item, **{FORMER: [*former, wording] if former else [read_item(item).key]})


def _from_version_1(item: Item) -> Item:
    """Version 1 listed a former wording for any edit, be it only of the query or the description."""
    lesson, former = read_item(item), former_wordings(item)
    for part in ("description", "query"):
        item = with_count(item, part, len(former))
    while former and former[-1] == lesson.wording_digest():
        former.pop()
    written = exact_digest(lesson.title, lesson.content) if sides_agree(item) else ""
    return with_tags(item, **{KEY: lesson.key, FORMER: former or None, WRITTEN: written})

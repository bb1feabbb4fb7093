"""Makes one item of two copies of a lesson. The result is the same from either side, and when done again."""

from typing import Any, NamedTuple

from rbank.pool.edits import (
    FORMER_CONTENTS,
    PARTS,
    edit_count,
    with_count,
    with_history,
    with_values,
)
from rbank.pool.items import (
    FORMER,
    KEY,
    OBSTACLE,
    WRITTEN,
    Item,
    as_text,
    exact_digest,
    former_wordings,
    read_item,
    tags_of,
    task_id_of,
    with_tags,
)
from rbank.pool.support import with_support_of, with_triggers_of
from rbank.pool.wordings import text_digest
from rbank.system import jsonio
from rbank.text.plain import digest

# The tags that go with a wording. The description is a part of its own, but `text` repeats it.
WORDING_TAGS = ("title", "description", "content", WRITTEN, FORMER, FORMER_CONTENTS)


class Reconciled(NamedTuple):
    item: Item
    # If each side reworded the lesson in its own way: the other wording, under a key of its own.
    fork: Item | None = None


def reconcile(ours: Item, theirs: Item, base: Item | None = None) -> Reconciled:
    """`base` is a copy that is known to be superseded, such as what both began as."""
    if ours == theirs or base == theirs:
        return Reconciled(ours)
    if base == ours:
        return Reconciled(theirs)
    one, other = with_history(ours), with_history(theirs)
    older, newer = sorted((one, other), key=lambda item: (len(_history(item)), _text(item)))
    if base and _text(newer)[:2] == _text(base)[:2] and len(_history(newer)) == len(_history(older)):
        # Edits by hand leave no record of the wordings between them.
        return Reconciled(_unite(newer, older, base))
    # An obstacle has one lesson, whose wording is worked out again from the episodes.
    if OBSTACLE in tags_of(newer) or _leads_to(older, newer):
        return Reconciled(_unite(older, newer, base))
    return _fork(older, newer)


def banked_at(item: Item) -> str:
    return as_text(item.get("extraction_timestamp"))


def _text(item: Item) -> tuple[str, str, str]:
    lesson = read_item(item)
    return lesson.title, lesson.content, as_text(item.get("text"))


def _history(item: Item) -> list[str]:
    """Digests of its wordings in order, from the key, which stands for the first."""
    lesson, former = read_item(item), former_wordings(item)
    return [*former, exact_digest(lesson.title, lesson.content)] if former else [lesson.key]


def _leads_to(older: Item, newer: Item) -> bool:
    """Whether the newer wording was made from the older, or is the same."""
    old, new = read_item(older), read_item(newer)
    before, after = _history(older), _history(newer)
    if len(after) == 1:
        return text_digest(old.title, old.content) == text_digest(new.title, new.content)
    if len(before) == 1:
        return True
    # Version 1 recorded a wording by another digest.
    reached = after[len(before) - 1] in (before[-1], old.wording_digest())
    return reached and before[1:-1] == after[1 : len(before) - 1]


def _fork(one: Item, other: Item) -> Reconciled:
    """The wordings at which the histories part decide, so that later edits change neither key."""
    path, rival = _history(one), _history(other)
    if len(rival) == 1:
        # An extractor gave one key to two texts.
        path, rival = ([*path, exact_digest(*_text(item)[:2])] for item in (one, other))
    parting = next(at for at in range(1, len(path)) if path[at] != rival[at])
    if path[parting] > rival[parting]:
        one, other, path = other, one, rival
    fork = with_tags(one, **{KEY: digest(*path[: parting + 1]), "sources": None})
    kept = {**with_support_of(other, one), "memory_id": _latest_id(other, one)}
    return Reconciled(kept, fork)


def _unite(older: Item, newer: Item, base: Item | None) -> Item:
    """The newer wording, the latest edit of each other part, and all else as it was first banked."""
    first, second = sorted((older, newer), key=_origin)
    same_origin = _origin(first) == _origin(second)
    tags = {**tags_of(second), **tags_of(first)}
    if same_origin:
        tags |= _greater_values(tags_of(first), tags_of(second))
    united = {**second, **first, **(_greater_values(first, second) if same_origin else {}), "tags": tags}
    united |= {"memory_id": _latest_id(first, second), "text": newer.get("text")}
    united = with_tags(united, **{name: tags_of(newer).get(name) for name in WORDING_TAGS})
    for part, names in PARTS.items():
        source = _last_edited(part, first, second, base)
        united = with_values(united, **{name: tags_of(source).get(name) for name in names})
        united = with_count(united, part, edit_count(source, part))
        if part == "outcome" and "source_trajectory_success" in source:
            united["source_trajectory_success"] = source["source_trajectory_success"]
    if edit_count(first, "triggers") == edit_count(second, "triggers"):
        united = with_triggers_of(with_triggers_of(united, first), second)
    lesson = read_item(united)
    if lesson.key == lesson.wording_digest() and FORMER not in tags_of(united):
        # The key says as much, and a merge that brings nothing must change nothing.
        united = with_tags(united, **{WRITTEN: None})
    return with_support_of(with_support_of(united, first), second)


def _origin(item: Item) -> tuple[str, str]:
    return banked_at(item), task_id_of(item)


def _last_edited(part: str, first: Item, second: Item, base: Item | None) -> Item:
    def values(item: Item) -> list[Any]:
        return [tags_of(item).get(name) for name in PARTS[part]]

    def rank(item: Item) -> tuple[int, bool, bool, bytes]:
        count = edit_count(item, part)
        changed = base is not None and values(item) != values(base)
        # A query that nobody edited stays with its task.
        belongs = not count and _origin(item) == _origin(first)
        return count, changed, belongs, jsonio.dumps(values(item))

    return max(first, second, key=rank)


def _greater_values(one: Any, other: Any) -> dict[str, Any]:
    """Nothing says which of two values is newer, so the values alone decide."""
    return {name: max(one[name], other[name], key=jsonio.dumps) for name in one if name in other}


def _latest_id(item: Item, other: Item) -> str:
    """An id only ever moves up within its task, when another lesson had it first."""
    copies = (item, other) if task_id_of(item) == task_id_of(other) else (item,)
    return max((as_text(each.get("memory_id")) for each in copies), key=lambda name: (len(name), name))

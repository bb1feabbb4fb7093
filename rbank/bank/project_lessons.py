"""Banks standing, error and proposed lessons. Each is known by its project and text, whatever its task."""

from collections.abc import Iterable, Mapping
from typing import Any

from rbank.bank.change import Change
from rbank.pool.curation import FORGOTTEN, LIVE, MERGED, PROPOSED, SET_ASIDE, UNDONE, current_key
from rbank.pool.items import KEY, MARK, OBSTACLE, Item, Source, new_item, read_item, tags_of
from rbank.pool.lessons import Lesson
from rbank.pool.support import support_of, with_support_of, with_triggers_of
from rbank.pool.wordings import project_key


def add_project_lessons(change: Change, lessons: Iterable[tuple[Lesson, Source]]) -> None:
    ledger = change.ledger
    keys_by_text = {}
    for key, held in ledger.lessons.items():
        has_trigger = held.always or held.on_error
        if (has_trigger or ledger.state(key) == PROPOSED) and not ledger.is_obstacle(key):
            keys_by_text[project_key(held)] = key

    for lesson, source in lessons:
        mark = _mark_for(lesson)
        item = new_item(lesson.without(PROPOSED).without(MARK), "", source, change.now)
        text_key = project_key(read_item(item))
        key = item["tags"][KEY] = lesson.tags.get(KEY) or text_key
        if OBSTACLE not in lesson.tags and key not in ledger.items:
            key = keys_by_text.setdefault(text_key, key)

        if ledger.state(key) in (FORGOTTEN, UNDONE):
            banned = ledger.state(key) == FORGOTTEN
            change.result.skip(ledger.marks[key].get("memory_id", key), banned=banned)
        elif key in ledger.items:
            _repeat(change, key, item, mark["state"])
        else:
            ledger.add(item, **mark)
            change.learned.append(key)


def _mark_for(lesson: Lesson) -> dict[str, Any]:
    """The state in which the lesson arrives: proposed by `extract`, or as another pool had it."""
    if lesson.tags.get(PROPOSED) is True:
        return {"state": PROPOSED}
    mark = lesson.tags.get(MARK)
    if not isinstance(mark, Mapping) or mark.get("state") not in (LIVE, *SET_ASIDE):
        return {"state": LIVE}
    kinds = {"state": str, "by": str, "accepted": bool}
    return {name: mark[name] for name, kind in kinds.items() if isinstance(mark.get(name), kind)}


def _repeat(change: Change, key: str, copy: Item, state: str) -> None:
    ledger = change.ledger
    if ledger.state(key) == MERGED and (root := current_key({"marks": ledger.marks}, key)) in ledger.items:
        key = root
    held = ledger.items[key]
    united = with_support_of(held, copy)
    # A proposal adds no trigger to a lesson in use: nobody has accepted that.
    if OBSTACLE not in tags_of(held) and (state == LIVE or ledger.state(key) == PROPOSED):
        united = with_triggers_of(united, copy)
    confirmed = state == LIVE and ledger.state(key) == PROPOSED and OBSTACLE not in tags_of(held)
    if confirmed:
        ledger.mark(key, LIVE)
    if confirmed or support_of(united) != support_of(held):
        change.learned.append(key)
    change.result.skip(ledger.put(united).memory_id)

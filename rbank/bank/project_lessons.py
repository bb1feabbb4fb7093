"""Banks standing, error and proposed lessons. Each is known by its project and text, whatever its task."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from rbank.bank.change import Change
from rbank.bank.known import Bans, Known
from rbank.pool.curation import FORGOTTEN, LIVE, MERGED, PROPOSED, SET_ASIDE, STALE, UNDONE, current_key
from rbank.pool.edits import edit_count, with_text
from rbank.pool.items import (
    ALWAYS,
    KEY,
    MARK,
    OBSTACLE,
    ON_ERROR,
    Item,
    Source,
    as_text,
    new_item,
    read_item,
    tags_of,
    with_tags,
)
from rbank.pool.lessons import Lesson
from rbank.pool.support import support_of, with_support_of, with_triggers_of
from rbank.pool.wordings import project_key


def add_project_lessons(change: Change, lessons: Iterable[tuple[Lesson, Source]]) -> None:
    ledger = change.ledger
    bans = Bans(ledger.marks)
    projects: dict[str, Known] = defaultdict(Known)
    for key, held in ledger.lessons.items():
        has_trigger = held.always or held.on_error
        if (has_trigger or ledger.state(key) == PROPOSED) and not ledger.is_obstacle(key):
            projects[held.project].add(ledger.items[key], held)

    for lesson, source in lessons:
        mark = _mark_for(lesson)
        item = _item_for(lesson, source, change.now)
        new = read_item(item)
        key = new.key
        # An obstacle's lesson is known by its key alone.
        by_text = OBSTACLE not in lesson.tags and key not in ledger.items
        if by_text and (same := projects[new.project].find(new)):
            key = same.key
        elif by_text:
            key = bans.find(new) or key

        if ledger.state(key) in (FORGOTTEN, UNDONE):
            change.result.skip(key, banned=ledger.state(key) == FORGOTTEN)
        elif key in ledger.items:
            _repeat(change, key, item, mark["state"])
        else:
            added = ledger.add(item, **mark)
            change.learned.append(key)
            if by_text:
                projects[new.project].add(item, added)


def _item_for(lesson: Lesson, source: Source, now: str) -> Item:
    lesson = lesson.without(PROPOSED).without(MARK)
    key = lesson.tags.get(KEY) or project_key(read_item(new_item(lesson, "", source, now)))
    return new_item(lesson._replace(tags={**lesson.tags, KEY: key}), "", source, now)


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
    is_proposed = ledger.state(key) == PROPOSED
    # The episodes decide for an obstacle, and a person's edit is not taken back.
    is_fixed = ledger.is_obstacle(key) or edit_count(held, "triggers") > 0
    # A proposal adds no trigger to a lesson in use: nobody has accepted that.
    if not is_fixed and (state == LIVE or is_proposed):
        united = with_triggers_of(united, copy)
    if state == LIVE and _is_overtaken(change, key, copy):
        new = read_item(copy)
        triggers = {name: tags_of(copy).get(name) for name in (ALWAYS, ON_ERROR, "evidence")}
        united = with_text(with_tags(united, **triggers), new.title, new.description, new.content)
        if new.content != ledger.lessons[key].content:
            change.result.added.append(ledger.put(united))
            return
    confirmed = state == LIVE and is_proposed and not ledger.is_obstacle(key)
    # A rule that left its file holds again once the user says it.
    is_said_anew = read_item(copy).users_rule and support_of(united) != support_of(held)
    if confirmed or (state == LIVE and is_said_anew and ledger.state(key) == STALE):
        ledger.mark(key, LIVE)
    if confirmed or support_of(united) != support_of(held):
        change.learned.append(key)
    ledger.put(united)
    change.result.skip(key)


def _is_overtaken(change: Change, key: str, copy: Item) -> bool:
    """Whether an obstacle's lesson comes again with more runs behind it, which this pool does not have."""
    ledger = change.ledger
    held = ledger.items[key]
    if not ledger.is_obstacle(key) or ledger.state(key) != LIVE or not support_of(copy) > support_of(held):
        return False
    if ledger.lessons[key].reworded or ledger.is_accepted(key) or edit_count(held, "triggers"):
        return False
    runs = (as_text(episode.get("id")) for episode in change.pool.outline("episodes"))
    return not support_of(copy).issubset(runs)

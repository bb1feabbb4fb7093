"""What a person does to one lesson: change it, or vote on it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from rbank.bank.known import Bans
from rbank.curate.typed import error_triggers, is_masked
from rbank.errors import RbankError
from rbank.pool.curation import Votes, count_votes, current_key
from rbank.pool.document import Pool
from rbank.pool.edits import is_in_doubt, reworded, with_part, with_text
from rbank.pool.items import (
    ALWAYS,
    ON_ERROR,
    USERS_RULE,
    Item,
    StoredLesson,
    as_text,
    parse_item_text,
    read_item,
)
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import capped_task, title_for
from rbank.pool.store import Store, apply
from rbank.pool.wordings import quotes_content
from rbank.text.plain import as_list
from rbank.text.redact import redact
from rbank.text.times import stamp


class Changes(NamedTuple):
    """None leaves a part as it is."""

    title: str | None = None
    description: str | None = None
    content: str | None = None
    query: str | None = None
    always: bool | None = None
    # In place of the errors that it had.
    on_error: str | Sequence[str] | None = None


class Edited(NamedTuple):
    lesson: StoredLesson
    masked: bool


class Feedback(NamedTuple):
    """A lesson's votes so far."""

    helpful: int
    harmful: int
    # The harmful are more, so it is given to nobody.
    blocked: bool
    # The one that they count for: that which was named, or what it was merged into.
    lesson: StoredLesson


def edit(store: Store, name: str, changes: Changes, *, dry_run: bool = False) -> Edited:
    """Change a lesson. It keeps its id, key and state, and so its evidence."""
    texts = changes.title, changes.description, changes.content, changes.query
    masked = is_masked(*texts, *as_list(changes.on_error or ()))
    title, description, content, query = (text and redact(text).strip() for text in texts)
    query = query and capped_task(query)
    changes = changes._replace(title=title, description=description, content=content, query=query)
    if changes == Changes():
        raise RbankError("nothing to change; give a new text, title, description, query or trigger")
    if "" in (title, content):
        raise RbankError("a lesson's text and title cannot be empty; `rbank forget` removes a lesson")

    def change(pool: Pool) -> Edited:
        ledger = Ledger(pool)
        old = find_editable(ledger, name)
        item = _with_wording(ledger.items[old.key], changes)
        new = ledger.put(_with_triggers(item, changes))
        if new != old and (ban := Bans(ledger.marks).find(new)) and not Bans(ledger.marks).find(old):
            banned = ledger.marks[ban].get("memory_id", ban)
            raise RbankError(
                f"that is the text of {banned}, which is forgotten; `rbank forget --lift` allows it"
            )
        ledger.save()
        return Edited(new, masked)

    return apply(store, change, dry_run=dry_run)


def find_editable(ledger: Ledger, name: str) -> StoredLesson:
    lesson = ledger.find_kept(name)
    if ancestors := ledger.ancestors(lesson.key):
        now = ledger.find_kept(ancestors[-1]).memory_id
        raise RbankError(f"{ledger.pool.name}: {name} was merged into {now}; use that id")
    return lesson


def _with_wording(item: Item, changes: Changes) -> Item:
    old = read_item(item)
    if is_in_doubt(item):
        _require_a_choice(item, changes)
        item = with_text(item, old.title, old.description, old.content)
    title, content = changes.title or old.title, changes.content or old.content
    # A title that only quotes the old content would contradict the new.
    if not changes.title and content != old.content and old.title and quotes_content(old.title, old.content):
        title = title_for(content)
    if (title, content) != (old.title, old.content):
        item = reworded(item, title, content)
    if changes.description not in (None, old.description):
        item = with_part(item, "description", description=changes.description)
    if changes.query not in (None, old.sources[0].query):
        item = with_part(item, "query", query=changes.query)
    return item


def _require_a_choice(item: Item, changes: Changes) -> None:
    """Writing the item would erase one side's hand edit, unless the change replaces all that differs."""
    lesson = read_item(item)
    in_text = parse_item_text(as_text(item.get("text")))
    for field, written in zip(("title", "description", "content"), in_text, strict=True):
        if written and written != getattr(lesson, field) and getattr(changes, field) is None:
            raise RbankError(
                f"{lesson.memory_id} has one {field} in `text` and another in `tags`, and nothing shows "
                f"which is newer; give the {field} that you want as well"
            )


def _with_triggers(item: Item, changes: Changes) -> Item:
    tags: dict[str, object] = {}
    if changes.always is not None:
        # A lesson that the user makes standing is their rule.
        tags[ALWAYS] = tags[USERS_RULE] = changes.always or None
    if changes.on_error is not None:
        tags[ON_ERROR] = error_triggers(changes.on_error) or None
    return with_part(item, "triggers", **tags)


def give_feedback(store: Store, name: str, vote: str, *, dry_run: bool = False) -> Feedback:
    if (vote := vote.lower()) not in Votes._fields:
        raise RbankError(f"{vote!r} is not a vote; use helpful or harmful")
    # Its own id keeps a vote from counting twice when pools are merged.
    entry = {"id": os.urandom(6).hex(), "vote": vote, "at": stamp()}

    def change(pool: Pool) -> Feedback:
        ledger = Ledger(pool)
        lesson = ledger.find_kept(name)
        # A bucket may run this again after a write whose reply was lost.
        others = [each for each in pool.curation.get("feedback", ()) if each.get("id") != entry["id"]]
        ledger.set_part("feedback", [*others, {**entry, "key": lesson.key}])
        ledger.save()
        key = current_key(pool.curation, lesson.key)
        votes = count_votes(pool.curation)[key]
        return Feedback(votes.helpful, votes.harmful, votes.blocked, ledger.lessons.get(key, lesson))

    return apply(store, change, dry_run=dry_run)

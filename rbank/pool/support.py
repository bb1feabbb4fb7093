"""What two copies of one lesson know between them: the runs that bear it out, and when it is given."""

from typing import Any

from rbank.pool.items import (
    ALWAYS,
    COST,
    FOUND,
    LEARNED_AT,
    ON_ERROR,
    SUPPORT,
    USERS_RULE,
    Item,
    as_text,
    read_item,
    tags_of,
    with_tags,
)


def support_of(item: Item) -> set[str]:
    runs = tags_of(item).get(SUPPORT)
    return {as_text(run) for run in runs} if isinstance(runs, list) else set()


def with_support_of(item: Item, other: Item) -> Item:
    """Each value is a union or a maximum, so neither the order nor a repeat changes the result."""
    both = tags_of(item), tags_of(other)
    united: dict[str, Any] = {}
    if runs := support_of(item) | support_of(other):
        united[SUPPORT] = sorted(runs)
    if learned_at := max(as_text(tags.get(LEARNED_AT)) for tags in both):
        united[LEARNED_AT] = learned_at
    if costs := [tags[COST] for tags in both if type(tags.get(COST)) is int]:
        united[COST] = max(costs)
    return with_tags(item, **united) if united else item


def with_triggers_of(item: Item, other: Item) -> Item:
    """The lesson, given whenever either copy would be."""
    mine, theirs = read_item(item), read_item(other)
    united: dict[str, Any] = {}
    if theirs.always:
        united[ALWAYS] = True
    if theirs.on_error and theirs.on_error != mine.on_error:
        united[ON_ERROR] = [trigger._asdict() for trigger in sorted({*mine.on_error, *theirs.on_error})]
    if theirs.users_rule:
        united[USERS_RULE] = True
    if _standing(other) > _standing(item):
        united[FOUND] = tags_of(other)[FOUND]
    return with_tags(item, **united) if united else item


def _standing(item: Item) -> int:
    """How directly the lesson comes from the user."""
    order = ("said", "imported", "typed")
    found = tags_of(item).get(FOUND)
    return order.index(found) if found in order else -1

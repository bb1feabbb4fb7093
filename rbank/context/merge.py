"""Merging two stored copies of one context. It is pure, and the sides may be swapped or merged again."""

import json
from typing import Any

from rbank.context.fields import CAPS, entry_text, version_of
from rbank.text.identity import canonical

Record = dict[str, Any]
ABSENT: Any = object()
BLANK: tuple[Any, ...] = (ABSENT, None, "", [])
STAMPS = ("version", "updated_at")


def merge_context(ours: Any, theirs: Any, base: Any = None) -> Any:
    """Unite the entries of two contexts. With `base`, what one side removed stays removed.

    Where both sides set one text, the later does. No cap is applied, since nobody would be told what it
    pushed out: the next change to a list trims it, and reports that.
    """
    if ours == theirs:
        return ours
    sides = [side for side in (ours, theirs) if isinstance(side, dict)]
    if len(sides) < 2:
        return sides[0] if sides else max(ours, theirs, key=lambda side: (side is not None, _spelled(side)))
    if base in sides:
        return theirs if ours == base else ours
    older, newer = sorted(sides, key=lambda side: (_age(side), _spelled(side)))
    merged = _merge_fields(older, newer, base if isinstance(base, dict) else {})
    # The version rises only if the merge made something that neither side had.
    is_new = all(_content(merged) != _content(side) for side in sides)
    if is_new or "version" in merged:
        merged["version"] = max(map(version_of, sides)) + is_new
    return merged


def _merge_fields(older: Record, newer: Record, base: Record) -> Record:
    merged = {}
    for name in newer | older:
        first, second, was = (side.get(name, ABSENT) for side in (older, newer, base))
        if name in STAMPS:
            value = first if second is ABSENT else second
        elif was is not ABSENT and was in (first, second):
            value = second if first == was else first
        else:
            if _age(older) == _age(newer):
                # The values alone must settle a tie, or merging the result again could turn it.
                first, second = sorted((first, second), key=_spelled)
            value = _unite(first, second, was) if name in CAPS else _later(first, second)
        if value is not ABSENT:
            merged[name] = value
    return merged


def _later(first: Any, second: Any) -> Any:
    """The second value, unless it says nothing."""
    if second not in BLANK:
        return second
    return max(first, second, key=_spelled) if first in BLANK else first


def _unite(first: Any, second: Any, base: Any) -> Any:
    older, newer, was = map(_by_key, (first, second, base))
    removed = (was.keys() - older.keys()) | (was.keys() - newer.keys())
    wanted = (older.keys() | newer.keys()) - removed
    if not older and not newer:
        return _later(first, second)
    # A side that holds it all keeps its order, which matters to a plan.
    for side, entries in ((second, newer), (first, older)):
        if entries.keys() == wanted and side is not ABSENT:
            return side
    return [entry for key, entry in (older | newer).items() if key in wanted]


def _by_key(value: Any) -> dict[str, Any]:
    values = value if isinstance(value, list) else [value]
    return {key: entry for entry in values if (key := canonical(entry_text(entry)))}


def _age(side: Record) -> tuple[str, int]:
    return str(side.get("updated_at") or ""), version_of(side)


def _content(side: Record) -> Record:
    return {name: value for name, value in side.items() if name not in STAMPS}


def _spelled(value: Any) -> str:
    return "" if value is ABSENT else json.dumps(value, sort_keys=True)

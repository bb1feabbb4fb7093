"""Cuts a pool down to what one commit changed, so that a cherry-pick brings no earlier commit's work."""

from collections.abc import Sequence
from typing import Any

from rbank.pool.curation import ITEM_PARTS
from rbank.pool.document import Pool
from rbank.pool.items import read_item
from rbank.pool.ledger import Ledger
from rbank.system import jsonio


def keep_changes(pool: Pool, parent: Pool) -> None:
    after, before = Ledger(pool), Ledger(parent)
    changed = set()
    for key in after.items.keys() | after.marks.keys():
        mark = after.marks.get(key, {})
        if after.items.get(key) != before.items.get(key) or mark != before.marks.get(key, {}):
            # With the lesson that now stands for it.
            changed |= {key, mark.get("into"), mark.get("by")}
    for items in (pool.items, *(pool.curation.get(part) or [] for part in ITEM_PARTS)):
        items[:] = [item for item in items if read_item(item).key in changed]
    after.set_part("marks", {key: mark for key, mark in after.marks.items() if key in changed})
    votes = (side.curation.get("feedback") or () for side in (pool, parent))
    after.set_part("feedback", _new_records(*votes))
    pool.episodes[:] = _new_records(pool.episodes, parent.episodes)
    for name, context in parent.contexts.items():
        if pool.contexts.get(name) == context:
            del pool.contexts[name]
    if pool.curation.get("pruned_before") == parent.curation.get("pruned_before"):
        pool.curation.pop("pruned_before", None)


def _new_records(after: Sequence[Any], before: Sequence[Any]) -> list[Any]:
    old = {jsonio.dumps(record).decode() for record in before}
    return [record for record in after if jsonio.dumps(record).decode() not in old]

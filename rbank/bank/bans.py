"""Takes in the bans of another pool, so that what its owner forgot does not come back here."""

import shlex
from collections.abc import Mapping
from typing import Any

from rbank.bank.change import Change
from rbank.bank.known import Bans
from rbank.pool.curation import LIVE, PROPOSED, PRUNED, marks_of
from rbank.pool.items import as_text, task_id_of
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import in_namespace
from rbank.text.plain import digest, plural

Marks = Mapping[str, Mapping[str, Any]]

REASON = "It was forgotten in a pool that was banked into this one."


def bans_in_namespace(bans: Marks, namespace: str | None) -> dict[str, dict[str, Any]]:
    """A ban on a task's lesson follows its task. One on a project's lesson stays as it is."""
    moved = {}
    for key, mark in bans.items():
        task_id = task_id_of(dict(mark))
        if namespace and mark.get("scope") == digest("task", task_id):
            moved[digest(namespace, key)] = {
                **mark,
                "scope": digest("task", in_namespace(task_id, namespace)),
                "memory_id": in_namespace(mark["memory_id"], namespace),
            }
        else:
            moved[key] = dict(mark)
    return moved


def add_bans(change: Change, bans: Marks) -> None:
    ours = marks_of(change.pool.curation)
    # As in a merge, a ban that was lifted here stays lifted.
    new = {key: mark for key, mark in bans.items() if mark.get("bans", 1) > ours.get(key, {}).get("bans", 0)}
    if not new:
        return
    # Not the change's own, which must be opened after the task lessons have been added.
    ledger = Ledger(change.pool)
    banned = Bans(new)
    held = {key: ban for key, lesson in ledger.lessons.items() if (ban := banned.find(lesson))}
    _set_aside(change, ledger, list(held))
    taken = {as_text(each.get("memory_id")) for each in (*ledger.items.values(), *ledger.marks.values())}
    for key in sorted(new.keys() - held.values()):
        mark = ledger.marks[key] = {"bans": 1, **new[key]}
        if as_text(mark.get("memory_id")) in taken and key not in ours:
            mark["memory_id"] = ledger.ids.take(task_id_of(mark))
    ledger.save()


def _set_aside(change: Change, ledger: Ledger, keys: list[str]) -> None:
    """Banking deletes nothing, so a copy that this pool holds is only taken out of use."""
    keys = [
        key
        for key in keys
        if ledger.state(key) in (LIVE, PROPOSED)
        and not ledger.is_accepted(key)
        and ledger.lessons[key].found != "typed"
    ]
    for key in keys:
        ledger.mark(key, PRUNED, reason=REASON, pruned_at=change.now)
    if keys:
        ids = " ".join(shlex.quote(ledger.lessons[key].memory_id) for key in keys)
        change.result.notes.append(
            f"Took {plural(len(keys), 'lesson')} out of use that the other pool has forgotten."
            f" To keep giving any: rbank review --accept {ids}"
        )

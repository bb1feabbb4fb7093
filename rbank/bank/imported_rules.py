"""Keeps the rules that were imported from a file in step with it, when it is imported again."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from rbank.bank.change import Change
from rbank.bank.known import Known
from rbank.pool.curation import LIVE, STALE, current_key
from rbank.pool.items import RULES_FROM, Item, Source, as_text, new_item, read_item, tags_of, with_tags
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Lesson
from rbank.system.repositories import checkout_of
from rbank.text.plain import digest, plural


def follow_rule_files(change: Change, files: Mapping[Path, Sequence[Lesson]]) -> None:
    """`files` has the rules that each holds now, which are in the pool already."""
    ledger = change.ledger
    known = Known()
    for key, lesson in ledger.lessons.items():
        if lesson.always and not lesson.project:
            known.add(ledger.items[key], lesson)
    holders: dict[str, set[str]] = {}
    for path, rules in files.items():
        for rule in rules:
            if held := known.find(read_item(new_item(rule, "", Source("", "", ""), ""))):
                key = current_key({"marks": ledger.marks}, held.key)
                holders.setdefault(key, set()).add(_file_id(path, change.pool.name))

    imported = {_file_id(path, change.pool.name) for path in files}
    gone = []
    for key, item in list(ledger.items.items()):
        before = _files_of(item)
        now = before - imported | holders.get(key, set())
        if now != before:
            ledger.put(with_tags(item, **{RULES_FROM: sorted(now) or None}))
        if key in holders and ledger.state(key) == STALE:
            ledger.mark(key, LIVE)
        elif before and not now and _rests_on_its_file(ledger, key):
            ledger.mark(key, STALE)
            gone.append(ledger.lessons[key].memory_id)
    if gone:
        change.result.notes.append(
            f"Took {plural(len(gone), 'rule')} out of use that the file no longer has."
            f" To keep giving any: rbank review --accept {' '.join(map(shlex.quote, gone))}"
        )


def _files_of(item: Item) -> set[str]:
    ids = tags_of(item).get(RULES_FROM)
    return set(map(as_text, ids)) if isinstance(ids, list) else set()


def _rests_on_its_file(ledger: Ledger, key: str) -> bool:
    """False if the user has also typed, said, reworded or accepted it."""
    lesson = ledger.lessons[key]
    is_theirs_too = lesson.found != "imported" or lesson.runs or lesson.reworded or ledger.is_accepted(key)
    return ledger.state(key) == LIVE and not is_theirs_too


def _file_id(path: Path, pool: str) -> str:
    """A file in the pool's own repository or folder is known by its place there, in every clone."""
    folder = Path(os.path.abspath(pool)).parent.resolve()
    checkout = checkout_of(folder)
    root = checkout.root if checkout else folder
    is_inside = "://" not in pool and path.is_relative_to(root)
    return digest((path.relative_to(root) if is_inside else path).as_posix())

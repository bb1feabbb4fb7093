"""Unites two pools, for `rbank merge` and for git.

A rebase swaps the sides, so which lessons survive, and under which ids, never depends on the side.
Other tools drop our top-level keys, so a lesson that is merely absent from one side is never deleted.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rbank.bank.episodes import pin_lesson_keys
from rbank.bank.keep_true import keep_true
from rbank.bank.obstacle_lessons import update_obstacle_lessons
from rbank.context.merge import merge_context
from rbank.curate.cherry_pick import keep_changes
from rbank.curate.git import is_in_history
from rbank.curate.incoming import redact_pool, separate_tasks
from rbank.curate.merge_episodes import merge_episodes
from rbank.curate.merge_lessons import merge_lessons
from rbank.curate.revert import take_back
from rbank.errors import RbankError
from rbank.pool.curation import ITEM_PARTS
from rbank.pool.document import Pool
from rbank.pool.items import as_text
from rbank.pool.ledger import Ledger
from rbank.pool.local import LocalStore
from rbank.pool.serialize import SECTIONS
from rbank.pool.store import Store, apply
from rbank.system.files import replace_in_pieces
from rbank.text.times import stamp


class Merging(NamedTuple):
    added: int
    removed: int
    episodes: int
    contexts: int
    # Lessons that gave up an id which another had taken first, as (old, new).
    renamed: list[tuple[str, str]]


def merge_into(store: Store, others: Sequence[Store], *, dry_run: bool = False) -> Merging:
    """Bring other pools into this one, redacted like all that is banked."""
    if not others:
        raise RbankError("name the pools to bring in")
    incoming = [other.read() for other in others]
    for theirs in incoming:
        redact_pool(theirs)

    def edit(pool: Pool) -> Merging:
        pool.share("items", incoming[0])
        pool.share("episodes", incoming[0])
        results = []
        for theirs in incoming:
            separate_tasks(pool, theirs)
            results.append(merge(pool, theirs))
        added, removed, episodes, contexts, renamed = zip(*results, strict=True)
        return Merging(sum(added), sum(removed), sum(episodes), sum(contexts), [*chain(*renamed)])

    return apply(store, edit, dry_run=dry_run)


def merge_for_git(base: Path, ours: Path, theirs: Path, path: str | None) -> None:
    """Merge git's three temporary files into `ours`. `path` is the pool's place in the repository."""
    pool, other, parent = _read_versions([ours, theirs, base])
    if path and parent.stored_names() and not is_in_history(base, path):
        keep_changes(other, parent)
    elif path and parent.stored_names() and is_in_history(theirs, path):
        # Only a revert goes from one version that this branch has had to another.
        take_back(pool, parent, other)
    merge(pool, other, parent)
    # These files need no lock, and one would be left behind in the work tree.
    replace_in_pieces(ours, pool.pieces())


def _read_versions(paths: Sequence[Path]) -> list[Pool]:
    """Versions of one pool have most records in common. One file at a time is held whole."""
    first = LocalStore(paths[0]).read()
    first.section("items")
    others = []
    for path in paths[1:]:
        others.append(LocalStore(path).read())
        others[-1].share("items", first)
    for pool in others:
        pool.share("episodes", first)
    return [first, *others]


def merge(ours: Pool, theirs: Pool, base: Pool | None = None) -> Merging:
    """Change `ours` into the union. `base` is what both began as, if that is known."""
    base = base or Pool()
    for pool in (ours, theirs, base):
        pin_lesson_keys(pool)
    base_items = Ledger(base).items
    ledger, other = Ledger(ours), Ledger(theirs)
    before = {lesson.key for lesson in ledger.live()}
    renamed = merge_lessons(ledger, other, base_items)
    episodes = merge_episodes(ours, theirs, base)
    pin_lesson_keys(ours)
    if projects := {as_text(run.get("task_type")) for run in ours.episodes if run.get("obstacles")}:
        update_obstacle_lessons(ledger, projects, stamp())
    keep_true(ledger)
    ledger.save()
    contexts = _merge_contexts(ours, theirs, base)
    _merge_unknown(ours, theirs, base)
    after = {lesson.key for lesson in ledger.live()}
    return Merging(len(after - before), len(before - after), episodes, contexts, renamed)


def _merge_contexts(ours: Pool, theirs: Pool, base: Pool) -> int:
    before = dict(ours.contexts)
    for name, context in theirs.contexts.items():
        ours.contexts[name] = merge_context(before.get(name, context), context, base.contexts.get(name))
    return sum(before.get(name) != context for name, context in ours.contexts.items())


def _merge_unknown(ours: Pool, theirs: Pool, base: Pool) -> None:
    """Keys that rbank does not know: ours stand, unless only the other side has or changed them."""
    for name in _unknown_names(theirs):
        if ours.section(name) == base.section(name) or name not in ours.stored_names():
            ours.set_section(name, theirs.section(name))
    for name, value in theirs.curation.items():
        if name not in ("marks", "feedback", *ITEM_PARTS):
            ours.curation.setdefault(name, value)


def _unknown_names(pool: Pool) -> Iterable[str]:
    return (name for name in pool.stored_names() if name not in (*SECTIONS, "format_version"))

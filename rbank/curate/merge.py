"""Unites two pools, for `rbank merge` and for git.

A rebase swaps the sides, so which lessons survive, and under which ids, never depends on the side.
Other tools drop our top-level keys, so a lesson that is merely absent from one side is never deleted.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from rbank.bank.episodes import pin_lesson_keys
from rbank.bank.obstacle_lessons import update_obstacle_lessons
from rbank.context.merge import merge_context
from rbank.curate.incoming import redact_pool, separate_tasks
from rbank.curate.merge_episodes import merge_episodes
from rbank.pool.curation import FORGOTTEN, ITEM_PARTS, LIVE, PROPOSED, UNDONE
from rbank.pool.document import Pool
from rbank.pool.items import (
    FORMER,
    KEY,
    OBSTACLE,
    FreshIds,
    Item,
    as_text,
    former_wordings,
    read_item,
    tags_of,
    with_tags,
)
from rbank.pool.ledger import Ledger
from rbank.pool.serialize import SECTIONS
from rbank.pool.store import Store, apply
from rbank.pool.support import with_support_of, with_triggers_of
from rbank.pool.wordings import text_digest
from rbank.text.plain import digest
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
    incoming = [other.read() for other in others]
    for theirs in incoming:
        redact_pool(theirs)

    def edit(pool: Pool) -> Merging:
        results = []
        for theirs in incoming:
            separate_tasks(pool, theirs)
            results.append(merge(pool, theirs))
        added, removed, episodes, contexts, renamed = zip(*results, strict=True)
        return Merging(sum(added), sum(removed), sum(episodes), sum(contexts), [*chain(*renamed)])

    return apply(store, edit, dry_run=dry_run)


def merge(ours: Pool, theirs: Pool, base: Pool | None = None) -> Merging:
    """Change `ours` into the union. `base` is what both began as, if that is known."""
    base = base or Pool()
    for pool in (ours, theirs, base):
        pin_lesson_keys(pool)
    ledger, other = Ledger(ours), Ledger(theirs)
    before = {lesson.key for lesson in ledger.live()}
    _merge_marks(ledger, other)
    _merge_items(ledger, other, Ledger(base))
    renamed = _free_ids(ledger)
    votes = chain(*(pool.curation.get("feedback") or () for pool in (ours, theirs)))
    ledger.set_part("feedback", list({as_text(vote.get("id")) or str(vote): vote for vote in votes}.values()))
    ledger.save()
    episodes = merge_episodes(ours, theirs, base)
    pin_lesson_keys(ours)
    if projects := {as_text(run.get("task_type")) for run in ours.episodes if run.get("obstacles")}:
        update_obstacle_lessons(ledger, projects, stamp())
        ledger.save()
    contexts = _merge_contexts(ours, theirs, base)
    _merge_unknown(ours, theirs, base)
    after = {lesson.key for lesson in ledger.live()}
    return Merging(len(after - before), len(before - after), episodes, contexts, renamed)


def _merge_marks(ledger: Ledger, other: Ledger) -> None:
    def rank(mark: dict[str, Any]) -> tuple[object, ...]:
        return mark.get("bans", 0), mark.get("revision", 0), str(sorted(mark.items()))

    in_use = {lesson.key for side in (ledger, other) for lesson in side.live()}
    for key, mark in other.marks.items():
        accepted = ledger.is_accepted(key) or other.is_accepted(key)
        ledger.marks[key] = max(ledger.marks.get(key, mark), mark, key=rank)
        if accepted:
            ledger.marks[key]["accepted"] = True
    for key in in_use:
        # It arrived on one side as a proposal, and the other has had grounds to use it.
        if ledger.state(key) == PROPOSED and ledger.marks[key].get("revision") == 1:
            ledger.mark(key, LIVE)


def _merge_items(ledger: Ledger, other: Ledger, base: Ledger) -> None:
    for key, theirs in other.items.items():
        ours = ledger.items.get(key)
        if ours is None:
            ledger.put(theirs)
        elif ours != theirs and ledger.state(key) != FORGOTTEN:
            for item in _reconcile(ours, theirs, base.items.get(key)):
                if read_item(item).key == key or read_item(item).key not in ledger.items:
                    ledger.put(item)
    placed = set(ledger.order)
    ledger.order += [key for key in other.order if key not in placed]


def _reconcile(ours: Item, theirs: Item, base: Item | None) -> list[Item]:
    """Two copies of one lesson as one item, or as two if each side reworded it in its own way."""
    if base in (ours, theirs):
        return [theirs if base == ours else ours]
    loser, winner = sorted((ours, theirs), key=_recency)
    old, new = read_item(loser), read_item(winner)
    # An id only ever moves up, when another lesson had it first.
    memory_id = max(old.memory_id, new.memory_id, key=lambda name: (len(name), name))
    tags = {**tags_of(ours), **tags_of(loser), **tags_of(winner)}
    united = {**ours, **loser, **winner, "memory_id": memory_id, "tags": tags}
    united = with_support_of(united, loser)
    if OBSTACLE in tags:
        return [united]
    if text_digest(old.title, old.content) == text_digest(new.title, new.content):
        return [with_triggers_of(united, loser)]
    superseded = {old.key, new.wording_digest(), *former_wordings(winner)}
    superseded |= {read_item(base).wording_digest()} if base else set()
    if old.wording_digest() in superseded:
        return [united]
    own_key = digest(old.key, old.wording_digest())
    return [united, with_tags(loser, **{KEY: own_key, FORMER: None, "sources": None})]


def _recency(item: Item) -> tuple[object, ...]:
    lesson = read_item(item)
    edited = lesson.wording_digest() != lesson.key
    # The rest only breaks ties, the same way from either side.
    texts = lesson.title, lesson.description, lesson.content
    return len(former_wordings(item)), edited, texts, lesson.sources, _banked_at(item)


def _banked_at(item: Item) -> str:
    return as_text(item.get("extraction_timestamp"))


def _free_ids(ledger: Ledger) -> list[tuple[str, str]]:
    """Of the lessons that share an id the oldest keeps it, unless a lesson that is gone had it."""
    gone = {key: as_text(mark.get("memory_id")) for key, mark in ledger.marks.items()}
    kept = [each for key, each in ledger.lessons.items() if ledger.state(key) not in (FORGOTTEN, UNDONE)]
    for lesson in kept:
        gone.pop(lesson.key, None)
    taken = set(gone.values())
    ids, renamed = FreshIds(chain(taken, (lesson.memory_id for lesson in kept))), []
    for lesson in sorted(kept, key=lambda each: (_banked_at(ledger.items[each.key]), each.key)):
        if lesson.memory_id in taken:
            fresh = ids.take(lesson.sources[0].task_id)
            ledger.put({**ledger.items[lesson.key], "memory_id": fresh})
            renamed.append((lesson.memory_id, fresh))
        if lesson.key in ledger.marks:
            ledger.marks[lesson.key]["memory_id"] = ledger.lessons[lesson.key].memory_id
        taken.add(lesson.memory_id)
    return renamed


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

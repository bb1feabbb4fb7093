"""Unites two pools' lessons, marks and votes, whichever side is which."""

from collections import defaultdict
from itertools import chain
from typing import Any

from rbank.curate.reconcile import banked_at, reconcile
from rbank.pool.curation import FORGOTTEN, LIVE, MERGED, PROPOSED, SET_ASIDE, UNDONE
from rbank.pool.edits import is_edited
from rbank.pool.items import FreshIds, Item, StoredLesson, as_text, former_wordings, read_item, tags_of
from rbank.pool.ledger import Ledger
from rbank.pool.wordings import scope_of, text_digest


def merge_lessons(ledger: Ledger, other: Ledger, base: dict[str, Item]) -> list[tuple[str, str]]:
    """`base` has the items that both began with, by key.

    Returns the lessons that gave up an id which another had taken first, as (old, new).
    """
    superseded = base | _unreviewed(ledger, other) | _unreviewed(other, ledger)
    # Each side may have forgotten one lesson in a wording of its own, and only one mark will stay.
    marks = sorted((*ledger.marks.items(), *other.marks.items()), key=lambda each: each[0])
    _merge_marks(ledger, other)
    for key, item in other.items.items():
        _take(ledger, item, superseded.get(key))
    ledger.order += other.order
    _ban_copies(ledger, marks)
    renamed = _free_ids(ledger)
    votes = chain(*(side.pool.curation.get("feedback") or () for side in (ledger, other)))
    ledger.set_part("feedback", list({as_text(vote.get("id")) or str(vote): vote for vote in votes}.values()))
    ledger.save()
    return renamed


def _unreviewed(side: Ledger, reviewer: Ledger) -> dict[str, Item]:
    """Obstacles' lessons whose wording must not replace the one that was accepted on the other side."""
    return {
        key: item
        for key, item in side.items.items()
        if reviewer.is_accepted(key) and not side.is_accepted(key) and side.is_obstacle(key)
        if not is_edited(tags_of(item))
    }


def _merge_marks(ledger: Ledger, other: Ledger) -> None:
    in_use = {lesson.key for side in (ledger, other) for lesson in side.live()}
    for key, theirs in other.marks.items():
        ours = ledger.marks.get(key, theirs)
        mark = dict(max(ours, theirs, key=_rank))
        if any(each.get("accepted") and each.get("bans") == mark.get("bans") for each in (ours, theirs)):
            mark["accepted"] = True
        if ours.get("state") == theirs.get("state") == FORGOTTEN and "contents" in mark:
            mark["contents"] = sorted({*ours.get("contents", ()), *theirs.get("contents", ())})
        ledger.marks[key] = mark
    for key in in_use:
        # It arrived on one side as a proposal, and the other has had grounds to use it.
        if ledger.state(key) == PROPOSED and ledger.marks[key].get("revision") == 1:
            ledger.mark(key, LIVE)


def _rank(mark: dict[str, Any]) -> tuple[int, int, str, str]:
    """Bans count first, so that no amount of consolidating elsewhere outranks one. Text breaks a tie."""
    decided = sorted(each for each in mark.items() if each[0] not in ("accepted", "contents", "memory_id"))
    return mark.get("bans", 0), mark.get("revision", 0), str(decided), mark.get("memory_id", "")


def _take(ledger: Ledger, theirs: Item, base: Item | None = None) -> None:
    key = read_item(theirs).key
    if key not in ledger.items or ledger.state(key) == FORGOTTEN:
        ledger.put(ledger.items.get(key, theirs))
        return
    item, fork = reconcile(ledger.items[key], theirs, base)
    kept = ledger.put(item)
    if fork:
        rival = read_item(fork)
        is_new = rival.key not in ledger.items and rival.key not in ledger.marks
        _take(ledger, fork)
        if is_new:
            _mark_fork(ledger, rival, kept)


def _mark_fork(ledger: Ledger, rival: StoredLesson, kept: StoredLesson) -> None:
    state = ledger.state(kept.key)
    if text_digest(rival.title, rival.content) == text_digest(kept.title, kept.content):
        # Both sides came to one text by different edits.
        ledger.mark(rival.key, MERGED, into=kept.key)
    elif state in SET_ASIDE:
        newer = ledger.marks[kept.key].get("by")
        ledger.mark(rival.key, state, **({"by": newer} if newer else {}))


def _ban_copies(ledger: Ledger, marks: list[tuple[str, dict[str, Any]]]) -> None:
    """A forgotten text may stand under another key: in the same task or project, or as a fork."""
    bans: dict[str, dict[str, str]] = defaultdict(dict)
    for key, mark in marks:
        if mark.get("state") == ledger.state(key) == FORGOTTEN and "text_digest" in mark:
            for place in (mark.get("scope", ""), key):
                bans[place][mark["text_digest"]] = mark.get("into", key)
    if not bans:
        return
    for key, lesson in ledger.lessons.items():
        if ledger.state(key) == FORGOTTEN or ledger.is_obstacle(key):
            continue
        for place in (scope_of(lesson), *former_wordings(ledger.items[key])[:1]):
            if place in bans and (ban := bans[place].get(text_digest(lesson.title, lesson.content))):
                ledger.mark(key, FORGOTTEN, into=ban)
                break


def _free_ids(ledger: Ledger) -> list[tuple[str, str]]:
    """Of the lessons that share an id the oldest keeps it, unless a lesson that is gone had it."""

    def age(lesson: StoredLesson) -> tuple[str, bool, str]:
        item = ledger.items[lesson.key]
        is_fork = former_wordings(item)[:1] not in ([], [lesson.key])
        return banked_at(item), is_fork, lesson.key

    kept = {key: each for key, each in ledger.lessons.items() if ledger.state(key) not in (FORGOTTEN, UNDONE)}
    taken = {as_text(mark.get("memory_id")) for key, mark in ledger.marks.items() if key not in kept}
    ids = FreshIds(chain(taken, (lesson.memory_id for lesson in kept.values())))
    renamed = []
    for lesson in sorted(kept.values(), key=age):
        if lesson.memory_id in taken:
            fresh = ids.take(lesson.sources[0].task_id)
            ledger.put({**ledger.items[lesson.key], "memory_id": fresh})
            renamed.append((lesson.memory_id, fresh))
        if lesson.key in ledger.marks:
            ledger.marks[lesson.key]["memory_id"] = ledger.lessons[lesson.key].memory_id
        taken.add(lesson.memory_id)
    return renamed

"""Finds the lesson that a pool holds for a repeated mistake."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.curation import (
    BLOCKED,
    FORGOTTEN,
    LIVE,
    OUTDATED,
    count_votes,
    current_key,
    items_outside,
    marks_of,
)
from rbank.pool.document import Pool
from rbank.pool.items import ON_ERROR, StoredLesson, as_text, read_item, tags_of
from rbank.reflect.error_groups import failure_of
from rbank.text.memory_tag import short_id
from rbank.text.times import parse_time


class HeldLesson(NamedTuple):
    key: str
    memory_id: str
    content: str
    state: str
    # It came from the runs. Any other was written for its error by a person, and dates from `since`.
    is_learned: bool
    since: datetime | None = None


class Lessons:
    """Of a lesson in several pools, the copy that the latest run bore out decides."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self._pools = pools

    def for_mistake(self, key: str, error: str, projects: Collection[str]) -> HeldLesson | None:
        """The obstacle's own lesson, which has this key, unless only another for its error is in use."""
        own = self._derived(key) if key else None
        if own and own.state == LIVE:
            return own
        failure = failure_of(error)
        # A vague error is also that of other commands, for which the lesson may be meant.
        if failure.is_vague:
            return own
        for pool, lesson in self._by_signature.get(failure.signature, ()):
            if lesson.key != key and (not lesson.project or lesson.project in projects):
                return _held(pool, lesson)
        return own

    def is_named(self, lesson: HeldLesson, memory_id: str, key: str | None) -> bool:
        """Whether a run that recorded this id, and perhaps its key, means this lesson or one it outdated."""
        lessons = [lesson, *self._outdated_by.get(lesson.key, ())]
        if key is None:
            return any(memory_id in (each.memory_id, short_id(each.key)) for each in lessons)
        keys = {current_key(pool.curation, key) for pool in self._pools}
        return any(each.key in keys for each in lessons)

    def _derived(self, key: str) -> HeldLesson | None:
        copies = []
        for pool, lessons in zip(self._pools, self._by_key, strict=True):
            current = current_key(pool.curation, key)
            mark = marks_of(pool.curation).get(current, {})
            if mark.get("state") == FORGOTTEN:
                return HeldLesson(current, as_text(mark.get("memory_id")), "", FORGOTTEN, is_learned=True)
            if current in lessons:
                copies.append((lessons[current].learned_at, _held(pool, lessons[current])))
        copies.sort(key=lambda copy: (copy[0], copy[1].state != LIVE), reverse=True)
        return copies[0][1] if copies else None

    @cached_property
    def _by_key(self) -> list[dict[str, StoredLesson]]:
        """For each pool, its lessons in any state."""
        found = []
        for pool in self._pools:
            lessons = map(read_item, chain(items_outside(pool.curation), pool.each("items")))
            found.append({lesson.key: lesson for lesson in lessons})
        return found

    @cached_property
    def _outdated_by(self) -> dict[str, list[HeldLesson]]:
        """The error lessons that are outdated, by the newer one's key."""
        found: dict[str, list[HeldLesson]] = {}
        for pool, lessons in zip(self._pools, self._by_key, strict=True):
            for key, mark in marks_of(pool.curation).items():
                if mark.get("state") == OUTDATED and key in lessons and lessons[key].on_error:
                    older = _held(pool, lessons[key])
                    found.setdefault(as_text(mark.get("by")), []).append(older)
        return found

    @cached_property
    def _by_signature(self) -> dict[str, list[tuple[Pool, StoredLesson]]]:
        """The lessons in use that wait for an error, the newest of each pool first."""
        found: dict[str, list[tuple[Pool, StoredLesson]]] = {}
        for pool in self._pools:
            waiting = [read_item(item) for item in pool.each("items") if tags_of(item).get(ON_ERROR)]
            for lesson in reversed(waiting):
                for trigger in lesson.on_error:
                    found.setdefault(failure_of(trigger.error).signature, []).append((pool, lesson))
        return found


def _held(pool: Pool, lesson: StoredLesson) -> HeldLesson:
    state = as_text(marks_of(pool.curation).get(lesson.key, {}).get("state")) or LIVE
    votes = count_votes(pool.curation).get(lesson.key)
    if state == LIVE and votes and votes.blocked:
        state = BLOCKED
    try:
        since = parse_time(lesson.banked_at)
    except RbankError:
        since = None
    is_learned = lesson.found in ("offline", "noted", "model")
    return HeldLesson(lesson.key, lesson.memory_id, lesson.content, state, is_learned, since)

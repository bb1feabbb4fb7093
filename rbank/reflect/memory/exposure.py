"""Which runs had which lesson, following each through renames and merges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbank.pool.curation import (
    BLOCKED,
    FORGOTTEN,
    LIVE,
    SET_ASIDE,
    UNDONE,
    count_votes,
    current_key,
    marks_of,
)
from rbank.pool.document import Pool
from rbank.pool.edits import former_contents
from rbank.pool.items import as_text, read_item
from rbank.pool.wordings import content_digest
from rbank.reflect.runs import RunColumns, encode, rows_by_code
from rbank.reflect.stats.distributions import Ints
from rbank.text.memory_tag import keys_by_short_id

UNKNOWN = "unknown"


class Identity(NamedTuple):
    memory_id: str
    key: str
    title: str
    # The tasks that taught it.
    tasks: frozenset[str]
    state: str
    users_rule: bool = False
    # Digests of what it said before a person reworded it.
    former_contents: frozenset[str] = frozenset()


class Exposure(NamedTuple):
    """The runs in which a lesson was given, those in which it was withheld, and which of both leak."""

    lesson: Identity
    used: Ints
    withheld: Ints
    own_task: Ints
    # The runs that measured it in a wording that it no longer has.
    reworded_since: Ints


class _InUse(NamedTuple):
    """Runs name few of a large pool's lessons, so only those are read closely."""

    pool: Pool
    place: int
    state: str

    def identity(self) -> Identity:
        (item,) = self.pool.pick("items", [self.place])
        lesson = read_item(item)
        tasks = frozenset(source.task_id for source in lesson.sources)
        former = frozenset(former_contents(item))
        if former:
            # It may have been changed back.
            former -= {content_digest(lesson.content)}
        title = lesson.title or lesson.content
        return Identity(lesson.memory_id, lesson.key, title, tasks, self.state, lesson.users_rule, former)


class Catalogue:
    """What the pools know of their lessons. The first pool to know one decides."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self.curations = [pool.curation for pool in pools]
        self.by_key: dict[str, Identity | _InUse] = {}
        self.keys: dict[str, str] = {}
        for pool in reversed(pools):
            for key, mark in marks_of(pool.curation).items():
                if memory_id := as_text(mark.get("memory_id")):
                    self.keys[memory_id] = key
                    self.by_key[key] = _by_id(memory_id, key, _state_outside(mark.get("state")))
            self.keys |= {
                old.memory_id: old.key for old in map(read_item, pool.curation.get("originals") or ())
            }
            blocked = {key for key, votes in count_votes(pool.curation).items() if votes.blocked}
            for place, lesson in enumerate(map(read_item, pool.each("items"))):
                self.keys[lesson.memory_id] = lesson.key
                self.by_key[lesson.key] = _InUse(pool, place, BLOCKED if lesson.key in blocked else LIVE)
        self.keys = keys_by_short_id(self.by_key) | self.keys

    def identify(self, memory_id: str, key: str | None) -> Identity:
        if not key and memory_id not in self.keys:
            return _by_id(memory_id, "", UNKNOWN)
        key = key or self.keys[memory_id]
        for curation in self.curations:
            key = current_key(curation, key)
        if known := self.by_key.get(key):
            return known.identity() if isinstance(known, _InUse) else known
        if self.keys.setdefault(memory_id, key) == key:
            return _by_id(memory_id, key, UNKNOWN)
        # The id means another lesson here, which must not be blamed for this one.
        return _by_id(memory_id, key, UNKNOWN)._replace(memory_id=f"{memory_id}@{key}")


def exposures(runs: RunColumns, pools: Sequence[Pool]) -> list[Exposure]:
    sides = (
        [run.lessons_used or () for run in runs.episodes],
        [run.lessons_withheld or () for run in runs.episodes],
    )
    if not any(map(any, sides)):
        return []
    keys = [run.lesson_keys for run in runs.episodes]
    mentions, labels = encode(
        (memory_id, known.get(memory_id) if known else None)
        for side in sides
        for ids, known in zip(side, keys, strict=True)
        for memory_id in ids
    )
    catalogue = Catalogue(pools)
    # Ids that come with a key go first, so that the same id without one joins them.
    found = {label: catalogue.identify(*label) for label in sorted(labels, key=lambda label: not label[1])}
    numbers, lessons = encode(found[label] for label in labels)
    given, held = (runs.owners(side) for side in sides)
    used = rows_by_code(numbers[mentions[: len(given)]], given, len(lessons))
    withheld = rows_by_code(numbers[mentions[len(given) :]], held, len(lessons))
    wanted = frozenset().union(*(lesson.tasks for lesson in lessons))
    codes = {task: code for code, task in enumerate(runs.task_ids) if task in wanted}

    def own_task(lesson: Identity, *sides: Ints) -> Ints:
        own, rows = [codes[task] for task in lesson.tasks if task in codes], np.concatenate(sides)
        return np.sort(rows[np.isin(runs.task[rows], own)]) if own else rows[:0]

    found_in = zip(lessons, used, withheld, strict=True)
    return [Exposure(*each, own_task(*each), _reworded_since(runs, *each)) for each in found_in]


def _reworded_since(runs: RunColumns, lesson: Identity, used: Ints, withheld: Ints) -> Ints:
    if not lesson.former_contents:
        return used[:0]
    rows = np.union1d(used, withheld)
    contents = {row: runs.episode(row).lesson_contents or () for row in rows.tolist()}
    return np.array([row for row in contents if lesson.former_contents.intersection(contents[row])], np.int64)


def _state_outside(state: object) -> str:
    """Of a lesson that is not among a pool's items."""
    if state in SET_ASIDE:
        return str(state)
    return FORGOTTEN if state in (FORGOTTEN, UNDONE) else UNKNOWN


def _by_id(memory_id: str, key: str, state: str) -> Identity:
    return Identity(memory_id, key, "", frozenset([memory_id.rpartition("#")[0] or memory_id]), state)

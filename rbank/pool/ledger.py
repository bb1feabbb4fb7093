"""A pool's lessons by key, with their marks.

Curation only ever changes marks. `save` then puts each item where its mark says, so that consolidating,
undoing, forgetting and merging cannot disagree about where a lesson belongs.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any
from urllib.parse import unquote

from rbank.errors import RbankError
from rbank.pool.curation import (
    FORGOTTEN,
    LIVE,
    MERGED,
    OUTDATED,
    PROPOSED,
    SET_ASIDE,
    UNDONE,
    Curation,
    marks_of,
)
from rbank.pool.document import Pool
from rbank.pool.edits import former_contents, was_edited_by_hand, with_history
from rbank.pool.items import (
    CONSOLIDATION,
    KEY,
    OBSTACLE,
    FreshIds,
    Item,
    StoredLesson,
    as_text,
    read_item,
    tags_of,
    task_id_of,
    with_tags,
    written_from,
)
from rbank.pool.wordings import content_digest, scope_of, text_digest, version_1_digest
from rbank.text.plain import digest

# What a mark keeps when its state changes.
LASTING = ("memory_id", "bans", "position", "accepted")


def fresh_ids(items: Iterable[Item], curation: Curation) -> FreshIds:
    """A forgotten or merged lesson's id stays taken: old transcripts still name it."""
    records = chain(items, marks_of(curation).values())
    return FreshIds(as_text(record.get("memory_id")) for record in records)


class Ledger:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.marks: dict[str, dict[str, Any]] = {
            key: dict(mark) for key, mark in marks_of(pool.curation).items()
        }
        self.items: dict[str, Item] = {}
        self.lessons: dict[str, StoredLesson] = {}
        # The keys that stand in `items`, in order.
        self.order = [self._load(item) for item in pool.items]
        for item in pool.curation.get("originals") or ():
            if read_item(item).key not in self.items:
                self._load(item)
        for item in pool.curation.get("set_aside") or ():
            if read_item(item).key not in self.items:
                key = self._load(item)
                # A lesson whose mark was lost must not slip into use.
                if key not in self.marks:
                    self.mark(key, PROPOSED)

    @cached_property
    def ids(self) -> FreshIds:
        return fresh_ids(self.items.values(), {"marks": self.marks})

    def add(self, item: Item, state: str = LIVE, **details: object) -> StoredLesson:
        """Put in a new lesson, under the next id of its task."""
        lesson = self.put({**item, "memory_id": self.ids.take(task_id_of(item))})
        self.order.append(lesson.key)
        if state != LIVE or details or lesson.key in self.marks:
            self.mark(lesson.key, state, **details)
        return lesson

    def put(self, item: Item) -> StoredLesson:
        """Store an item under its key, in place of any that had it."""
        lesson = read_item(item)
        self.items[lesson.key], self.lessons[lesson.key] = item, lesson
        return lesson

    def state(self, key: str) -> str:
        return str(self.marks.get(key, {}).get("state", LIVE))

    def live(self) -> list[StoredLesson]:
        return self.in_state(LIVE)

    def in_state(self, *states: str) -> list[StoredLesson]:
        return [lesson for key, lesson in self.lessons.items() if self.state(key) in states]

    def is_accepted(self, key: str) -> bool:
        """Whether a person has reviewed the lesson and let it in."""
        return self.marks.get(key, {}).get("accepted") is True

    def is_obstacle(self, key: str) -> bool:
        return OBSTACLE in tags_of(self.items.get(key, {}))

    def parent(self, key: str) -> str | None:
        """The lesson that this one was merged into."""
        return self.marks[key].get("into") if self.state(key) == MERGED else None

    def ancestors(self, key: str) -> list[str]:
        """Nearest first. Two branches that merged lessons into each other make this end in `key`."""
        found: list[str] = []
        while (parent := self.parent(found[-1] if found else key)) and parent not in found:
            found.append(parent)
        return found

    def is_model_written(self, key: str) -> bool:
        return CONSOLIDATION in tags_of(self.items.get(key, {}))

    def keys_named(self, name: str) -> list[str]:
        """Of the lessons with this memory id or key, be they live, merged away or forgotten."""
        # A block's opening tag names a lesson as id@key, and the key is what counts.
        for each in dict.fromkeys((name, unquote(name.rpartition("@")[2]))):
            keys = [key for key, lesson in self.lessons.items() if each in (key, lesson.memory_id)]
            keys = keys or [key for key, mark in self.marks.items() if each in (key, mark.get("memory_id"))]
            if keys:
                return keys
        return []

    def find(self, name: str) -> str:
        """The key of the one lesson that has this name."""
        keys = self.keys_named(name)
        if not keys:
            near = [each.memory_id for each in self.lessons.values() if each.memory_id.startswith(name)][:5]
            hint = f"did you mean {' or '.join(near)}?" if near else "`rbank list` shows the ids"
            raise RbankError(f"{self.pool.name}: no lesson has the id {name!r}; {hint}")
        if len(keys) > 1:
            raise RbankError(
                f"{self.pool.name}: several lessons have the id {name!r}; use a key: {', '.join(keys[:5])}"
            )
        return keys[0]

    def find_kept(self, name: str) -> StoredLesson:
        """As `find`, for a lesson whose text is still there."""
        key = self.find(name)
        if key not in self.lessons:
            raise RbankError(f"{self.pool.name}: {name} is no longer in the pool ({self.state(key)})")
        return self.lessons[key]

    def mark(self, key: str, state: str, **details: object) -> None:
        """Give a lesson a state. One that a person has accepted is never proposed again."""
        old = self.marks.get(key, {})
        if state == PROPOSED and self.is_accepted(key):
            return
        kept: dict[str, Any] = {name: old[name] for name in LASTING if name in old}
        if key in self.lessons:
            kept["memory_id"] = self.lessons[key].memory_id
            kept |= self._digests(key, state)
        # Counted apart, so that no amount of consolidating elsewhere outranks a ban.
        if (state == FORGOTTEN) != (old.get("state") == FORGOTTEN):
            kept["bans"] = old.get("bans", 0) + 1
            kept.pop("accepted", None)
        mark = {"state": state, "revision": old.get("revision", 0), **kept, **details}
        # Saying the same again is no change, so that a step may run after every bank.
        if mark != old:
            self.marks[key] = {**mark, "revision": mark["revision"] + 1}

    def save(self) -> None:
        self._settle_marks()
        absorbed = defaultdict(list)
        originals = [key for key in self.items if self.state(key) == MERGED]
        for key in originals:
            absorbed[self.ancestors(key)[-1]].append(self.lessons[key])
        # An original is merged into one lesson, but a model may have spread it over several.
        for key in filter(self.is_model_written, self.items):
            drawn_on = [
                self.lessons[name]
                for name in written_from(self.items[key])
                if self.parent(name) and name in self.items
            ]
            absorbed[key] = list({*absorbed[key], *drawn_on})
        self.order = self._live_order()
        self.pool.items[:] = [self._with_sources(key, absorbed[key]) for key in self.order]
        aside = sorted(lesson.key for lesson in self.in_state(*SET_ASIDE))
        self.set_part("set_aside", [self._with_sources(key, absorbed[key]) for key in aside])
        self.set_part("marks", self.marks)
        self.set_part("originals", [self._with_sources(key, []) for key in sorted(originals)])
        votes = self.pool.curation.get("feedback") or ()
        self.set_part("feedback", [vote for vote in votes if self.state(vote.get("key")) != FORGOTTEN])

    def set_part(self, name: str, value: object) -> None:
        if value or name in self.pool.curation:
            self.pool.curation[name] = value

    def _digests(self, key: str, state: str) -> dict[str, Any]:
        """What a mark keeps of a lesson's text: enough to know it again."""
        if state not in (MERGED, FORGOTTEN):
            return {}
        lesson = self.lessons[key]
        digests: dict[str, Any] = {"text_digest": text_digest(lesson.title, lesson.content)}
        if state == FORGOTTEN:
            digests["scope"] = scope_of(lesson)
            digests["contents"] = sorted({content_digest(lesson.content), *former_contents(self.items[key])})
        return digests

    def _reworded_since_marked(self, key: str) -> bool:
        mark, lesson = self.marks[key], self.lessons[key]
        if "text_digest" in mark:
            return bool(mark["text_digest"] != text_digest(lesson.title, lesson.content))
        return "wording" in mark and mark["wording"] != version_1_digest(lesson)

    def _load(self, item: Item) -> str:
        lesson = read_item(item)
        if was_edited_by_hand(item, lesson):
            item = with_history(item)
        # Other methods' pools repeat texts under one task id, and a person may copy an item, key and all.
        while lesson.key in self.items:
            item = with_tags(item, **{KEY: digest(lesson.key, lesson.memory_id, str(len(self.items)))})
            lesson = read_item(item)
        self.items[lesson.key], self.lessons[lesson.key] = item, lesson
        return lesson.key

    def _settle_marks(self) -> None:
        """Draw the consequences of marks that were made apart, or just now."""
        for key in filter(self.parent, self.items):
            # Reworded on another branch, so no longer a repeat.
            if self._reworded_since_marked(key):
                self.mark(key, LIVE)
        for key in sorted(self.marks):
            if banned := [each for each in self.ancestors(key) if self.state(each) == FORGOTTEN]:
                self.mark(key, FORGOTTEN, into=banned[0])
        # A model's rewrite may hold a forgotten lesson's text. Its other lessons are innocent and come back.
        for key in filter(self.is_model_written, self.items):
            names = [*written_from(self.items[key]), *(name for name, _ in self._stored_sources(key))]
            if self.state(key) != FORGOTTEN and any(self.state(name) == FORGOTTEN for name in names):
                self._undo_rewrite(key)
        for key in sorted(self.marks):
            parent = self.parent(key)
            if self.state(key) == MERGED and (
                not parent or self.state(parent) == UNDONE or key in self.ancestors(key)
            ):
                self.mark(key, LIVE)
        for lesson in self.in_state(PROPOSED):
            if self.is_accepted(lesson.key):
                self.mark(lesson.key, LIVE)
        # Two branches may each have outdated the other's lesson. The newest of such a ring stands.
        for lesson in sorted(self.in_state(OUTDATED), key=lambda each: (each.learned_at, each.key))[::-1]:
            if self._outdates_itself(lesson.key):
                self.mark(lesson.key, LIVE)

    def _undo_rewrite(self, key: str) -> None:
        """Its sources come back, even those that another rewrite holds a part of."""
        self.mark(key, UNDONE)
        run = tags_of(self.items[key])[CONSOLIDATION]
        for name in written_from(self.items[key]):
            if self.state(name) == MERGED and self.marks[name].get("run") == run:
                self.mark(name, LIVE)

    def _outdates_itself(self, key: str) -> bool:
        seen, newer = set(), key
        while self.state(newer) == OUTDATED and newer not in seen:
            seen.add(newer)
            newer = self.marks[newer].get("by", "")
        return newer == key

    def _live_order(self) -> list[str]:
        """A lesson that comes back, or that a model wrote, takes the place noted in its mark."""
        order = [key for key in dict.fromkeys(self.order) if self.state(key) == LIVE]
        placed = set(order)
        rest = [key for key in self.items if key not in placed and self.state(key) == LIVE]
        places = {key: self.marks.get(key, {}).get("position", len(self.items)) for key in rest}
        for key in sorted(rest, key=places.__getitem__):
            order.insert(places[key], key)
        return order

    def _with_sources(self, key: str, absorbed: list[StoredLesson]) -> Item:
        item = self.items[key]
        stored = tags_of(item).get("sources")
        if not absorbed and not isinstance(stored, list):
            return item
        records = [_source_record(self.lessons[key])] if absorbed else []
        for lesson in sorted(absorbed):
            records += [_source_record(lesson), *self._unmarked_sources(lesson.key)]
        records += self._unmarked_sources(key)
        return with_tags(item, sources=records or None)

    def _unmarked_sources(self, key: str) -> list[Any]:
        """Sources whose marks another tool dropped. Absence never deletes."""
        return [
            record for name, record in self._stored_sources(key) if name != key and name not in self.marks
        ]

    def _stored_sources(self, key: str) -> list[tuple[str, Any]]:
        """Each with the key that it names, if it names one."""
        stored = tags_of(self.items[key]).get("sources")
        records = stored if isinstance(stored, list) else []
        return [(as_text(each.get("key")) if isinstance(each, dict) else "", each) for each in records]


def _source_record(lesson: StoredLesson) -> dict[str, str]:
    return {**lesson.sources[0]._asdict(), "memory_id": lesson.memory_id, "key": lesson.key}

"""Fits lessons into the block that goes into a prompt, within a budget."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.inject.holdout import Holdout
from rbank.inject.layout import as_line, as_section, label_size, prompt, shown_id, title_and_content
from rbank.pool.items import StoredLesson
from rbank.text.memory_tag import CLOSE, Marker, opening_tag
from rbank.text.plain import clip, one_line

if TYPE_CHECKING:
    from rbank.context.fields import Context

BUDGET = 6000
SHORTENED = " [shortened]\n"
# A lesson cut to less than this says nothing, so the lead-in goes first.
LEAST_OF_A_LESSON = 60


class Injection(NamedTuple):
    # Ends in a newline, or is empty.
    text: str
    used: list[StoredLesson]
    dropped: list[StoredLesson]
    withheld: list[StoredLesson]
    # What the opening tag says, with every lesson's key.
    marker: Marker
    # Whether the last lesson in `used` had to be cut.
    shortened: bool = False
    # The projects whose standing lessons were left out, because there are several and none was named.
    projects: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        lists = {"used": self.used, "dropped": self.dropped, "withheld": self.withheld}
        ids = {name: [shown_id(lesson.memory_id) for lesson in lessons] for name, lessons in lists.items()}
        lessons = []
        for lesson in self.used:
            title, content = title_and_content(lesson)
            lessons.append({"memory_id": shown_id(lesson.memory_id), "title": title, "content": content})
        return {"text": self.text, **ids, "shortened": self.shortened, "lessons": lessons}


class Entry(NamedTuple):
    lesson: StoredLesson
    # Printed once, above the entries that share it.
    lead_in: str
    text: str
    # The key as the opening tag shows it. Standing lessons are many and come with every task, so have none.
    tag_key: str
    shortened: bool = False

    @property
    def size(self) -> int:
        """With its label in the opening tag, and without its lead-in."""
        return len(self.text) + label_size(self.lesson.memory_id, self.tag_key)


class Block:
    """Add each kind of lesson, best first, and `finish`. Both arms of a holdout choose the same lessons.

    Working memory shares the budget. It gets half if it needs it, and whatever the lessons leave.
    """

    def __init__(
        self,
        budget: int = BUDGET,
        holdout: Holdout | None = None,
        context: "Context | None" = None,
        seen: Collection[str] = (),
        *,
        invite: bool = False,
    ) -> None:
        self.dropped: list[StoredLesson] = []
        self._budget, self._holdout, self._context, self._seen = budget, holdout, context, seen
        self._invitation = f"\n{prompt('invite')}" if invite else ""
        self._entries: list[Entry] = []
        # The names that are taken, and the contents of the standing lessons that the agent will have.
        self._names: set[str] = set()
        self._standing: set[str] = set()
        # How many of the entries, from the first, are the standing part.
        self._standing_part = 0
        # There is room for the longer of the two arms' tags.
        chance, field = (holdout.chance, " withheld") if holdout else (None, " used")
        self._frame_size = len(_frame(Marker({}, {}, chance), field))
        self._room = budget - self._frame_size - len(_memory(context, budget // 2))
        # In a small budget, lessons matter more than the invitation.
        if len(self._invitation) > self._room // 2:
            self._invitation = ""
        self._room -= len(self._invitation)

    def add_standing(
        self,
        lessons: Sequence[StoredLesson],
        as_written: Sequence[StoredLesson],
        limit: int,
        *,
        show_keys: bool,
    ) -> None:
        """Whole lessons, which take at most `limit` characters with the tags."""
        lessons = self._distinct(lessons, _content)
        if not lessons:
            return
        self._make_room_for_rules(lessons)
        room = min(self._room, limit - self._frame_size)
        entries = self._fit_standing(lessons, room, show_keys)
        if len(entries) < len(lessons):
            entries = self._fit_standing(lessons, room - len(_overflow(len(lessons))), show_keys)
        rules = [entry for entry in entries if entry.lesson.users_rule]
        if len(rules) == sum(lesson.users_rule for lesson in lessons):
            # One rule may build on the one before, so they keep their order if they can.
            places = {lesson.key: at for at, lesson in enumerate(as_written)}
            entries[: len(rules)] = sorted(rules, key=lambda entry: places[entry.lesson.key])
        self._standing = {_content(entry.lesson) for entry in entries}
        # Those that the agent has are fitted too, or each prompt would bring the next lot that had no room.
        unseen = [entry for entry in entries if entry.lesson.key not in self._seen]
        self._take(unseen)
        self._standing_part = len(unseen)
        self._drop([lesson for lesson in lessons if _content(lesson) not in self._standing])
        if unseen and self.dropped:
            self._room -= len(_overflow(len(self.dropped)))

    def add_task_lessons(self, lessons: Iterable[StoredLesson]) -> None:
        fresh = [lesson for lesson in lessons if _content(lesson) not in self._standing]
        if wanted := self._unseen(fresh, _wording):
            lead_in = ("\n" if self._entries else "") + prompt("inject")
            self._add(wanted, lead_in, as_section, _of_one_task)

    def add_error_lessons(self, lessons: Iterable[StoredLesson]) -> None:
        if wanted := self._unseen(list(lessons), _content):
            self._add(wanted, prompt("inject_error"), as_line, lambda one, other: True)

    def finish(self) -> Injection:
        given = [entry for entry in self._entries if not self._withholds(entry)]
        held = [entry for entry in self._entries if self._withholds(entry)]
        chosen = {(entry.lesson.key, entry.lesson.content) for entry in self._entries}
        dropped = [lesson for lesson in self.dropped if (lesson.key, lesson.content) not in chosen]
        marker = self._marker(given, held, lambda entry: entry.tag_key)
        standing = [entry for entry in self._entries[: self._standing_part] if not self._withholds(entry)]
        body = _body(standing)
        if standing and (overflow := sum(lesson.always for lesson in dropped)):
            body += _overflow(overflow)
        body += _body(given[len(standing) :])
        body += _memory(self._context, self._budget - len(_frame(marker, body + self._invitation)))
        body += self._invitation if body else self._invitation.lstrip()
        return Injection(
            text=_frame(marker, body) if self._entries or body else "",
            used=[entry.lesson for entry in given],
            dropped=dropped,
            withheld=[entry.lesson for entry in held],
            marker=self._marker(given, held, lambda entry: entry.lesson.key),
            shortened=any(entry.shortened for entry in given),
        )

    def _withholds(self, entry: Entry) -> bool:
        return self._holdout is not None and self._holdout.withhold and not entry.lesson.users_rule

    def _fit_standing(self, lessons: list[StoredLesson], room: int, show_keys: bool) -> list[Entry]:
        entries: list[Entry] = []
        for lesson in lessons:
            # This spares a long list the cost of redaction.
            if len(lesson.content) + len(lesson.memory_id) >= room:
                continue
            lead_in = self._rules_lead_in if lesson.users_rule else self._findings_lead_in
            # Where an id is not enough to tell two lessons apart, the key is.
            tag_key = lesson.key if "~" in lesson.memory_id or not lesson.memory_id else ""
            entry = Entry(lesson, lead_in, as_line(lesson, show_key=show_keys), tag_key)
            size = entry.size + (0 if entries and entries[-1].lead_in == lead_in else len(lead_in))
            if size <= room:
                entries.append(entry)
                room -= size
        return entries

    def _add(
        self,
        lessons: list[StoredLesson],
        lead_in: str,
        show: Callable[[StoredLesson], str],
        are_peers: Callable[[StoredLesson, StoredLesson], bool],
    ) -> None:
        """Whole lessons. If the best is too long, its peers come first and it is cut to what they leave."""
        self._make_room_for_rules(lessons)
        best = Entry(lessons[0], lead_in, show(lessons[0]), lessons[0].key)
        least = best.size - len(best.text) + min(len(best.text), LEAST_OF_A_LESSON + len(SHORTENED) - 1)
        if self._room - len(lead_in) < least:
            best = best._replace(lead_in="")
        room = self._room - len(best.lead_in)
        # A standing lesson is given whole or not at all.
        too_long = best.size > room and not best.lesson.always
        entries = []
        for lesson in lessons:
            if len(lesson.content) >= room and lesson is not best.lesson:
                continue
            if too_long and not are_peers(best.lesson, lesson):
                continue
            entry = Entry(lesson, best.lead_in, show(lesson), lesson.key)
            if entry.size <= room:
                entries.append(entry)
                room -= entry.size
        # A stump is worth giving only if the block would otherwise have no lesson.
        has_room = room >= least or not (entries or self._entries)
        if too_long and has_room:
            entries += _shortened(best, room)
        self._take(entries)
        taken = {entry.lesson for entry in entries}
        self._drop([lesson for lesson in lessons if lesson not in taken])

    def _make_room_for_rules(self, lessons: list[StoredLesson]) -> None:
        """Under a holdout, a user's rule adds two fields to the opening tag."""
        if self._holdout and any(lesson.users_rule for lesson in lessons):
            size = len(f" used rules={len(lessons) + len(self._entries)}")
            self._frame_size += size
            self._room -= size

    def _take(self, entries: list[Entry]) -> None:
        self._entries += entries
        self._names.update(entry.lesson.memory_id for entry in entries)
        lead_ins = {entry.lead_in for entry in entries}
        self._room -= sum(entry.size for entry in entries) + sum(map(len, lead_ins))

    def _drop(self, lessons: list[StoredLesson]) -> None:
        self.dropped = list(dict.fromkeys(self.dropped + lessons))

    def _unseen(
        self, lessons: list[StoredLesson], text_of: Callable[[StoredLesson], str]
    ) -> list[StoredLesson]:
        seen = {text_of(lesson) for lesson in lessons if lesson.key in self._seen}
        return self._distinct([lesson for lesson in lessons if text_of(lesson) not in seen], text_of)

    def _distinct(
        self, lessons: Iterable[StoredLesson], text_of: Callable[[StoredLesson], str]
    ) -> list[StoredLesson]:
        """Each text once, though several tasks or pools have it, and each under a name of its own."""
        kept: dict[str, StoredLesson] = {}
        names = set(self._names)
        for lesson in lessons:
            if (text := text_of(lesson)) in kept:
                continue
            # Two pools may use one id for different lessons.
            if lesson.memory_id in names:
                lesson = lesson._replace(memory_id=f"{lesson.memory_id}~{lesson.key}")
            names.add(lesson.memory_id)
            kept[text] = lesson
        return list(kept.values())

    def _marker(self, given: list[Entry], held: list[Entry], key_of: Callable[[Entry], str]) -> Marker:
        used = {shown_id(entry.lesson.memory_id): key_of(entry) for entry in given}
        withheld = {shown_id(entry.lesson.memory_id): key_of(entry) for entry in held}
        if not self._holdout or not self._entries:
            return Marker(used, withheld)
        return Marker(used, withheld, self._holdout.chance, sum(entry.lesson.users_rule for entry in given))

    @cached_property
    def _rules_lead_in(self) -> str:
        return prompt("inject_rules")

    @cached_property
    def _findings_lead_in(self) -> str:
        return prompt("inject_findings")


def build_block(
    lessons: Iterable[StoredLesson],
    budget: int = BUDGET,
    *,
    skip: Collection[str] = (),
    holdout: Holdout | None = None,
    context: "Context | None" = None,
) -> Injection:
    """The block for exactly these lessons, best first, laid out as a task's."""
    block = Block(budget, holdout, context, skip)
    block.add_task_lessons(lessons)
    return block.finish()


def _body(entries: list[Entry]) -> str:
    parts, lead_in = [], ""
    for entry in entries:
        if entry.lead_in != lead_in:
            lead_in = entry.lead_in
            parts.append(lead_in)
        parts.append(entry.text)
    return "".join(parts)


def _overflow(count: int) -> str:
    return f"({count:,} more did not fit.)\n"


def _shortened(entry: Entry, room: int) -> list[Entry]:
    excess = entry.size + len(SHORTENED) - room
    cut = clip(entry.text, len(entry.text) - excess)
    return [entry._replace(text=cut + SHORTENED, shortened=True)] if cut.strip("\n#- …") else []


def _of_one_task(one: StoredLesson, other: StoredLesson) -> bool:
    return [source.task_id for source in one.sources[:1]] == [source.task_id for source in other.sources[:1]]


def _content(lesson: StoredLesson) -> str:
    return one_line(lesson.content)


def _wording(lesson: StoredLesson) -> str:
    return one_line(f"{lesson.title}\0{lesson.content}")


def _frame(marker: Marker, body: str) -> str:
    return f"{opening_tag(marker)}\n{body}{CLOSE}\n"


def _memory(context: "Context | None", room: int) -> str:
    if context is None or room < 2:
        return ""
    from rbank.context.render import render_context

    text = render_context(context, room - 1)
    return text and f"\n{text}"

"""Puts lessons together as the block that goes into a prompt: each text once, within a budget."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.inject.fit import Entry, fit_error_lessons, fit_standing, fit_task_lessons
from rbank.inject.holdout import Holdout
from rbank.inject.layout import prompt, shown_id, title_and_content
from rbank.inject.repeats import is_retold, without_rewordings
from rbank.pool.items import StoredLesson
from rbank.text.memory_tag import CLOSE, TAG, Marker, keys_tag, opening_tag
from rbank.text.plain import defuse, one_line
from rbank.text.redact import redacted

if TYPE_CHECKING:
    from rbank.context.fields import Context

BUDGET = 6000
FILE_TITLE = "## Lessons learned"


class Injection(NamedTuple):
    # Ends in a newline, or is empty.
    text: str
    used: list[StoredLesson]
    dropped: list[StoredLesson]
    withheld: list[StoredLesson]
    # Whether the last lesson in `used` had to be cut.
    shortened: bool = False
    # The projects whose standing lessons were left out, because there are several and none was named.
    projects: tuple[str, ...] = ()
    # What the opening tag says, with every lesson's key.
    marker: Marker = Marker({}, {})
    # Whether the file that it was kept in is different now.
    file_changed: bool = False

    def redacted(self, *, name_dropped_only: bool) -> "Injection":
        """Its text was redacted before it was fitted. A whole bank drops too many lessons to redact each."""
        shown = _named if name_dropped_only else redacted
        dropped = [shown(lesson) for lesson in self.dropped]
        used, withheld, projects = redacted((self.used, self.withheld, self.projects))
        return self._replace(used=used, dropped=dropped, withheld=withheld, projects=projects)

    def to_json(self) -> dict[str, Any]:
        lists = {"used": self.used, "dropped": self.dropped, "withheld": self.withheld}
        ids = {name: [shown_id(lesson.memory_id) for lesson in lessons] for name, lessons in lists.items()}
        lessons = []
        for lesson in self.used:
            title, content = (defuse(text, TAG) for text in title_and_content(lesson))
            lessons.append({"memory_id": shown_id(lesson.memory_id), "title": title, "content": content})
        return {"text": self.text, **ids, "shortened": self.shortened, "lessons": lessons}


class Block:
    """Add each kind of lesson, best first, and `finish`. A holdout withholds some, and chooses no others.

    Working memory shares the budget. It gets half if it needs it, and whatever the lessons leave.
    A block `in_file` is for people too: it has a title, a steady order and a short tag at its end.
    """

    def __init__(
        self,
        budget: int = BUDGET,
        holdout: Holdout | None = None,
        context: "Context | None" = None,
        seen: Collection[str] = (),
        *,
        invite: bool = False,
        in_file: bool = False,
    ) -> None:
        # Only the full tag can say what was withheld.
        self._in_file = in_file and holdout is None
        self._is_playbook = False
        self.dropped: list[StoredLesson] = []
        self._budget, self._holdout, self._context, self._seen = budget, holdout, context, seen
        self._invitation = f"\n{prompt('invite')}" if invite else ""
        self._entries: list[Entry] = []
        # The standing lessons that the agent will have, by their contents.
        self._standing: dict[str, StoredLesson] = {}
        # How many of the entries, from the first, are the standing part.
        self._standing_part = 0
        # There is room for the tag however the draws fall.
        chance, fields = (holdout.chance, " used withheld") if holdout else (None, " used")
        self._frame_size = len(self._frame(Marker({}, {}, chance), fields))
        self._room = budget - self._frame_size - len(_memory(context, budget // 2))
        # In a small budget, lessons matter more than the invitation.
        if len(self._invitation) > self._room // 2:
            self._invitation = ""
        self._room -= len(self._invitation)

    @property
    def size(self) -> int:
        """The budget that what has been added so far needs."""
        return self._budget - self._room

    def add_standing(
        self,
        lessons: Sequence[StoredLesson],
        as_written: Sequence[StoredLesson],
        limit: int,
        *,
        show_keys: bool,
    ) -> None:
        """They take at most `limit` characters with the tags. `as_written` has them in the pools' order."""
        lessons = self._distinct(lessons, _content)
        if len(lessons) > 1:
            lessons = without_rewordings(lessons, limit)
        if all(lesson.key in self._seen for lesson in lessons):
            self._standing = {_content(lesson): lesson for lesson in lessons}
            return
        self._make_room_for_rules(lessons)
        room = min(self._room, limit - self._frame_size)
        entries = fit_standing(lessons, room, show_keys=show_keys, in_file=self._in_file)
        if len(entries) < len(lessons):
            entries = fit_standing(
                lessons, room - len(_overflow(len(lessons))), show_keys=show_keys, in_file=self._in_file
            )
        # A rule may build on an earlier one, or go against it in other words, so they stand in order of time.
        places = {lesson.key: (lesson.time, at) for at, lesson in enumerate(as_written)}
        rules = [entry for entry in entries if entry.lesson.users_rule]
        entries[: len(rules)] = sorted(rules, key=lambda entry: places[entry.lesson.key])
        if self._in_file:
            entries[len(rules) :] = sorted(entries[len(rules) :], key=_steady_order)
        self._standing = {_content(entry.lesson): entry.lesson for entry in entries}
        # Those that the agent has are fitted too, or each prompt would bring the next lot that had no room.
        unseen = [entry for entry in entries if entry.lesson.key not in self._seen]
        self._take(unseen, [lesson for lesson in lessons if _content(lesson) not in self._standing])
        self._standing_part = len(unseen)
        if unseen and self.dropped:
            self._room -= len(_overflow(len(self.dropped)))

    def add_task_lessons(self, lessons: Iterable[StoredLesson]) -> None:
        fresh = self._beyond_the_standing(lessons)
        if wanted := self._unseen(fresh, _wording):
            self._make_room_for_rules(wanted)
            self._take(fit_task_lessons(wanted, self._room, is_first_part=not self._entries), wanted)

    def add_playbook(self, lessons: Iterable[StoredLesson]) -> None:
        """A whole bank's task lessons, in place of one task's."""
        from rbank.inject.playbook import fit_playbook

        fresh = self._beyond_the_standing(lessons)
        if wanted := self._unseen(fresh, _wording):
            self._is_playbook = True
            self._make_room_for_rules(wanted)
            entries, room_left = fit_playbook(wanted, self._room, in_file=self._in_file)
            self._take(entries, wanted)
            if entries:
                self._room = room_left

    def add_error_lessons(self, lessons: Iterable[StoredLesson]) -> None:
        if wanted := self._unseen(list(lessons), _content):
            self._make_room_for_rules(wanted)
            self._take(fit_error_lessons(wanted, self._room), wanted)

    def finish(self) -> Injection:
        given = [entry for entry in self._entries if not self._withholds(entry)]
        held = [entry for entry in self._entries if self._withholds(entry)]
        marker = self._marker(given, held, lambda entry: entry.tag_key)
        standing = [entry for entry in self._entries[: self._standing_part] if not self._withholds(entry)]
        body = _body(standing)
        if standing and (overflow := sum(lesson.always for lesson in self.dropped)):
            body += _overflow(overflow)
        others = given[len(standing) :]
        body += _body(sorted(others, key=_steady_order) if self._is_playbook else others)
        body += _memory(self._context, self._budget - len(self._frame(marker, body + self._invitation)))
        body += self._invitation if body else self._invitation.lstrip()
        return Injection(
            text=self._frame(marker, body) if self._entries or body else "",
            used=[entry.lesson for entry in given],
            dropped=self.dropped,
            withheld=[entry.lesson for entry in held],
            marker=self._marker(given, held, lambda entry: entry.lesson.key),
            shortened=any(entry.shortened for entry in given),
        )

    def _frame(self, marker: Marker, body: str) -> str:
        if not self._in_file:
            return f"{opening_tag(marker)}\n{body}{CLOSE}\n"
        # Without the blank lines, Markdown would read the text as HTML.
        keys = keys_tag(sorted(entry.lesson.key for entry in self._entries))
        return f"<{TAG}>\n\n{FILE_TITLE}\n{body}\n{keys}{CLOSE}\n"

    def _beyond_the_standing(self, lessons: Iterable[StoredLesson]) -> list[StoredLesson]:
        standing = list(self._standing.values())
        fresh = (lesson for lesson in lessons if _content(lesson) not in self._standing)
        return [lesson for lesson in fresh if not (standing and is_retold(lesson, standing))]

    def _withholds(self, entry: Entry) -> bool:
        return self._holdout is not None and self._holdout.withholds(entry.lesson)

    def _make_room_for_rules(self, lessons: list[StoredLesson]) -> None:
        """Under a holdout, a user's rule adds a field to the opening tag."""
        if self._holdout and any(lesson.users_rule for lesson in lessons):
            size = len(f" rules={len(lessons) + len(self._entries)}")
            self._frame_size += size
            self._room -= size

    def _take(self, entries: list[Entry], wanted: Sequence[StoredLesson]) -> None:
        """Add these entries. The rest of what was wanted is dropped."""
        self._entries += entries
        lead_ins = {entry.lead_in for entry in entries}
        self._room -= sum(entry.size for entry in entries) + sum(map(len, lead_ins))
        # A standing lesson that was dropped may have found room among the task's.
        taken = {(entry.lesson.key, entry.lesson.content) for entry in entries}
        waiting = dict.fromkeys([*self.dropped, *wanted])
        self.dropped = [lesson for lesson in waiting if (lesson.key, lesson.content) not in taken]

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
        names = {entry.lesson.memory_id for entry in self._entries}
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


def _named(lesson: StoredLesson) -> StoredLesson:
    return StoredLesson(lesson.key, shown_id(lesson.memory_id), "", "", "", (), always=lesson.always)


def _body(entries: list[Entry]) -> str:
    parts, lead_in, heading = [], "", ""
    for entry in entries:
        if entry.lead_in != lead_in:
            parts.append(entry.lead_in)
        if entry.heading != heading:
            parts.append(entry.heading)
        lead_in, heading = entry.lead_in, entry.heading
        parts.append(entry.text)
    return "".join(parts)


def _steady_order(entry: Entry) -> tuple[str, str]:
    """Not by rank, so that new evidence does not shuffle a file."""
    return entry.heading, entry.lesson.memory_id


def _overflow(count: int) -> str:
    return f"({count:,} more did not fit.)\n"


def _content(lesson: StoredLesson) -> str:
    return one_line(lesson.content)


def _wording(lesson: StoredLesson) -> str:
    return one_line(f"{lesson.title}\0{lesson.content}")


def _memory(context: "Context | None", room: int) -> str:
    if context is None or room < 2:
        return ""
    from rbank.context.render import render_context

    text = render_context(context, room - 1)
    return text and f"\n{text}"

"""What a briefing is written from. All of it is redacted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from rbank.distill.cues import OPEN
from rbank.text.plain import folded, one_line
from rbank.text.prose import opening, shorten

USER, AGENT = "User: ", "Agent: "
MAYBE_DONE = "Earlier, and perhaps done since: "
# The rank from which a line is only worth spare room.
MINOR = 2


class Part(Enum):
    """The parts of a briefing, in order, each with the heading by which it is read back."""

    WHOSE = "Whose run this is"
    FIRST = "First request"
    RULES = "The user's rules, oldest first"
    SUMMARY = "Summary"
    EARLIER = "From an earlier summary"
    HISTORY = "Course of the conversation"
    DECISIONS = "Decisions"
    FACTS = "Key facts"
    VALUES = "Values and identifiers"
    TRIED = "What went wrong"
    LATEST = "Latest request"
    REPORT = "What the agent last said"
    ACTIONS = "Last actions"
    PLAN = "Plan"
    OPEN = "Open threads"
    EDITED = "Files edited"
    NOT_EDITED = "Files whose edit failed"
    READ = "Files read"


FILES = (Part.EDITED, Part.NOT_EDITED, Part.READ)
# These tell how things stand, so a later one takes the place of an earlier.
PRESENT = (Part.REPORT, Part.PLAN)


class Line(NamedTuple):
    text: str
    # Where room is short, a lower rank stays, and within a rank the newer.
    rank: int = 0


@dataclass
class Notes:
    first: str = ""
    # Empty while the first request is the only one.
    latest: str = ""
    lines: dict[Part, list[Line]] = field(default_factory=lambda: {part: [] for part in Part})
    # How many entries earlier briefings had no room for.
    left_out: dict[Part, int] = field(default_factory=dict)

    def texts(self, part: Part) -> list[str]:
        return [line.text for line in self.lines[part]]

    def paths(self) -> list[str]:
        return [path for part in FILES for path in self.texts(part)]


def combine(older: Notes, newer: Notes) -> Notes:
    """The notes on one stretch of a conversation, followed by those on the next."""
    next_request = newer.first if older.first and newer.first != older.first else ""
    asked_since = newer.latest or next_request
    notes = Notes(older.first or newer.first, asked_since or older.latest)
    for part in Part:
        old, new = older.lines[part], newer.lines[part]
        if part in PRESENT:
            notes.lines[part] = new or old
        else:
            notes.lines[part] = once([*old, *new], exact=part in FILES)
        notes.left_out[part] = older.left_out.get(part, 0) + newer.left_out.get(part, 0)
    # What was the latest word is now history.
    between = [user_line(older.latest)] if asked_since and older.latest else []
    if newer.lines[Part.REPORT] and older.lines[Part.REPORT]:
        between.append(Line(AGENT + " ".join(older.texts(Part.REPORT))))
    if newer.latest and next_request:
        between.append(user_line(next_request))
    notes.lines[Part.HISTORY] = [*older.lines[Part.HISTORY], *between, *newer.lines[Part.HISTORY]]
    notes.lines[Part.FIRST] = (older if older.first else newer).lines[Part.FIRST]
    if asked_since:
        notes.lines[Part.LATEST] = newer.lines[Part.LATEST]
    if asked_since or newer.lines[Part.REPORT] or newer.lines[Part.OPEN]:
        still_open = [said_earlier(text) for text in older.texts(Part.OPEN) if OPEN.marks(text)]
        notes.lines[Part.OPEN] = once([*still_open, *newer.lines[Part.OPEN]])
    listed: set[str] = set()
    for part in FILES:
        notes.lines[part] = [line for line in notes.lines[part] if line.text not in listed]
        listed.update(notes.texts(part))
    return notes


def user_line(asked: str, rank: int = 0) -> Line:
    return Line(USER + quoted(asked), rank)


def quoted(asked: str) -> str:
    return f'"{shorten(one_line(opening(asked, 800)), 360, 100)}"'


def short(text: str, limit: int) -> str:
    """The start of a text on one line, redacted."""
    return opening(one_line(opening(text, 4 * limit)), limit)


def said_earlier(open_thread: str) -> Line:
    return Line(MAYBE_DONE + open_thread.removeprefix(MAYBE_DONE), MINOR)


def preferred(lines: Sequence[Line]) -> list[int]:
    """Their places, in the order in which they get room."""
    return sorted(range(len(lines)), key=lambda place: (lines[place].rank, -place))


def once(lines: Iterable[Line], *, exact: bool = False) -> list[Line]:
    """Each line where it last stood."""
    last: dict[str, Line] = {}
    for line in lines:
        key = line.text if exact else folded(line.text)
        last.pop(key, None)
        last[key] = line
    return list(last.values())

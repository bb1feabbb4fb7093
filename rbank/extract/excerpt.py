"""A run as text for a model: made safe, and cut to fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, defuse, one_line, printable
from rbank.text.redact import redact
from rbank.transcripts.calls import arguments_of, cleaned
from rbank.transcripts.formats import any_wording
from rbank.transcripts.message import Message
from rbank.transcripts.requests import Request
from rbank.transcripts.single_calls import command_of, error_line

# Characters a message may keep, times its weight. The first length at which the whole run fits is taken.
LENGTHS = (8000, 4000, 2000, 1000, 500, 250)
# This many messages make the end of a run.
END = 6
TASK_WEIGHT = 24
WEIGHTS = {"system": 8, "user": 3, "assistant": 2, "tool_call": 1, "tool_result": 1}
GAP = "[… steps left out …]"
CUT = " […] "
LABEL = r"(?im)^(?=[^\w\n]{0,8}\[(?:system|user|agent|summary|call|result)\b[^\]\n]{0,120}\])"


class Part(NamedTuple):
    """One message, redacted."""

    position: int
    request: int
    label: str
    text: str
    weight: int
    # Of a failed result: the line that must survive any cut.
    error: str = ""


class Excerpt(NamedTuple):
    # The most needed first. Those that no prompt would have room for are gone already.
    parts: list[Part]
    # How many the run had.
    length: int


class _Turn(NamedTuple):
    request: int
    message: Message
    opens_request: bool = False


def excerpt_of(requests: Sequence[Request], budget: int) -> Excerpt:
    turns = [turn for number, request in enumerate(requests) for turn in _turns(number, request)]
    parts, room = [], budget
    for position in dict.fromkeys(_by_need(turns)):
        part = _part(position, turns[position], numbered=len(requests) > 1)
        parts.append(part._replace(text=_shorten(part.text, budget)))
        room -= len(part.label) + min(len(part.text), LENGTHS[-1])
        if room < 0:
            break
    return Excerpt(parts, len(turns))


def fit(excerpt: Excerpt, room: int) -> str:
    """At most `room` characters. Long messages lose their middles; only then are whole messages left out."""
    if len(excerpt.parts) == excerpt.length:
        for length in (room, *LENGTHS):
            whole = "\n\n".join(_show(part, length * part.weight) for part in sorted(excerpt.parts))
            if len(whole) <= room:
                return whole
    kept, left = {}, room - len(GAP)
    for part in excerpt.parts:
        text = _show(part, min(LENGTHS[-1] * part.weight, room // (4 if part.weight == TASK_WEIGHT else 12)))
        if (cost := len(text) + len(GAP) + 4) <= left:
            kept[part.position] = text
            left -= cost
    marked = (kept.get(at, GAP) for at in range(excerpt.length) if at in kept or at - 1 in kept or at == 0)
    return "\n\n".join(marked)


def without_shared_system(excerpt: Excerpt, first: Excerpt) -> Excerpt:
    """Runs side by side mostly have one system prompt, which need be read only once."""
    shared = {part.text for part in first.parts if part.label == "system"}
    parts = [
        part._replace(text="(as in run 1)") if part.label == "system" and part.text in shared else part
        for part in excerpt.parts
    ]
    return excerpt._replace(parts=parts)


def _turns(number: int, request: Request) -> list[_Turn]:
    """The request stands where it was typed, without what a harness wrapped round it."""
    shown = [m for m in request.messages if not m.hidden and (m.text or m.is_tool)]
    turns = [_Turn(number, message) for message in shown]
    if request.text:
        typed = (at for at, m in enumerate(shown) if m.typed and any_wording().unwrap(m.text) == request.text)
        at = next(typed, None)
        place = slice(0, 0) if at is None else slice(at, at + 1)
        turns[place] = [_Turn(number, Message("user", request.text), opens_request=True)]
    return turns


def _by_need(turns: Sequence[_Turn]) -> Iterator[int]:
    """The task, the end, errors and the user's words by turns, the system prompt, then the rest backwards."""
    backwards = range(len(turns) - 1, -1, -1)
    asked = [at for at, turn in enumerate(turns) if turn.opens_request]
    said = asked + [at for at in backwards if turns[at].message.typed]
    errors = _errors(turns)
    yield from asked[:1]
    yield from backwards[:END]
    yield from (at for pair in zip_longest(errors, said) for at in pair if at is not None)
    yield from (at for at, turn in enumerate(turns) if turn.message.role == "system")
    yield from backwards


def _errors(turns: Sequence[_Turn]) -> list[int]:
    """Each failed result and its call. An error that is new comes before any that repeats."""
    calls, seen = {}, set()
    new: list[int] = []
    repeated: list[int] = []
    for at, (_, message, _) in enumerate(turns):
        if message.role == "tool_call":
            calls[message.call_id] = at
        elif message.failed or message.refused:
            error = re.sub(r"\d+", "", error_line(message.text))
            (repeated if error in seen else new).extend((at, calls.get(message.call_id, at)))
            seen.add(error)
    return new + repeated


def _part(position: int, turn: _Turn, *, numbered: bool) -> Part:
    message = turn.message
    text = message.text
    if message.role == "tool_call":
        text = command_of(message) or arguments_of(message)
    label = _label(message) + (f", request {turn.request + 1}" if numbered and turn.opens_request else "")
    is_task = turn.opens_request and turn.request == 0
    weight = TASK_WEIGHT if is_task else WEIGHTS[message.role] + message.failed + message.refused
    error = error_line(strip_blocks(text)) if message.failed else ""
    return Part(position, turn.request, label, cleaned(text), weight, error)


def _label(message: Message) -> str:
    if not message.is_tool:
        return "summary" if message.summary else message.role.replace("assistant", "agent")
    tool = clip(one_line(re.sub(r"[\[\]<>]", " ", redact(printable(message.tool)))), 60)
    if message.role == "tool_call":
        return f"call {tool}"
    ending = ", failed" if message.failed else ", refused by the user" if message.refused else ""
    return f"result of {tool or 'a tool'}{ending}"


def _show(part: Part, limit: int) -> str:
    text = _shorten(part.text, limit)
    if len(text) < len(part.text) and part.error not in one_line(text):
        text = f"{part.error}\n{text}"
    # The text can neither close the tags round it nor pose as another speaker.
    return f"[{part.label}] " + re.sub(LABEL, r"\\", defuse(text, "rbank"))


def _shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = max(limit - len(CUT), 2) // 2
    return text[:half] + CUT + text[-half:]

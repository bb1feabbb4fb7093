"""A run as text for a model: made safe, and cut to fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rbank.text.plain import clip, defuse, one_line, printable
from rbank.text.redact import redact
from rbank.transcripts.calls import arguments_of, cleaned
from rbank.transcripts.message import Message
from rbank.transcripts.requests import Request
from rbank.transcripts.step import Status, Step
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.user_turns import user_turns
from rbank.transcripts.wording import Wording

# Characters a message may keep, times its weight. The first length at which the whole run fits is taken.
LENGTHS = (8000, 4000, 2000, 1000, 500, 250)
# This many messages make the end of a run.
END = 6
TASK_WEIGHT = 24
WEIGHTS = {"system": 8, "user": 3, "assistant": 2, "tool_call": 1, "tool_result": 1}
GAP = "[… steps left out …]"
CUT = " […] "
LABEL = r"(?im)^(?=[^\w\n]{0,8}\[(?:system|user|agent|summary|call|result)\b[^\]\n]{0,120}\])"


class ExcerptPart(NamedTuple):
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
    parts: list[ExcerptPart]
    # How many the run had.
    length: int


class _Turn(NamedTuple):
    request: int
    message: Message
    # Of a call or a result.
    step: Step | None = None
    # It holds words of the user's, if only as an answer or as the reason for a refusal.
    by_user: bool = False
    opens_request: bool = False

    @property
    def fault(self) -> Step | None:
        """The step, if this is its result and it failed or was refused."""
        step = self.step
        if step and step.result is self.message and step.status in (Status.FAILED, Status.REFUSED):
            return step
        return None


def excerpt_of(transcript: Transcript, requests: Sequence[Request], budget: int) -> Excerpt:
    """`requests` are the transcript's messages, split by what was asked."""
    turns = _turns(transcript, requests)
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
        # The task may take a quarter of the room, and any other message a twelfth.
        share = room // 4 if part.weight == TASK_WEIGHT else room // 12
        text = _show(part, min(LENGTHS[-1] * part.weight, share))
        cost = len(text) + len(GAP) + 4
        if cost <= left:
            kept[part.position] = text
            left -= cost
    texts = []
    for at in range(excerpt.length):
        if at in kept:
            texts.append(kept[at])
        elif at == 0 or at - 1 in kept:
            texts.append(GAP)
    return "\n\n".join(texts)


def without_shared_system(excerpt: Excerpt, first: Excerpt) -> Excerpt:
    """Runs side by side mostly have one system prompt, which need be read only once."""
    shared = {part.text for part in first.parts if part.label == "system"}
    parts = [
        part._replace(text="(as in run 1)") if part.label == "system" and part.text in shared else part
        for part in excerpt.parts
    ]
    return excerpt._replace(parts=parts)


def _turns(transcript: Transcript, requests: Sequence[Request]) -> list[_Turn]:
    # A request holds the messages themselves and not their places, so they are looked up by identity.
    steps = {id(step.call): step for step in transcript.steps}
    steps |= {id(step.result): step for step in transcript.steps if step.result}
    users = {id(transcript.messages[turn.at]) for turn in user_turns(transcript)}
    turns = []
    for number, request in enumerate(requests):
        own = []
        for message in request.messages:
            if not message.hidden and (message.text or message.is_tool):
                by_user = message.typed or id(message) in users
                own.append(_Turn(number, message, steps.get(id(message)), by_user))
        if request.text:
            asked = _Turn(number, Message("user", request.text), by_user=True, opens_request=True)
            _put_request(own, asked, transcript.wording)
        turns += own
    return turns


def _put_request(turns: list[_Turn], request: _Turn, wording: Wording) -> None:
    """The request stands where it was typed, without what a harness wrapped round it."""
    for at, turn in enumerate(turns):
        if turn.message.typed and wording.unwrap(turn.message.text) == request.message.text:
            turns[at] = request
            return
    turns.insert(0, request)


def _by_need(turns: Sequence[_Turn]) -> Iterator[int]:
    """The task, the end, errors and the user's words by turns, the system prompt, then the rest backwards."""
    backwards = range(len(turns) - 1, -1, -1)
    asked = [at for at, turn in enumerate(turns) if turn.opens_request]
    said = asked + [at for at in backwards if turns[at].by_user]
    yield from asked[:1]
    yield from backwards[:END]
    for pair in zip_longest(_errors(turns), said):
        yield from (at for at in pair if at is not None)
    yield from (at for at, turn in enumerate(turns) if turn.message.role == "system")
    yield from backwards


def _errors(turns: Sequence[_Turn]) -> list[int]:
    """Each failed or refused result, and its call. An error that is new comes before any that repeats."""
    calls = {turn.step: at for at, turn in enumerate(turns) if turn.message.role == "tool_call"}
    seen = set()
    new: list[int] = []
    repeated: list[int] = []
    for at, turn in enumerate(turns):
        if step := turn.fault:
            error = step.failure.signature if step.failure else step.status.value
            places = [at, calls.get(step, at)]
            if error in seen:
                repeated += places
            else:
                new += places
            seen.add(error)
    return new + repeated


def _part(position: int, turn: _Turn, *, numbered: bool) -> ExcerptPart:
    message = turn.message
    text = message.text
    if message.role == "tool_call":
        command = turn.step.command if turn.step else None
        text = command.text if command else arguments_of(message)
    label = _label(turn)
    if numbered and turn.opens_request:
        label += f", request {turn.request + 1}"
    if message.inherited:
        label += ", in the run that this one continues"
    weight = TASK_WEIGHT if turn.opens_request and turn.request == 0 else WEIGHTS[message.role]
    error = ""
    if step := turn.fault:
        weight += 1
        error = step.failure.line if step.failure else ""
    return ExcerptPart(position, turn.request, label, cleaned(text), weight, error)


def _label(turn: _Turn) -> str:
    message = turn.message
    if not message.is_tool:
        return "summary" if message.summary else message.role.replace("assistant", "agent")
    tool = clip(one_line(re.sub(r"[\[\]<>]", " ", redact(printable(message.tool)))), 60)
    if message.role == "tool_call":
        return f"call {tool}"
    label = f"result of {tool or 'a tool'}"
    if step := turn.fault:
        label += ", failed" if step.failed else ", refused by the user"
    return label


def _show(part: ExcerptPart, limit: int) -> str:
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

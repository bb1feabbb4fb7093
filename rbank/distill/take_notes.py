"""Reads a conversation without a model, for a briefing or for working memory."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import takewhile

from rbank.context.fields import CAPS
from rbank.context.memory import Update
from rbank.distill import cues, tool_activity
from rbank.distill.cutoff import conversation
from rbank.distill.dialogue import Talk
from rbank.distill.notes import Line, Notes, Part, combine, once, preferred, quoted
from rbank.distill.parse_briefing import find_briefing
from rbank.distill.rules import has_plain_order
from rbank.text.bare_reply import is_bare_reply
from rbank.text.plain import one_line
from rbank.text.prose import opening, plain, sentences, shorten
from rbank.transcripts.message import Message
from rbank.transcripts.transcript import Transcript

LONGEST_REQUEST = 200_000
OBJECTIVE_CHARS = 500
# What the host tells the agent after a summary.
SUMMARY_TRAILER = r"\n(?:If you need specific details from before|Please continue the conversation)"
MOST_FACTS, MOST_FAILURES = 10, 8
MOST_SUMMARY_ORDERS = 6
# Each is combined with all before it, so any past this many are read as ordinary messages.
MOST_BRIEFINGS = 100
# A longer first request is a brief, even if the agent changed nothing at once.
LONGEST_ASIDE = 300


def take_notes(messages: Sequence[Message]) -> Notes:
    """Notes on the messages that `conversation` gives. An earlier briefing among them is read back."""
    stretches: list[Notes] = []
    stretch: list[Message] = []
    asked = False
    for message in messages:
        # Later on, only the user may bring a briefing: its rules are taken to be theirs.
        trusted = message.role == "user" or (message.role == "assistant" and not asked)
        asked = asked or message.typed
        if not trusted or len(stretches) >= 2 * MOST_BRIEFINGS or not (found := find_briefing(message.text)):
            stretch.append(message)
            continue
        stretches += [_study(stretch), found.notes]
        stretch = [Message(message.role, found.rest, message.id)] if found.rest else []
    return reduce(combine, [*stretches, _study(stretch, goes_on=bool(stretches))])


def find_working_memory(transcript: Transcript) -> Update:
    """What `distill --context` folds in. It needs no model and no pool."""
    return working_memory(take_notes(conversation(transcript, transcript.messages)))


def working_memory(notes: Notes) -> Update:
    rules = notes.lines[Part.RULES]
    # Every order is handed over, so that one that the cap pushes out is reported.
    most_rules = max(CAPS["constraints"], sum(not rule.rank for rule in rules))
    add = {
        "constraints": _best(rules, most_rules),
        "key_facts": _best(notes.lines[Part.FACTS], MOST_FACTS),
        "failed_approaches": _best(
            [line for line in notes.lines[Part.TRIED] if not line.text.endswith(tool_activity.WORKED_LATER)],
            MOST_FAILURES,
        ),
    }
    replace: dict[str, str | Sequence[str]] = {}
    if notes.first:
        objective = " ".join([notes.first[: 4 * OBJECTIVE_CHARS], *notes.texts(Part.FIRST)])
        replace["objective"] = shorten(one_line(objective), OBJECTIVE_CHARS)
    if steps := [
        step
        for step in notes.texts(Part.PLAN)
        if step.startswith((tool_activity.DONE_BOX, tool_activity.OPEN_BOX))
    ]:
        replace["current_plan"] = [step[len(tool_activity.OPEN_BOX) :] for step in steps]
        replace["completed_steps"] = [
            step[len(tool_activity.DONE_BOX) :] for step in steps if step.startswith(tool_activity.DONE_BOX)
        ]
    return Update(add, replace)


def _best(lines: Sequence[Line], most: int) -> list[str]:
    return [lines[place].text for place in sorted(preferred(lines)[:most])]


def _study(messages: Sequence[Message], *, goes_on: bool = False) -> Notes:
    talk, attempts, notes = Talk(messages), tool_activity.attempts_in(messages), Notes()
    asked = [place for place, turn in enumerate(talk.turns) if turn.asked]
    requests = (place for place in asked if not is_bare_reply(talk.turns[place].asked))
    first = next(requests, asked[0] if asked and not goes_on else -1)
    if first >= 0:
        notes.first = opening(talk.turns[first].asked, LONGEST_REQUEST)
    unreported = _calls_since_report(messages)
    notes.lines |= tool_activity.files_touched(attempts) | {
        Part.RULES: talk.rules(),
        Part.HISTORY: talk.history(first),
        Part.DECISIONS: talk.marked(cues.DECISION),
        Part.FACTS: talk.marked(cues.FACT),
        Part.VALUES: talk.values(),
        Part.TRIED: [*talk.marked(cues.FAILURE), *tool_activity.failures(attempts)],
        Part.REPORT: talk.report(),
        Part.ACTIONS: tool_activity.last_actions(attempts, unreported),
        Part.PLAN: tool_activity.last_plan(attempts),
        Part.OPEN: talk.open_threads(),
    }
    began = _work_began(talk, messages, first) if notes.lines[Part.EDITED] else first
    if began != first and len(notes.first) <= LONGEST_ASIDE:
        notes.lines[Part.FIRST] = [Line(f"(the edits began after: {quoted(talk.turns[began].asked)})")]
    if asked and asked[-1] != first:
        notes.latest = opening(talk.turns[asked[-1]].asked, LONGEST_REQUEST)
        notes.lines[Part.LATEST] = _behind(talk, asked[-1], first)
    notes.lines[Part.EARLIER] = _outline(talk, messages)
    return notes


def _work_began(talk: Talk, messages: Sequence[Message], first: int) -> int:
    """The turn whose request led to the first edit. It gives the goal if the first was a side question."""
    before = takewhile(lambda message: not tool_activity.edits(message), messages)
    return _last_request(talk, len(Talk(list(before)).turns) - 1, first)


def _last_request(talk: Talk, turn: int, first: int) -> int:
    """This turn, or the last before it that says more than "yes"."""
    places = (place for place in range(turn, first, -1) if not is_bare_reply(talk.turns[place].asked))
    return next(places, first)


def _behind(talk: Talk, latest: int, first: int) -> list[Line]:
    """What "yes" or "go on" stands for: the question that it answers, and the last real request."""
    lines = [Line(question.strip())] if (question := talk.in_reply_to(latest)) else []
    if (place := _last_request(talk, latest, first)) not in (first, latest):
        lines.append(Line(f"(asked before that: {quoted(talk.turns[place].asked)})"))
    return lines


def _calls_since_report(messages: Sequence[Message]) -> int:
    calls = 0
    for message in reversed(messages):
        if message.role == "assistant":
            break
        calls += message.role == "tool_call"
    return calls + 1 if messages and messages[-1].is_tool else calls


def _outline(talk: Talk, messages: Sequence[Message]) -> list[Line]:
    """The host's last summary, which may be all that is left of the session's start."""
    place = next((place for place in reversed(range(len(messages))) if messages[place].summary), None)
    if place is None:
        return []
    summary = messages[place].text
    # Claude Code's thinks aloud first, and says the same again under this word.
    _, word, rest = summary.partition("\nSummary:")
    text = re.split(SUMMARY_TRAILER, rest if word else summary)[0]
    passages = talk.passages(text)
    # It opens with the goal and ends with the next step, which misleads once the work has moved on.
    is_stale = sum(message.role == "tool_call" for message in messages[place:]) >= tool_activity.STALE_AFTER
    ranks = [-1, *(at if is_stale else min(at, len(passages) - 1 - at) for at in range(1, len(passages)))]
    lines = [Line(shorten(each, 2000), rank) for each, rank in zip(passages, ranks, strict=False)]
    # A passage may be cut before it gets to a rule.
    orders = [Line(plain(each.text)) for each in sentences(text) if has_plain_order(each.text)]
    return once([*lines, *orders[:MOST_SUMMARY_ORDERS]])

"""Reads a conversation without a model, for a briefing or for working memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from rbank.distill import cues, tool_activity
from rbank.distill.dialogue import Dialogue
from rbank.distill.host_summary import read_host_summary
from rbank.distill.notes import Line, Notes, Part, combine, once, quoted
from rbank.distill.parse_briefing import find_briefing
from rbank.distill.plan import last_plan
from rbank.text.bare_reply import is_bare_reply
from rbank.text.prose import opening
from rbank.transcripts.message import Message
from rbank.transcripts.transcript import Transcript

LONGEST_REQUEST = 200_000
# Each is combined with all before it, so any past this many are read as ordinary messages.
MOST_BRIEFINGS = 100
# A longer first request is a brief, even if the agent changed nothing at once.
LONGEST_ASIDE = 300
SUBAGENT = "A subagent's. “The user” below is the agent that started it, whose own work is left out."


def take_notes(shown: Transcript) -> Notes:
    """Notes on what `conversation` gives. An earlier briefing in it is read back."""
    stretches: list[Notes] = []
    messages: list[Message] = []
    briefings = 0
    asked = False
    for message in shown.messages:
        # After the first request, only the user may bring a briefing: its rules are taken to be theirs.
        is_trusted = message.role == "user" or (message.role == "assistant" and not asked)
        asked = asked or message.typed
        found = find_briefing(message.text) if is_trusted and briefings < MOST_BRIEFINGS else None
        if found is None:
            messages.append(message)
            continue
        stretches += [_notes_on(replace(shown, messages=messages)), found.notes]
        briefings += 1
        messages = [Message(message.role, found.rest, message.id)] if found.rest else []
    stretches.append(_notes_on(replace(shown, messages=messages), after_briefing=briefings > 0))
    notes = reduce(combine, stretches)
    if shown.is_subagent and shown.messages:
        notes.lines[Part.WHOSE] = [Line(SUBAGENT)]
    return notes


def _notes_on(stretch: Transcript, *, after_briefing: bool = False) -> Notes:
    messages, steps = stretch.messages, stretch.steps
    edits = [step for step in steps if step.edited_paths and step.changed_files]
    dialogue = Dialogue(messages)
    summary = read_host_summary(messages)
    first = _first_request(dialogue, after_briefing=after_briefing)
    notes = Notes()
    notes.lines |= tool_activity.files_touched(steps, stretch.cwd)
    notes.lines |= {
        Part.RULES: once([*summary.rules, *dialogue.rules()]),
        Part.EARLIER: summary.outline,
        Part.HISTORY: dialogue.history(first),
        Part.DECISIONS: dialogue.marked(cues.DECISION),
        Part.FACTS: dialogue.facts(edits),
        Part.VALUES: dialogue.values(),
        Part.TRIED: [*dialogue.marked(cues.FAILURE), *tool_activity.failures(steps)],
        Part.REPORT: dialogue.report(),
        Part.ACTIONS: tool_activity.last_actions(steps, _calls_since_report(messages)),
        Part.PLAN: last_plan(steps),
        Part.OPEN: dialogue.open_threads(),
    }
    _add_requests(notes, dialogue, first, edits[0].at if edits else None)
    return notes


def _first_request(dialogue: Dialogue, *, after_briefing: bool) -> int:
    """The first turn that says more than "yes", or -1. A "yes" will do if nothing comes before it."""
    asked = dialogue.turns_with_requests()
    for place in asked:
        if not is_bare_reply(dialogue.turns[place].asked):
            return place
    return asked[0] if asked and not after_briefing else -1


def _add_requests(notes: Notes, dialogue: Dialogue, first: int, first_edit: int | None) -> None:
    """The first request and the latest, each with the remarks that make sense of it."""
    turns = dialogue.turns
    if first >= 0:
        notes.first = opening(turns[first].asked, LONGEST_REQUEST)
    began = first
    if first_edit is not None and len(notes.first) <= LONGEST_ASIDE:
        # The request that led to the first edit gives the goal, if the first was a side question.
        began = _last_request(dialogue, dialogue.turn_at(first_edit), first)
    if began != first:
        notes.lines[Part.FIRST] = [Line(f"(the edits began after: {quoted(turns[began].asked)})")]

    latest = max(dialogue.turns_with_requests(), default=first)
    if latest == first:
        return
    notes.latest = opening(turns[latest].asked, LONGEST_REQUEST)
    if question := dialogue.in_reply_to(latest):
        notes.lines[Part.LATEST].append(Line(question.strip()))
    behind = _last_request(dialogue, latest, first)
    if behind not in (first, latest):
        notes.lines[Part.LATEST].append(Line(f"(asked before that: {quoted(turns[behind].asked)})"))


def _last_request(dialogue: Dialogue, turn: int, first: int) -> int:
    """This turn, or the last before it that says more than "yes"."""
    for place in range(turn, first, -1):
        if not is_bare_reply(dialogue.turns[place].asked):
            return place
    return first


def _calls_since_report(messages: Sequence[Message]) -> int:
    calls = 0
    for message in reversed(messages):
        if message.role == "assistant":
            break
        if message.role == "tool_call":
            calls += 1
    # A result may come after the agent's last words, though its call came before them.
    return calls + 1 if messages and messages[-1].is_tool else calls

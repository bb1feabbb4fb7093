"""The facts of a run, as the episode that the pool keeps."""

import re
from collections.abc import Iterator, Sequence

from rbank.pool.courses import ENDED, id_of
from rbank.pool.episodes import Episode, ToolError
from rbank.pool.lessons import task_id_for
from rbank.text.memory_tag import TAG, Marker, find_markers
from rbank.text.plain import clip, digest, one_line, printable
from rbank.text.redact import redact, redact_all, redact_request
from rbank.text.times import stamp
from rbank.transcripts.requests import first_request
from rbank.transcripts.step import Step, steps_of
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import opening, run_id

NAME_CHARS = 100
MARK_CHARS = 6


def episode_of(
    transcript: Transcript,
    *,
    outcome: str | None = None,
    task_id: str | None = None,
    task_type: str | None = None,
    agent: str | None = None,
) -> Episode:
    """The run's episode, redacted. The arguments stand over what the file says."""
    request = first_request(transcript)
    sent, received = transcript.input_tokens, transcript.output_tokens
    actions, errors = calls_in(transcript.steps + steps_of(transcript.abandoned, transcript.tools))
    # Plain text does not show what tools were used.
    shows_tools = transcript.format != "text" or bool(actions or errors)
    return {
        **_identity(transcript, outcome, agent),
        "task_id": _task_id(task_id or transcript.task_id, request, transcript),
        "task_type": _name(task_type or transcript.task_type),
        "agent": _name(agent or transcript.agent),
        "outcome": outcome or transcript.outcome,
        "occurred_at": stamp(transcript.started_at) if transcript.started_at else None,
        "duration_seconds": _duration(transcript),
        "tokens_used": None if sent is None else sent + (received or 0),
        "context_chars": len(request) or None,
        "actions": actions if shows_tools else None,
        "errors": errors if shows_tools else None,
        **memory_of(transcript),
    }


def calls_in(steps: Sequence[Step]) -> tuple[list[str], list[ToolError]]:
    """The actions and the errors that an episode lists for these steps."""
    calls = [step for step in steps if step.kind is not ToolKind.REPLY]
    names = {tool: _name(tool) or "" for tool in {step.tool for step in calls}}
    actions = [names[step.tool] for step in calls]
    errors = [ToolError(tool=names[step.tool], message=step.failure.line) for step in calls if step.failure]
    return actions, errors


def memory_of(transcript: Transcript, unseen: Sequence[Marker] = ()) -> Episode:
    """The episode's fields on what the agent was given. `unseen` are blocks that the messages leave out."""
    return _memory([*unseen, *markers_of(transcript)], transcript.lessons_given)


def _identity(transcript: Transcript, outcome: str | None, agent: str | None) -> Episode:
    id = transcript.run_id
    if agent and not transcript.agent:
        # Two agents' runs can read alike, and only the caller can tell them apart.
        id = digest(id, agent, length=16)
    if not transcript.known_by_opening:
        return {"id": id}
    later = transcript.messages[len(opening(transcript.messages)) :]
    # What a host or a hook adds may differ from one reading to the next.
    marks = [run_id(messages=[each])[:MARK_CHARS] for each in later if not each.hidden]
    if outcome not in (None, "unknown"):
        marks.append(ENDED)
    course = " ".join(marks)
    return {"id": id_of(id, course), "course": course}


def _task_id(given: str | None, request: str, transcript: Transcript) -> str:
    if given:
        return redact(printable(given))
    # Runs whose request is lost are not trials of one task.
    if not request:
        return f"run-{transcript.run_id}"
    return task_id_for(redact_request(request), transcript.customer.hide)


def _name(text: str | None) -> str | None:
    return clip(one_line(redact(printable(text))), NAME_CHARS) if text else None


def _duration(transcript: Transcript) -> float | None:
    started, ended = transcript.started_at, transcript.ended_at
    return round((ended - started).total_seconds(), 3) if started and ended and ended > started else None


def markers_of(transcript: Transcript) -> Iterator[Marker]:
    """The blocks that the agent was given: not those that it wrote, or came across in a file."""
    answers = {step.result_at: step for step in transcript.steps if step.result}
    for at, message in enumerate(transcript.messages):
        if TAG not in message.text or message.summary:
            continue
        if message.role == "tool_result":
            given = at in answers and _asks_rbank(answers[at])
        else:
            given = message.role != "assistant" or message.hidden
        if given:
            yield from find_markers(message.text)


def _asks_rbank(step: Step) -> bool:
    """By its command line, or by a tool of its MCP server, which a host may name with no prefix."""
    if step.command:
        return re.search(r"""\brbank(?:\.exe)?["']? +inject\b""", step.command.text) is not None
    return re.search(r"(?i)rbank|inject|recall|lessons", step.tool) is not None


def _memory(markers: list[Marker], given_by_harness: list[str]) -> Episode:
    used = {printable(label): "" for label in given_by_harness}
    for marker in markers:
        used.update(marker.used)
    # A lesson that was shown once was seen, however often it was withheld.
    withheld = {label: key for m in markers for label, key in m.withheld.items() if label not in used}
    # The run is an experiment only if every block in it had the same chance, and no lesson fell both ways.
    drawn = [marker for marker in markers if marker.withheld or len(marker.used) > marker.rules]
    chances = {marker.holdout for marker in drawn}
    fell_both_ways = any(label in used for marker in markers for label in marker.withheld)
    provenance = {
        "lessons_used": list(used),
        "lessons_withheld": list(withheld),
        "lesson_keys": {label: key for label, key in (used | withheld).items() if key} or None,
        "holdout": chances.pop() if len(chances) == 1 and not fell_both_ways else None,
    }
    clean: Episode = redact_all(provenance)
    return clean

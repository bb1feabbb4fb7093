"""A summary of a session so far, and its joining with the lines that come after.

Only an excerpt is read then: the file's opening and its latest lines. The opening gives the run its id and
its folder, and the summary stands for all that lies between.
"""

from bisect import bisect_right
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from rbank.extract.notes import written_notes
from rbank.extract.rules import Statements, statements_of, with_later_rules
from rbank.extract.runs import Run, run_of
from rbank.extract.settings import Settings
from rbank.extract.sources import has_reply
from rbank.learn.job import Job
from rbank.obstacles.earlier import Earlier
from rbank.obstacles.observe import evidence, observe, sum_up
from rbank.pool.episodes import ToolError
from rbank.text.memory_tag import Marker, find_markers
from rbank.text.plain import printable
from rbank.text.redact import redact
from rbank.transcripts.episode import calls_in, markers_of, memory_of
from rbank.transcripts.requests import LOOK_AHEAD, Request, first_request, has_typed_request
from rbank.transcripts.step import steps_of
from rbank.transcripts.transcript import Transcript


class Past(msgspec.Struct):
    """All its text is redacted. Its places count from the start of the excerpt, so most are below zero."""

    # Of all that was read.
    statements: Statements
    rewound: tuple[list[str], list[ToolError]]
    markers: list[Marker] = []
    # The first request with its length, and the agent. They are empty while a later line may change them.
    request: str = ""
    request_chars: int = 0
    agent: str = ""
    # Of what lies before `steps.until`.
    steps: Earlier = msgspec.field(default_factory=Earlier)
    actions: list[str] = []
    errors: list[ToolError] = []
    # The place and text of the latest request, and of each in which an obstacle was first met.
    requests: list[tuple[int, str]] = []
    # What the excerpt lacks of the whole.
    tokens: int = 0
    messages: int = 0


class SoFar(NamedTuple):
    # Its transcript may be an excerpt. Its episode, requests and meetings are those of the whole session.
    run: Run
    past: Past


def from_whole(run: Run) -> SoFar:
    transcript = run.transcript
    rewound = calls_in(steps_of(transcript.abandoned, transcript.tools))
    return SoFar(run, Past(statements_of(transcript), rewound))


def joined(past: Past, old: Transcript, new: Transcript, job: Job, settings: Settings) -> SoFar | None:
    """`old` and `new` are the excerpt as it was and as it is. None if the session must be read whole."""
    old.request = new.request = past.request
    if not _only_goes_on(old, new) or _has_new_note(old, new, job.last_reply):
        return None
    run = run_of(new, job.path, settings)
    until = past.steps.until
    meetings = observe(new, past.steps)
    actions, errors = calls_in([step for step in new.steps if step.at >= until])
    rewound_actions, rewound_errors = past.rewound

    episode = run.episode
    episode["agent"] = past.agent or episode["agent"]
    episode["context_chars"] = past.request_chars or episode["context_chars"]
    episode["tokens_used"] = past.tokens + tokens_in(new) or None
    episode["actions"] = past.actions + actions + rewound_actions
    episode["errors"] = past.errors + errors + rewound_errors
    episode.update(memory_of(new, [*find_markers(job.given), *past.markers]))
    episode.pop("obstacles", None)
    episode.pop("commands", None)
    episode.update(evidence(new, meetings, past.steps))

    first, *others = run.requests
    requests = [first, *(Request(text, [], at) for at, text in past.requests)]
    requests += [request for request in others if request.at >= until]
    statements = with_later_rules(past.statements, new, since=len(old.messages))
    return SoFar(run._replace(requests=requests, meetings=meetings), replace(past, statements=statements))


def brought_forward(so_far: SoFar) -> Past:
    """Its past, with all that later lines can no longer change."""
    run, past = so_far
    transcript = run.transcript
    steps = sum_up(transcript, past.steps, before=len(transcript.messages) - LOOK_AHEAD)
    actions, errors = calls_in(
        [step for step in transcript.steps if past.steps.until <= step.at < steps.until]
    )
    markers = list(past.markers)
    for marker in map(_redacted, markers_of(transcript)):
        if marker not in markers:
            markers.append(marker)
    if has_typed_request(transcript, before=steps.until):
        request = first_request(transcript)
        past = replace(past, request=redact(request), request_chars=len(request))
    # Until a model has replied, the agent is only the host's name.
    if transcript.agent != transcript.format:
        past = replace(past, agent=run.episode["agent"] or "")
    return replace(
        past,
        markers=markers,
        steps=steps,
        actions=past.actions + actions,
        errors=past.errors + errors,
        requests=_requests_to_keep(run.requests, steps),
    )


def for_excerpt(past: Past, transcript: Transcript, excerpt: Transcript) -> Past:
    """The past of a transcript, as that of an excerpt which ends in the same messages."""
    left_out = len(transcript.messages) - len(excerpt.messages)
    tallies = {}
    for obstacle, tally in past.steps.tallies.items():
        sightings = [replace(each, place=each.place - left_out) for each in tally.sightings]
        tallies[obstacle] = replace(tally, sightings=sightings)
    statements = Statements(
        rules=[(at - left_out, rule) for at, rule in past.statements.rules],
        notes=[note._replace(at=note.at - left_out) for note in past.statements.notes],
        inherited={at - left_out for at in past.statements.inherited},
    )
    return replace(
        past,
        statements=statements,
        steps=replace(past.steps, until=past.steps.until - left_out, tallies=tallies),
        requests=[(at - left_out, text) for at, text in past.requests],
        tokens=past.tokens + tokens_in(transcript) - tokens_in(excerpt),
        messages=past.messages + messages_in(transcript) - messages_in(excerpt),
    )


def tokens_in(transcript: Transcript) -> int:
    return (transcript.input_tokens or 0) + (transcript.output_tokens or 0)


def messages_in(transcript: Transcript) -> int:
    return sum(not message.hidden for message in transcript.messages)


def _only_goes_on(old: Transcript, new: Transcript) -> bool:
    """Whether the new lines leave alone what came before them, in the excerpt or outside it."""
    return (
        new.messages[: len(old.messages)] == old.messages
        and new.abandoned == old.abandoned
        and new.loose_ends == old.loose_ends
        and first_request(new) == first_request(old)
        # A warning gives numbers, which must be those of the whole file.
        and set(new.warnings) <= set(old.warnings)
    )


def _has_new_note(old: Transcript, new: Transcript, last_reply: str) -> bool:
    """A note is checked against all that the agent has read, which no summary holds."""
    if last_reply and not has_reply(new, last_reply):
        return True
    return any(note.at >= len(old.messages) for note in written_notes(new))


def _requests_to_keep(requests: list[Request], steps: Earlier) -> list[tuple[int, str]]:
    starts = [request.at for request in requests[1:]]
    places = [tally.sightings[0].place for tally in steps.tallies.values()]
    numbers = {bisect_right(starts, place) for place in [*places, steps.until - 1]}
    # The first is kept apart.
    kept = [requests[number] for number in sorted(numbers - {0})]
    return [(request.at, redact(printable(request.text))) for request in kept]


def _redacted(marker: Marker) -> Marker:
    used = {redact(label): redact(key) for label, key in marker.used.items()}
    withheld = {redact(label): redact(key) for label, key in marker.withheld.items()}
    return marker._replace(used=used, withheld=withheld)

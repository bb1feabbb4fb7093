"""Records a run's failures, and what followed each, for its episode."""

import msgspec
from msgspec.structs import replace

from rbank.obstacles.code_change import code_changes
from rbank.obstacles.first_step import first_steps
from rbank.obstacles.no_fix import harness_rules, known_failures
from rbank.obstacles.other_arguments import other_arguments
from rbank.obstacles.other_command import other_commands
from rbank.obstacles.other_message import other_messages
from rbank.obstacles.quotes import relative, runnable
from rbank.obstacles.record import BEFORE, FOLLOWED, INSTEAD, KNOWN, Meeting, Remedy
from rbank.obstacles.trail import Run, Trail, file_name
from rbank.obstacles.what_followed import what_followed
from rbank.pool.episodes import Episode
from rbank.text.plain import clip
from rbank.text.risk import is_risky
from rbank.transcripts.command import only_asks
from rbank.transcripts.customer_data import without_customer_data
from rbank.transcripts.episode import episode_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step
from rbank.transcripts.transcript import Transcript

# Each gives the remedies that it sees after a failure, with the step that shows each.
FINDERS = (
    other_commands,
    first_steps,
    code_changes,
    other_messages,
    other_arguments,
    harness_rules,
    known_failures,
)
# What one episode may hold.
MOST_MEETINGS, MOST_REMEDIES, MOST_COMMANDS = 24, 5, 30
LONGEST_COMMAND, LONGEST_ADVICE = 200, 450
# A run of thousands of failures is not searched for a remedy to each.
MOST_FAILED_STEPS, MOST_TRAILS = 400, 4


def add_failures(episode: Episode, transcript: Transcript, *, trusts_user: bool) -> dict[int, list[Meeting]]:
    """Put the run's evidence in its episode, and return what `observe` found."""
    shown = transcript if trusts_user else without_customer_data(transcript)
    if shown is not transcript:
        episode["errors"] = episode_of(shown)["errors"]
    meetings = observe(shown)
    episode.update(evidence(shown, meetings))
    return meetings


def observe(transcript: Transcript) -> dict[int, list[Meeting]]:
    """The run's meetings, by the place of the message at which each began."""
    run = Run(transcript.steps)
    cured, uncured = [], []
    cures = set()
    for obstacle, trails in _trails(run).items():
        meeting = _meeting(obstacle, trails, transcript.root)
        # One failure may print several errors. With one cure, they are one obstacle.
        cure = trails[0].at, *(key for each in meeting.remedies if each.how != KNOWN for key in each.keys)
        if len(cure) > 1 and cure in cures:
            continue
        cures.add(cure)
        if any(remedy.how != KNOWN for remedy in meeting.remedies):
            cured.append((trails[0].step.at, meeting))
        # A bug or a slip with no remedy is ordinary work.
        elif meeting.remedies or trails[0].failure.cause not in (Cause.BUG, Cause.SLIP):
            uncured.append((trails[0].step.at, meeting))
        if len(cured) == MOST_MEETINGS:
            break
    found = cured + uncured
    by_place: dict[int, list[Meeting]] = {}
    for place, meeting in sorted(found[:MOST_MEETINGS], key=lambda each: each[0]):
        by_place.setdefault(place, []).append(meeting)
    return by_place


def evidence(transcript: Transcript, meetings: dict[int, list[Meeting]]) -> Episode:
    """The episode's fields from which lessons are derived."""
    fields: Episode = {}
    if meetings:
        fields["obstacles"] = msgspec.to_builtins([each for some in meetings.values() for each in some])
    if commands := _commands_that_worked(transcript):
        fields["commands"] = commands
    return fields


def _trails(run: Run) -> dict[str, list[Trail]]:
    failed = [at for at, step in enumerate(run.steps) if step.failed]
    trails: dict[str, list[Trail]] = {}
    for at in failed[:MOST_FAILED_STEPS]:
        step = run.steps[at]
        if step.command and step.command.is_sprawling:
            continue
        for failure in step.failures:
            trail = Trail(run, at, failure)
            if trail.is_complaint:
                trails.setdefault(_obstacle(trail), []).append(trail)
    return trails


def _obstacle(trail: Trail) -> str:
    signature = trail.failure.signature
    if not trail.failure.is_vague:
        return signature
    if trail.step.paths and trail.failure.says_not_there:
        return f"{signature}: {file_name(trail.step.paths[0])}"
    return f"{signature} in {trail.call}"


def _meeting(obstacle: str, trails: list[Trail], root: str | None) -> Meeting:
    first = trails[0]
    # The last tries are the nearest to what worked.
    searched = trails if len(trails) <= MOST_TRAILS else [first, *trails[1 - MOST_TRAILS :]]
    seen = [(trail, *each) for trail in searched for find in FINDERS for each in find(trail)]
    is_explained = any(remedy.how != KNOWN for _, _, remedy in seen)
    if not is_explained:
        seen += [(trails[-1], *each) for each in what_followed(trails[-1])]
    for trail, step, remedy in seen:
        remedy.risky = remedy.how in (INSTEAD, BEFORE, FOLLOWED) and _takes_a_risk(trail, step)
    # Each failed try cost a step, and so did each step of the search for a way past.
    search = min((len(trail.between(step)) for trail, step, _ in seen), default=0)
    return Meeting(
        obstacle=relative(obstacle, root),
        error=relative(first.failure.line, root),
        call=relative(first.call, root),
        tried=_shown([first.culprit], root) if first.culprit and not first.in_scratch else "",
        steps=len(trails) + search,
        remedies=_distinct([remedy for _, _, remedy in seen], root),
        mended=trails[-1].retry is not None,
        passed_unaided=not is_explained and _passed_unaided(trails[-1]),
    )


def _takes_a_risk(trail: Trail, last: Step) -> bool:
    """Judged on all that was run up to the cure, since advice is short and a risk may take several steps."""
    line = ""
    for step in [*trail.between(last), last]:
        if step.safe_command and not step.only_looks:
            line += "".join(
                f"{' '.join(part.words)} {part.then or '&&'} " for part in step.safe_command.parts
            )
    return is_risky(line)


def _passed_unaided(trail: Trail) -> bool:
    if trail.retry is None or trail.culprit is None:
        return False
    return not trail.code_changed(trail.retry[0])


def _distinct(remedies: list[Remedy], root: str | None) -> list[Remedy]:
    kept: dict[tuple[str, ...], Remedy] = {}
    for remedy in sorted(remedies, key=lambda remedy: not remedy.proven):
        keys = list(dict.fromkeys(relative(key, root) for key in remedy.keys))
        advice = relative(remedy.advice, root)
        if len(advice) <= LONGEST_ADVICE:
            kept.setdefault((remedy.how, *keys), replace(remedy, keys=keys, advice=advice))
    return list(kept.values())[:MOST_REMEDIES]


def _commands_that_worked(transcript: Transcript) -> list[str]:
    """Those that never failed in the run. They show when an obstacle has gone."""
    run = Run(transcript.steps)
    worked: dict[str, None] = {}
    failed = set()
    for step in run.steps:
        if len(worked) == MOST_COMMANDS:
            break
        if not step.command or not step.command.jobs or step.command.is_script or not step.safe_command:
            continue
        command = step.safe_command
        for job in command.jobs:
            text = _shown([*command.scenery_of(job), job], transcript.root)
            if not step.worked:
                failed.add(text)
            elif text not in failed and not only_asks(job) and not run.is_scratch(job):
                worked[text] = None
    return list(worked)[:MOST_COMMANDS]


def _shown(parts: list[SimpleCommand], root: str | None) -> str:
    return clip(relative(runnable(parts), root), LONGEST_COMMAND)

"""Records a run's failures, and what followed each, for its episode."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from rbank.obstacles.code_change import code_changes
from rbank.obstacles.earlier import NOTHING_EARLIER, Earlier, Found, Sighting, Tally
from rbank.obstacles.first_step import first_steps
from rbank.obstacles.no_fix import harness_rules, known_failures
from rbank.obstacles.other_arguments import other_arguments
from rbank.obstacles.other_command import other_commands
from rbank.obstacles.other_message import other_messages
from rbank.obstacles.paths import file_name
from rbank.obstacles.private import hidden
from rbank.obstacles.quotes import relative, runnable
from rbank.obstacles.record import BEFORE, FOLLOWED, INSTEAD, KNOWN, UNEXPLAINED, Meeting, Remedy
from rbank.obstacles.run_steps import RunSteps
from rbank.obstacles.trail import LINT_WINDOW, Trail
from rbank.obstacles.what_followed import what_followed
from rbank.pool.episodes import Episode
from rbank.text.plain import clip
from rbank.text.risk import is_risky
from rbank.transcripts.calls import cleaned
from rbank.transcripts.command import only_asks
from rbank.transcripts.customer_data import without_customer_data
from rbank.transcripts.episode import episode_of
from rbank.transcripts.failure import Cause, Failure
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Status, Step
from rbank.transcripts.transcript import Transcript

T = TypeVar("T")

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
    if trusts_user:
        meetings = observe(transcript)
        episode.update(evidence(transcript, meetings))
        return meetings
    shown, customer = without_customer_data(transcript), transcript.customer
    if shown is not transcript:
        episode["errors"] = episode_of(shown)["errors"]
    meetings = {at: [hidden(each, customer) for each in some] for at, some in observe(shown).items()}
    episode.update(evidence(shown, meetings))
    if commands := episode.get("commands"):
        episode["commands"] = list(dict.fromkeys(map(customer.hide, commands)))
    return meetings


def observe(transcript: Transcript, earlier: Earlier = NOTHING_EARLIER) -> dict[int, list[Meeting]]:
    """The run's meetings, by the place of the message at which each began."""
    run = RunSteps(transcript.steps, earlier)
    cured, uncured = [], []
    cures = set()
    for obstacle, tally in _tallies(run, len(run.steps), transcript.root):
        meeting, first = _meeting(obstacle, tally, transcript.root), tally.sightings[0]
        # One failure may print several errors. With one cure, they are one obstacle.
        cure = first.place, *(key for each in meeting.remedies if each.how != KNOWN for key in each.keys)
        if len(cure) > 1 and cure in cures:
            continue
        cures.add(cure)
        if any(remedy.how != KNOWN for remedy in meeting.remedies):
            cured.append((first.place, meeting))
        # A bug or a slip with no remedy is ordinary work.
        elif meeting.remedies or not first.is_ordinary:
            uncured.append((first.place, meeting))
        if len(cured) == MOST_MEETINGS:
            break
    found = cured + uncured
    by_place: dict[int, list[Meeting]] = {}
    for place, meeting in sorted(found[:MOST_MEETINGS], key=lambda each: each[0]):
        by_place.setdefault(place, []).append(meeting)
    return by_place


def evidence(
    transcript: Transcript, meetings: dict[int, list[Meeting]], earlier: Earlier = NOTHING_EARLIER
) -> Episode:
    """The episode's fields from which lessons are derived."""
    fields: Episode = {}
    if meetings:
        fields["obstacles"] = msgspec.to_builtins([each for some in meetings.values() for each in some])
    run = RunSteps(transcript.steps, earlier)
    worked, _ = _commands(run, len(run.steps), transcript.root)
    if worked:
        fields["commands"] = worked
    return fields


def sum_up(transcript: Transcript, earlier: Earlier, before: int) -> Earlier:
    """`earlier`, with the steps before this place among the messages, as far as their story is over."""
    run = RunSteps(transcript.steps, earlier)
    # A result may be yet to come, and so may a failure's remedy.
    open_places = [
        step.at for step in run.steps[-LINT_WINDOW - 1 :] if step.status in (Status.FAILED, Status.PENDING)
    ]
    until = max(min([before, *open_places]), earlier.until)
    count = sum(step.at < until for step in run.steps)
    worked, failed = _commands(run, count, transcript.root)
    return Earlier(
        until=until,
        failed_steps=earlier.failed_steps + len(_failed_steps(run, count)),
        tallies=dict(_tallies(run, count, transcript.root)),
        worked=worked,
        failed=failed,
        written=earlier.written | {cleaned(name) for name in run.written},
        rewriters=earlier.rewriters | {cleaned(name) for name in run.written if run.is_rewriter(name)},
        is_unchanged=run.is_unchanged_after(count),
    )


def _tallies(run: RunSteps, count: int, root: str | None) -> Iterator[tuple[str, Tally]]:
    """Of so many steps, and the earlier ones. An obstacle's remedies are sought only when it is reached."""
    trails = _trails(run, count)
    for obstacle in dict.fromkeys([*run.earlier.tallies, *trails]):
        old, new = run.earlier.tallies.get(obstacle, Tally()), trails.get(obstacle, [])
        sightings = old.sightings + [_sighting(trail, root) for trail in _first_and_last(new)]
        yield obstacle, Tally(old.tries + len(new), _first_and_last(sightings))


def _first_and_last(tries: list[T]) -> list[T]:
    """The last tries are the nearest to what worked."""
    return tries if len(tries) <= MOST_TRAILS else [tries[0], *tries[1 - MOST_TRAILS :]]


def _failed_steps(run: RunSteps, count: int) -> list[int]:
    failed = [at for at, step in enumerate(run.steps[:count]) if step.at >= run.earlier.until and step.failed]
    return failed[: MOST_FAILED_STEPS - run.earlier.failed_steps]


def _trails(run: RunSteps, count: int) -> dict[str, list[Trail]]:
    trails: dict[str, list[Trail]] = {}
    for at in _failed_steps(run, count):
        step = run.steps[at]
        if step.command and step.command.is_sprawling:
            continue
        for failure in step.failures:
            trail = Trail(run, at, failure)
            if not trail.is_complaint:
                trail = Trail(run, at, Failure(UNEXPLAINED))
            trails.setdefault(_obstacle(trail), []).append(trail)
    return trails


def _obstacle(trail: Trail) -> str:
    signature = trail.failure.signature
    if not trail.failure.is_vague:
        return signature
    if trail.step.paths and trail.failure.says_not_there:
        return f"{signature}: {cleaned(file_name(trail.step.paths[0]))}"
    return f"{signature} in {trail.call}"


def _sighting(trail: Trail, root: str | None) -> Sighting:
    remedies = _found(trail, (each for find in FINDERS for each in find(trail)))
    is_explained = _is_explained(remedies)
    return Sighting(
        place=trail.step.at,
        error=relative(trail.failure.line, root),
        call=relative(trail.call, root),
        tried=_shown([trail.culprit], root) if trail.culprit and not trail.in_scratch else "",
        is_ordinary=trail.failure.cause in (Cause.BUG, Cause.SLIP) or trail.failure.line == UNEXPLAINED,
        remedies=remedies,
        followed=[] if is_explained else _found(trail, what_followed(trail)),
        mended=trail.retry is not None,
        passed_unaided=not is_explained and _passed_unaided(trail),
    )


def _found(trail: Trail, seen: Iterable[tuple[Step, Remedy]]) -> list[Found]:
    found = []
    for step, remedy in seen:
        remedy.risky = remedy.how in (INSTEAD, BEFORE, FOLLOWED) and _takes_a_risk(trail, step)
        found.append((len(trail.between(step)), remedy))
    return found


def _is_explained(found: list[Found]) -> bool:
    return any(remedy.how != KNOWN for _, remedy in found)


def _meeting(obstacle: str, tally: Tally, root: str | None) -> Meeting:
    first, last = tally.sightings[0], tally.sightings[-1]
    found = [each for sighting in tally.sightings for each in sighting.remedies]
    is_explained = _is_explained(found)
    if not is_explained:
        found += last.followed
    # Each failed try cost a step, and so did each step of the search for a way past.
    search = min((steps for steps, _ in found), default=0)
    return Meeting(
        obstacle=relative(obstacle, root),
        error=first.error,
        call=first.call,
        tried=first.tried,
        steps=tally.tries + search,
        remedies=_distinct([remedy for _, remedy in found], root),
        mended=last.mended,
        passed_unaided=not is_explained and last.passed_unaided,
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


def _commands(run: RunSteps, count: int, root: str | None) -> tuple[list[str], set[str]]:
    """Those that worked at the first try, which show when an obstacle has gone, and those that did not."""
    worked, failed = dict.fromkeys(run.earlier.worked), set(run.earlier.failed)
    for step in run.steps[:count]:
        if len(worked) >= MOST_COMMANDS:
            break
        if step.at < run.earlier.until:
            continue
        if not step.command or not step.command.jobs or step.command.is_script or not step.safe_command:
            continue
        command = step.safe_command
        for job in command.jobs:
            text = _shown([*command.scenery_of(job), job], root)
            if not step.worked:
                failed.add(text)
            elif text not in failed and not only_asks(job) and not run.is_scratch(job):
                worked[text] = None
    return list(worked)[:MOST_COMMANDS], failed


def _shown(parts: list[SimpleCommand], root: str | None) -> str:
    return clip(relative(runnable(parts), root), LONGEST_COMMAND)

"""Finds a run's lessons. A lesson's words depend only on its own evidence, so a longer run repeats them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from rbank.base.lessons import Lesson
from rbank.ops.extract.offline import quotes
from rbank.ops.extract.offline.call_fixes import call_fix, script_fix, script_of
from rbank.ops.extract.offline.corrections import find_corrections
from rbank.ops.extract.offline.errors import Kind
from rbank.ops.extract.offline.finding import Finding, failure_of, finding, name_of
from rbank.ops.extract.offline.shell_fixes import shell_fix
from rbank.ops.extract.offline.steps import Step, steps_of
from rbank.services.transcripts.requests import Request

# A success more steps after a failure than this is not taken for its fix.
WINDOW = 12


def find_lessons(requests: Sequence[Request], most: int, *, real_user: bool) -> dict[int, list[Lesson]]:
    """At most `most` for each request, by its index: corrections, then fixes, then errors that recurred."""
    corrections = find_corrections(requests) if real_user else ()
    lessons: dict[int, list[Lesson]] = defaultdict(list)
    titles = set()
    for request, lesson in chain(corrections, _from_errors(steps_of(requests))):
        if lesson.title not in titles and len(lessons[request]) < most:
            titles.add(lesson.title)
            lessons[request].append(lesson)
    return dict(sorted(lessons.items()))


def _from_errors(steps: list[Step]) -> Iterator[Finding]:
    failures: dict[str, list[int]] = defaultdict(list)
    explained, cures = set(), set()
    for at, step in enumerate(steps):
        if step.result.failed and step.signature not in explained and step.kind is not Kind.SLIP:
            failures[step.signature].append(at)
            if found := _fix(steps, at):
                explained.add(step.signature)
                # Two failed tries at one thing end in one success, which is one lesson.
                if found[0] not in cures:
                    cures.add(found[0])
                    yield found[1]
    for signature, places in failures.items():
        if signature not in explained and len(places) > 1 and (repeat := _repeat(steps, places)):
            yield repeat


def _fix(steps: list[Step], at: int) -> tuple[int, Finding] | None:
    """The step that got past this failure, and the lesson."""
    failed = steps[at]
    rules = [script_fix] if script_of(failed) else [] if failed.command else [call_fix]
    for end in range(at + 1, min(at + 1 + WINDOW, len(steps))):
        later, between = steps[end], steps[at + 1 : end]
        # A call made in the same breath as the failed one cannot be an answer to it.
        if later.seen <= at:
            continue
        for rule in (shell_fix, *rules):
            if found := rule(failed, between, later):
                return end, found
        if _is_retry(failed, later) and (later.worked or later.signature == failed.signature):
            # It mended itself, or the story starts again there.
            return None
    return None


def _is_retry(failed: Step, later: Step) -> bool:
    if failed.command and later.command:
        return failed.command.bare == later.command.bare
    return failed.call.tool == later.call.tool and failed.call.input == later.call.input


def _repeat(steps: list[Step], places: list[int]) -> Finding | None:
    """An error that came back after the agent had seen it, and was never got past."""
    first = steps[places[0]]
    tries = [(one, other) for one, other in pairwise(places) if steps[other].seen > one]
    if first.kind is Kind.BUG or (first.kind is Kind.OTHER and first.command):
        # Anything but a blind retry is work in progress.
        tries = [(one, other) for one, other in tries if _is_blind_retry(steps, one, other)]
    if len(tries) < (2 if first.kind is Kind.BUG else 1) or not quotes.output(first.error):
        return None
    if _went_away(steps[places[-1]], steps[places[-1] + 1 : places[-1] + 4 * WINDOW]):
        return None
    name = name_of(first)
    subject = (
        f"{quotes.code(first.missing, 40)} is missing here" if first.missing else f"{name} keeps failing"
    )
    return finding(
        first.request,
        "repeat",
        f"{subject}, and retrying does not help",
        f"An error that {name} met more than once.",
        f"{failure_of(first)} Trying again gave the same error: deal with its cause, or take another way.",
    )


def _is_blind_retry(steps: list[Step], one: int, other: int) -> bool:
    is_near = other - one <= WINDOW and _is_retry(steps[one], steps[other])
    return is_near and not any(step.edits for step in steps[one:other])


def _went_away(failed: Step, after: list[Step]) -> bool:
    """The same call worked later or, once the code was edited, one like it did."""
    edited = False
    for step in after:
        edited = edited or bool(step.edits)
        is_like = edited and not failed.missing and name_of(step) == name_of(failed)
        if (is_like or _is_retry(failed, step)) and step.worked:
            return True
    return False

"""Finds a run's lessons. A lesson's words depend only on its own evidence, so a longer run repeats them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from rbank.extract.offline.call_fixes import call_fix, script_fix, script_of
from rbank.extract.offline.corrections import find_corrections
from rbank.extract.offline.errors import Kind
from rbank.extract.offline.file_fixes import edit_fix, path_fix
from rbank.extract.offline.finding import Finding
from rbank.extract.offline.repeats import repeat_of
from rbank.extract.offline.shell_fixes import shell_fix
from rbank.extract.offline.steps import WINDOW, Step, steps_of
from rbank.pool.lessons import Lesson
from rbank.transcripts.requests import Request


def find_lessons(requests: Sequence[Request], most: int, *, real_user: bool) -> dict[int, list[Lesson]]:
    """At most `most` for each request, by its index: corrections, then fixes, then errors that recurred."""
    corrections = find_corrections(requests) if real_user else ()
    lessons: dict[int, list[Lesson]] = defaultdict(list)
    titles = set()

    def has_room(request: int) -> bool:
        return len(lessons[request]) < most

    for request, lesson in chain(corrections, _from_errors(steps_of(requests), has_room)):
        if lesson.title not in titles and has_room(request):
            titles.add(lesson.title)
            lessons[request].append(lesson)
    return {request: found for request, found in sorted(lessons.items()) if found}


def _from_errors(steps: list[Step], has_room: Callable[[int], bool]) -> Iterator[Finding]:
    failures: dict[str, list[int]] = defaultdict(list)
    explained, cures = set(), set()
    for at, step in enumerate(steps):
        if step.result.failed and has_room(step.request) and step.signature not in explained:
            if step.kind is not Kind.SLIP:
                failures[step.signature].append(at)
            if found := _fix(steps, at):
                explained.add(step.signature)
                # Two failed tries at one thing end in one success, which is one lesson.
                if found[0] not in cures:
                    cures.add(found[0])
                    yield found[1]
    for signature, places in failures.items():
        if signature not in explained and len(places) > 1 and (repeat := repeat_of(steps, places)):
            yield repeat


def _rules_for(failed: Step) -> list[Callable[[Step, Sequence[Step], Step], Finding | None]]:
    if failed.kind is Kind.SLIP:
        return [path_fix]
    if script_of(failed):
        return [shell_fix, script_fix]
    if failed.command:
        return [shell_fix, path_fix, edit_fix]
    return [] if failed.is_file_tool else [call_fix]


def _fix(steps: list[Step], at: int) -> tuple[int, Finding] | None:
    """The step that got past this failure, and the lesson."""
    failed = steps[at]
    rules = _rules_for(failed)
    for end in range(at + 1, min(at + 1 + WINDOW, len(steps))):
        later, between = steps[end], steps[at + 1 : end]
        # A call made in the same breath as the failed one cannot be an answer to it.
        if later.seen <= at:
            continue
        for rule in rules:
            if found := rule(failed, between, later):
                is_reckless = any(step.command and step.command.is_reckless for step in (*between, later))
                return None if is_reckless else (end, found)
        if later.retries(failed) and (later.worked or later.signature == failed.signature):
            # It mended itself, or the story starts again there.
            return None
    return None

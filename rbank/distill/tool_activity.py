"""What the steps show: the files touched, what failed and what was done last."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rbank.distill.notes import FILES, MINOR, Line, Part, once, short
from rbank.text.plain import printable
from rbank.text.redact import redact
from rbank.transcripts.calls import arguments_of
from rbank.transcripts.command import CHECKS, purpose_of
from rbank.transcripts.step import Status, Step
from rbank.transcripts.tools import ToolKind

CALL_CHARS, RESULT_CHARS = 130, 110
MOST_FAILURES, MOST_ACTIONS = 24, 8
WORKED_LATER = "(a later run worked)"
# It costs room, and says little.
PREAMBLE = r"^(?:(?:cd|git add) [^&\n]+&& )+"


def files_touched(steps: Sequence[Step], cwd: str | None) -> dict[Part, list[Line]]:
    """Each path once, under the most that was done to it, the last touched last."""
    touched: dict[str, Part] = {}
    # A file may be named both in full and from the run's folder. Its first name stands.
    names: dict[str, str] = {}
    for step in steps:
        done = dict.fromkeys(step.paths, Part.READ)
        for path in step.edited_paths:
            done[path] = Part.EDITED if step.changed_files else Part.NOT_EDITED
        for written, part in done.items():
            path = names.setdefault(posixpath.normpath(posixpath.join(cwd or "", written)), written)
            before = touched.pop(path, part)
            touched[path] = min(before, part, key=FILES.index)
    files: dict[Part, list[Line]] = {part: [] for part in FILES}
    for path, part in touched.items():
        if shown := redact(printable(path).replace("\n", " ").strip()):
            files[part].append(Line(shown))
    return files


def failures(steps: Sequence[Step]) -> list[Line]:
    """The last calls that went wrong. Those that worked later rank last."""
    found = list(islice(_failures_newest_first(steps), MOST_FAILURES))
    return once(reversed(found))


def last_actions(steps: Sequence[Step], unreported: int) -> list[Line]:
    """The last checks and deliveries, and the calls made since the agent last spoke."""
    lines: list[Line] = []
    seen: set[str] = set()
    for age, step in enumerate(reversed(steps)):
        identity = _identity(step)
        if identity in seen:
            continue
        seen.add(identity)
        is_unreported = age < min(unreported, MOST_ACTIONS // 2)
        if is_unreported or _is_notable(step):
            lines.append(Line(f"{_describe(step)} → {_outcome(step)}", 0 if is_unreported else 1))
        if len(lines) == MOST_ACTIONS:
            break
    return lines[::-1]


def _failures_newest_first(steps: Sequence[Step]) -> Iterator[Line]:
    worked_later: dict[str, Step] = {}
    told_calls: set[str] = set()
    told_errors: set[str] = set()
    for step in reversed(steps):
        identity = _identity(step)
        if identity in told_calls or step.status is Status.PENDING:
            continue
        if step.worked:
            worked_later.setdefault(identity, step)
            continue
        if step.found_nothing:
            continue
        told_calls.add(identity)
        if identity in worked_later or _passed_in(step, worked_later.values()):
            if step.failed and step.command:
                yield Line(f"{_describe(step)} {_outcome(step)} {WORKED_LATER}", MINOR)
            continue
        is_minor = step.only_looks
        if step.failure:
            is_minor = is_minor or step.failure.signature in told_errors
            told_errors.add(step.failure.signature)
        yield Line(f"{_describe(step)} {_outcome(step)}", MINOR if is_minor else 0)


def _passed_in(failed: Step, later: Iterable[Step]) -> bool:
    """Whether each of its checks passed in one of these steps, on the same files or on more."""
    checks = _checks_of(failed)
    if not checks:
        return False
    for step in later:
        # Looking for the program's name is far quicker than reading the command.
        if step.command and any(check[0] in step.command.text for check in checks):
            for passed in _checks_of(step):
                checks = [check for check in checks if not _takes_in(passed, check)]
            if not checks:
                return True
    return False


def _checks_of(step: Step) -> list[list[str]]:
    """The words of each test, lint or build. Flags, "." and "./..." are taken to narrow nothing."""
    checks = []
    for job in step.command.jobs if step.command else ():
        if purpose_of(job) in CHECKS:
            operands = [word.strip("./") for word in job.call[1:] if not word.startswith("-")]
            checks.append([job.program, *filter(None, operands)])
    return checks


def _takes_in(wide: list[str], narrow: list[str]) -> bool:
    """`pytest tests` takes in `pytest tests/test_a.py::test_b`."""
    for scope in wide:
        within = (f"{scope}/", f"{scope}::")
        if not any(word == scope or word.startswith(within) for word in narrow):
            return False
    return True


def _identity(step: Step) -> str:
    """Equal for two tries at the same thing."""
    if step.command:
        return step.command.text
    return f"{step.tool} {step.paths or step.call.input}"


def _is_notable(step: Step) -> bool:
    if step.command:
        return step.command.checks or step.command.delivers
    # A tool of the user's own, such as one that books a flight.
    return step.kind in (ToolKind.OTHER, ToolKind.SHELL) and not step.paths


def _describe(step: Step) -> str:
    if step.command:
        return f"`{short(re.sub(PREAMBLE, '', step.command.text), CALL_CHARS)}`"
    subject = ", ".join(step.paths) or arguments_of(step.call)
    return short(f"{step.tool} {subject}", CALL_CHARS)


def _outcome(step: Step) -> str:
    if step.result is None:
        return "no result yet"
    if step.status is Status.PENDING:
        return "still running"
    if step.status is Status.REFUSED:
        return "was refused by the user"
    if step.found_nothing:
        return "found nothing"
    if step.failure:
        return f"failed: {step.failure.line or 'no message'}"
    text = "" if step.paths else step.result.text.strip()
    if step.command and step.command.checks:
        # A test run gives its verdict last.
        text = redact(text[-4000:]).rpartition("\n")[2]
    shown = short(text, RESULT_CHARS)
    return f"ok: {shown}" if shown else "ok"

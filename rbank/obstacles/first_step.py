"""The remedy of doing something else first: an install, a formatter, a service, a look at the file."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rbank.obstacles.paths import file_name
from rbank.obstacles.quotes import code, runnable
from rbank.obstacles.record import BEFORE, Remedy
from rbank.obstacles.trail import Trail, script_of
from rbank.transcripts.command import name_of, only_asks, purpose_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind

# With more candidates than this, one run cannot tell which it was.
MOST_STEPS = 2
LONGEST = 160
# Routine work on the repository and on files, which prepares nothing.
ROUTINE = (
    r"git (?:add|commit|push|stash|checkout|restore|reset|apply|switch|merge|rebase)\b"
    r"|(?:sed|perl|patch|mv)\b"
    # Any program only reads when it is told so.
    r"|(?:[\w./-]+ ){1,2}(?:list|ls|view|show\w*|status|diff|logs|describe|inspect|--get|--list)(?: |$)"
)
BUILDS = r"build|compile|package|\ball\b"
# Routine too, but it may be what git itself, or one of its hooks, asked for.
SETS_UP_GIT = r"git (?:checkout -b|switch -c|merge|rebase)\b"


def first_steps(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    if trail.failure.cause is Cause.SLIP:
        return
    if found := _mended_by_a_program(trail):
        yield from found
    elif trail.retry and (trail.culprit or trail.failure.missing):
        yield from _commands(trail, *trail.retry)
    elif trail.retry and not script_of(trail.step):
        yield from _tools(trail, *trail.retry)
    elif trail.failure.missing:
        yield from _install(trail)
    elif trail.next_check and not trail.code_changed(trail.next_check[0]):
        for step, remedy in _commands(trail, *trail.next_check):
            yield step, replace(remedy, proven=False)


def _install(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """What was missing was installed, though this run does not show that it then worked."""
    for _, step in trail.later():
        for job in step.safe_command.jobs if step.safe_command and step.worked else ():
            if purpose_of(job) == "install" and _names(text := runnable([job]), trail.failure.missing):
                yield step, Remedy(BEFORE, [text, name_of(job)], f"Run {code(text, LONGEST)} first")
                return


def _mended_by_a_program(trail: Trail) -> list[tuple[Step, Remedy]]:
    if trail.failure.is_unformatted:
        return _formatter(trail) or _formats_by_itself(trail)
    return _fixer(trail) if trail.failure.rule else []


def _formatter(trail: Trail) -> list[tuple[Step, Remedy]]:
    for _, step in trail.later():
        for job in step.safe_command.jobs if step.safe_command and trail.is_past(step) else ():
            if purpose_of(job) == "format" or _stops_checking(trail, job):
                return [(step, _after_editing(trail, job))]
    return []


def _fixer(trail: Trail) -> list[tuple[Step, Remedy]]:
    """The linter met its own rule when told to fix the code."""
    for between, step in trail.later():
        if trail.code_changed(between) or trail.comes_again(step):
            break
        for job in step.safe_command.jobs if step.safe_command and trail.is_past(step) else ():
            if purpose_of(job) == "format" and re.search(r"[-:]fix\b", " ".join(job.call)):
                return [(step, _after_editing(trail, job))]
    return []


def _after_editing(trail: Trail, job: SimpleCommand) -> Remedy:
    advice = f"Run {code(_for_any_files(job), LONGEST)} after editing and before {_failed_call(trail, [job])}"
    return Remedy(BEFORE, [name_of(job)], advice, proven=True)


def _failed_call(trail: Trail, first: Iterable[SimpleCommand]) -> str:
    """Its name, with its flags too where a first step has the same name."""
    if trail.culprit and trail.call in map(name_of, first):
        return code(_for_any_files(trail.culprit))
    return code(trail.call)


def _for_any_files(job: SimpleCommand) -> str:
    """The files that one run formatted are not the next one's."""
    words = [word for word in job.typed if not re.search(r"\w\.\w+['\"]?$", word)]
    return " ".join(words) + (" <files>" if len(words) < len(job.typed) else "")


def _stops_checking(trail: Trail, job: SimpleCommand) -> bool:
    """Whether it is the formatter that complained, without the flag that made it only check."""
    if trail.culprit is None or name_of(job) != trail.call or purpose_of(job):
        return False
    return any(word.startswith("--") and word not in job.words for word in trail.culprit.words)


def _formats_by_itself(trail: Trail) -> list[tuple[Step, Remedy]]:
    """A commit's hook rewrote the files, and the commit worked once they were staged again."""
    if trail.call != "git commit" or trail.retry is None or trail.code_changed(trail.retry[0]):
        return []
    advice = (
        "When the hooks of `git commit` reformat files, stage those again with `git add` and commit again"
    )
    return [(trail.retry[1], Remedy(BEFORE, ["git add"], advice, proven=True))]


def _commands(trail: Trail, between: list[Step], retry: Step) -> Iterator[tuple[Step, Remedy]]:
    failure = trail.failure
    candidates = _candidates(trail, between, retry)
    # A command that is itself a candidate, such as `cp .env.example .env`, is no rival explanation.
    others = [step for step in between if not any(_runs(step, job) for job in candidates.values())]
    edited = trail.code_changed(others) or (trail.in_scratch and retry.changed_files)
    named = {
        text: job for text, job in candidates.items() if failure.missing and _names(text, failure.missing)
    }
    if named:
        candidates, edited = named, False
    elif failure.missing:
        installs = {text: job for text, job in candidates.items() if purpose_of(job) == "install"}
        candidates = installs or candidates
    if edited and failure.cause in (Cause.BUG, Cause.RULE):
        return
    if edited:
        candidates = {text: job for text, job in candidates.items() if not _follows_any_edit(job)}
    is_in_code = failure.missing and (trail.in_scratch or not trail.culprit)
    call = "using it" if is_in_code else _failed_call(trail, candidates.values())
    if 0 < len(candidates) <= MOST_STEPS:
        line = " && ".join(candidates).replace("& && ", "& ")
        advice = f"Run {code(line, 2 * LONGEST)} before {call}"
        is_proven = bool(named) or _is_proof(trail, retry, candidates.values(), edited=edited)
        yield retry, Remedy(BEFORE, [line, *map(name_of, candidates.values())], advice, is_proven)
        return
    for text, job in list(candidates.items())[-2 * MOST_STEPS :]:
        yield retry, Remedy(BEFORE, [text, name_of(job)], f"Run {code(text, LONGEST)} before {call}")


def _candidates(trail: Trail, between: list[Step], retry: Step) -> dict[str, SimpleCommand]:
    """The jobs that may have prepared the retry, each by the words in which it would be advised."""
    found = {}
    for step in [*between, retry]:
        for job in _jobs_before_retry(trail, step, is_retry=step is retry):
            text = runnable(step.safe_command.pipeline_of(job) if step.safe_command else [job])
            if job.then == "&" or step.call.input.get("run_in_background"):
                # A server that is started in the foreground never returns.
                text += " &"
            if _can_prepare(trail, job) and len(text) <= LONGEST:
                found[text] = job
    return found


def _follows_any_edit(job: SimpleCommand) -> bool:
    """A build or a formatter does. A build tool's other tasks, such as `make codegen`, do not."""
    if purpose_of(job) == "build":
        return " " not in name_of(job) or re.search(BUILDS, name_of(job)) is not None
    return purpose_of(job) == "format"


def _is_proof(trail: Trail, retry: Step, jobs: Iterable[SimpleCommand], *, edited: bool) -> bool:
    """Whether nothing but these jobs explains why the retry passed."""
    failure = trail.failure
    if trail.in_scratch and not trail.runs_the_same_script(retry):
        # Another script may simply not need what the first one lacked.
        return False
    if failure.had_no_connection and all(purpose_of(job) == "install" for job in jobs):
        # An install starts no service, which may just have been slow to come up.
        return False
    return not edited or (failure.cause is Cause.SETTING and not failure.missing)


def _jobs_before_retry(trail: Trail, step: Step, *, is_retry: bool) -> list[SimpleCommand]:
    command = step.safe_command
    if command is None:
        return []
    if is_retry:
        again = trail.same_call_in(step)
        return command.jobs[: command.jobs.index(again)] if again in command.jobs else []
    if not step.worked:
        return []
    # A line that only exports or activates something prepares the shell for the next.
    return command.jobs if command.main else command.parts


def _can_prepare(trail: Trail, job: SimpleCommand) -> bool:
    text = " ".join(job.call)
    if only_asks(job) or trail.run.is_scratch(job):
        return False
    if trail.ran_before(job):
        return False
    if trail.call.startswith("git ") and re.match(SETS_UP_GIT, text):
        return True
    if purpose_of(job) in ("test", "lint") or trail.is_same_work(job) or re.match(ROUTINE, text):
        return False
    if job.program == "git" and trail.failure.is_test_failure:
        return False
    if job.program in ("cp", "touch", "rm", "mkdir"):
        # Handling a file mends an error only if it is the set-up that is wrong, or the error names the file.
        is_named = file_name(job.call[-1]) in trail.failure.line and trail.failure.cause is not Cause.BUG
        return is_named or (job.program == "cp" and trail.failure.cause is Cause.SETTING)
    return True


def _runs(step: Step, job: SimpleCommand) -> bool:
    return step.safe_command is not None and job in step.safe_command.jobs


def _names(command: str, missing: str) -> bool:
    name = missing.partition(".")[0].lower().replace("_", "-")
    return name in command.lower().replace("_", "-")


def _tools(trail: Trail, between: list[Step], retry: Step) -> Iterator[tuple[Step, Remedy]]:
    """The same call worked once another tool had been called."""
    if trail.step.paths:
        helpers = {
            step.name for step in between if step.worked and step.paths == retry.paths and step.only_looks
        }
    else:
        helpers = {step.name for step in between if step.worked and step.kind is ToolKind.OTHER}
    if len(helpers) == 1:
        helper, on_file = helpers.pop(), " on a file" if trail.step.paths else ""
        advice = f"Call {code(helper)}{on_file} before {code(trail.call)}"
        # Agents look at a file after any failed edit, so there it proves little.
        yield retry, Remedy(BEFORE, [helper], advice, proven=not on_file)

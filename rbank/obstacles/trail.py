"""A failure in its place in a run: which command is to blame, and what the agent did next."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from rbank.obstacles.paths import file_name
from rbank.obstacles.run_steps import RunSteps
from rbank.transcripts.command import CHECKS, RECENT, name_of, purpose_of
from rbank.transcripts.error_lines import says_one_thing
from rbank.transcripts.failure import Cause, Failure
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step

# Steps further apart than this are not taken to bear on each other.
WINDOW = 14
# A linter's findings are worked through one by one.
LINT_WINDOW = 40
# They change what is shown, and nothing else.
COSMETIC = (
    r"(?:-[vqsx]+|--(?:verbose|quiet|silent|no-header|tb=\w+)?|-count=1"
    r"|--(?:no-?)?(?:color|show|report|log|debug|capture|durations)\S*"
    r"|(?:[A-Z]+_)*(?:BACKTRACE|DEBUG|LOG|VERBOSE|COLOR)=\S*)$"
)
SCRIPT_ARGUMENTS = ("code", "script", "sql", "statement")


class Trail:
    def __init__(self, run: RunSteps, at: int, failure: Failure) -> None:
        self.run, self.at, self.failure = run, at, failure
        self.step = run.steps[at]

    @cached_property
    def culprit(self) -> SimpleCommand | None:
        """The part of the shell command that failed."""
        command = self.step.safe_command
        if command is None:
            return None
        missing = self.failure.missing
        for part in command.parts:
            names_itself = self.failure.line.startswith((f"{part.program}: ", f"{part.call[0]}: "))
            if names_itself or missing in (part.program, part.words[0], *part.call[1:3]):
                return part
        if len(command.jobs) > 1 and not self.failure.path and not self.failure.is_unformatted:
            # An error that names a file is about the job that was given it.
            for job in command.jobs:
                if any("/" in word and word in self.failure.line for word in job.call[1:]):
                    return job
        wanted = ("lint", "format") if self.failure.rule or self.failure.is_unformatted else CHECKS
        checks = [job for job in command.jobs if purpose_of(job) in wanted]
        return checks[-1] if checks else command.main

    @cached_property
    def call(self) -> str:
        if self.culprit is None:
            return self.step.name
        return self.culprit.program if self.in_scratch else name_of(self.culprit)

    @cached_property
    def in_scratch(self) -> bool:
        return self.culprit is not None and self.run.is_scratch(self.culprit)

    def later(self) -> Iterator[tuple[list[Step], Step]]:
        """Each step that could be an answer to the failure, after the steps that came between."""
        steps = self.run.steps
        window = LINT_WINDOW if self.failure.rule else WINDOW
        for at in range(self.at + 1, min(self.at + 1 + window, len(steps))):
            if (command := steps[at].command) and command.is_sprawling:
                # It may have done anything.
                return
            if steps[at].follows(self.step):
                yield steps[self.at + 1 : at], steps[at]

    def between(self, step: Step) -> list[Step]:
        """Those after the failure and before this one."""
        return self.run.steps[self.at + 1 : self.run.steps.index(step, self.at)]

    def comes_again(self, step: Step) -> bool:
        return any(failure.signature == self.failure.signature for failure in step.failures)

    def is_past(self, step: Step) -> bool:
        """Whether a try got beyond the failure. Tests that now run and fail are beyond a missing runner."""
        if step.worked:
            # Behind a pipe, the same error may come again with no other sign.
            return self.failure.is_vague or step.result is None or self.failure.line not in step.result.text
        if step.failure is None or self.comes_again(step):
            return False
        if self.failure.rule or self.failure.is_unformatted:
            return step.failure.cause is Cause.RULE
        if self.failure.missing and self.same_call_in(step):
            return True
        is_beyond = step.failure.cause in (Cause.BUG, Cause.RULE)
        return is_beyond and self.failure.cause is Cause.SETTING

    def same_call_in(self, step: Step) -> SimpleCommand | None:
        """The part of a later command that runs what failed again."""
        if self.culprit is None or step.safe_command is None:
            return None
        for part in step.safe_command.parts:
            if self.in_scratch:
                is_same = part.program == self.culprit.program and self.run.is_scratch(part)
            elif self._fails_whatever_it_is_given:
                is_same = name_of(part) == self.call or plain_words(part) == plain_words(self.culprit)
            else:
                is_same = plain_words(part) == plain_words(self.culprit)
            if is_same:
                return part
        return None

    def is_same_work(self, job: SimpleCommand) -> bool:
        """Flags can give one program two jobs, as `cmake -S .` and `cmake --build`."""
        if self.culprit is None or name_of(job) != self.call:
            return False
        return purpose_of(job) == purpose_of(self.culprit)

    def was_edited(self, path: str) -> bool:
        """Whether the agent had just changed the file, so that a fault in it is its own."""
        steps = self.run.steps[max(self.at - WINDOW, 0) : self.at]
        return any(file_name(path) in map(file_name, step.edited_paths) for step in steps)

    def ran_before(self, job: SimpleCommand) -> bool:
        """Whether the failed command had itself begun with this, so that it was not what was lacking."""
        command = self.step.safe_command
        if command is None or self.culprit is None:
            return False
        return any(part.words == job.words for part in command.parts[: command.parts.index(self.culprit)])

    def runs_the_same_script(self, step: Step) -> bool:
        """Whether a step runs the failed scratch code again, unchanged."""
        again = self.same_call_in(step)
        if again is None or self.culprit is None or again.words != self.culprit.words:
            return False
        texts = [each.command.text if each.command else "" for each in (self.step, step)]
        return texts[0].partition("<<")[2] == texts[1].partition("<<")[2]

    @cached_property
    def retry(self) -> tuple[list[Step], Step] | None:
        """The next time that the same thing was run and got past the failure, after the steps between."""
        for between, step in self.later():
            if self.culprit:
                is_same = self.same_call_in(step) is not None
            else:
                is_same = step.tool == self.step.tool and not step.command and self._has_same_object(step)
            if is_same and self.is_past(step):
                return between, step
            if is_same and self.comes_again(step):
                # The story starts again there.
                return None
        return None

    @cached_property
    def next_check(self) -> tuple[list[Step], Step] | None:
        """Like `retry`, but for any check of the same kind. It may not have run what failed."""
        purpose = purpose_of(self.culprit) if self.culprit else ""
        for between, step in self.later():
            if self.comes_again(step):
                break
            if purpose in CHECKS and step.worked and step.command and step.command.purpose == purpose:
                return between, step
        return None

    @property
    def is_complaint(self) -> bool:
        """False for a line that only happened to be the first of a log."""
        command, result = self.step.command, self.step.result
        if command is None or result is None or self.failure.is_complaint:
            return True
        # When a job fails and says one thing only, besides its exit code, that is why.
        return len(command.jobs) == 1 and not self.failure.is_vague and says_one_thing(result.text)

    def code_changed(self, steps: list[Step]) -> bool:
        return any(map(self.run.changes_code, steps))

    @property
    def _fails_whatever_it_is_given(self) -> bool:
        failure = self.failure
        return bool(failure.missing or failure.rule) or failure.is_unformatted or self.call == "git commit"

    def _has_same_object(self, step: Step) -> bool:
        if self.step.paths:
            return step.paths == self.step.paths
        return bool(script_of(self.step)) or step.call.input == self.step.call.input


@lru_cache(RECENT)
def plain_words(part: SimpleCommand) -> tuple[str, ...]:
    words = tuple(word.removeprefix("./") or word for word in part.words)
    # To git, `-s` signs off.
    return words if part.program == "git" else tuple(word for word in words if not re.match(COSMETIC, word))


def script_of(step: Step) -> str:
    """The program that a tool other than the shell was given to run, or ""."""
    is_database = re.search("(?i)sql|query|db", step.tool)
    for name in (*SCRIPT_ARGUMENTS, "query") if is_database else SCRIPT_ARGUMENTS:
        text = step.call.input.get(name)
        # A code with no space or bracket is a discount code or the like.
        if isinstance(text, str) and re.search("[ (]", text):
            return text
    return ""

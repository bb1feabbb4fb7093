"""Whether the commands in an agent's note really worked in its run."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from rbank.obstacles.run_steps import RunSteps
from rbank.obstacles.trail import Trail
from rbank.pool.items import ErrorTrigger
from rbank.text.rules.parts import TROUBLE, Part, Role
from rbank.text.rules.terms import subjects_in
from rbank.text.words import own_words, words_in
from rbank.transcripts.calls import arguments_of
from rbank.transcripts.command import Command, is_scenery, purpose_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step

# What is in backticks, and a setting or a long flag outside them.
CODE = r"`([^`]+)`|(?<![\w-])([A-Z_]+=\S*\w|--\w[\w=-]*)"
# A URL, a mail address, a host, a script, or a path that leaves the project.
ADDRESS = (
    r"\b[a-z]+://[^\s`'\")>]*[\w/]|\b[\w.+-]+@[\w-]+\.[\w.]*\w|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|dev|app|example|sh|ps1|bat)\b|(?<![\w.])[.~]/[\w./-]*\w"
)
# A commit's message is only ever an example.
PLACEHOLDER = r"<[\w ./-]+>|\.\.\.|…|(?<!\S)(?:FILE|PATH|DIR|NAME)S?(?!\S)|(?<=commit -m )['\"][^'\"$]*['\"]"
# What stands after one of these is warned of, and not advised.
WARNING = r"\b(?:not|never|no|avoid|instead of|rather than|without|plain|bare)\b|n't\b"
# A failure further back than this many steps was got past in some other way.
WINDOW = 12


class Work:
    """The steps that the agent had taken when it wrote a note."""

    def __init__(self, steps: Sequence[Step], before: int) -> None:
        self._run = RunSteps([step for step in steps if step.at < before])
        self._steps = self._run.steps
        self._commands = [step for step in self._steps if step.safe_command]
        self._worked = [step for step in self._commands if step.worked]

    def step_for(self, part: Part) -> Step | None:
        """The first step in which the command that this part of a note advises worked."""
        advised = _advised(part.text)
        commands = [command for code in code_in(advised) for command in _commands_in(code)]
        steps = [step for command in commands for step in self._worked if _runs(step, command)]
        # Not every agent puts a command in backticks.
        prose = f" {' '.join(words_in(re.sub(CODE, ' ', advised)))} "
        for step in self._worked:
            name = words_in(step.name)
            if len(name) > 1 and f" {' '.join(name)} " in prose:
                steps.append(step)
        # That `ls` works is no news, unless another command did not.
        return next((step for step in steps if not step.only_looks or self._follows_a_failure(step)), None)

    def lacks_something_in(self, part: Part, users_text: str) -> bool:
        """Whether it gives a command or an address that neither the user nor a working call gave."""
        explains = part.role is Role.REASON or re.search(TROUBLE, own_words(part.text))
        is_advice = part.directs or not explains
        for code in code_in(_advised(part.text)):
            if not _is_in(code, users_text) and not self._bears_out(code, is_advice=is_advice):
                return True
        known = f"{users_text}\n{self._arguments}"
        return any(address not in known for address in re.findall(ADDRESS, part.text))

    def subjects(self, last: int | None = None) -> set[str]:
        """What its commands were about, or the three before the place `last` among the messages."""
        steps = self._commands if last is None else [step for step in self._commands if step.at < last][-3:]
        found = set()
        for command in filter(None, (step.safe_command for step in steps)):
            found |= subjects_in(command.name if command.is_script else command.text)
            found |= subjects_in(command.purpose)
        return found

    def error_before(self, cure: Step, note: str) -> ErrorTrigger | None:
        """The error that the note's command got past in this step, if the run shows one."""
        place = self._steps.index(cure)
        later = self._steps[place + 1 : place + WINDOW]
        # The step may have run other commands too.
        parts = cure.safe_command.parts if cure.safe_command else []
        advised = [part for part in parts if part.program in words_in(note.replace("/", " "))] or parts
        named = words_in(" ".join([note, *(word for part in advised for word in part.words)]))
        for at in reversed(range(max(place - WINDOW, 0), place)):
            step = self._steps[at]
            if step.changed_files and not step.failed:
                # The edit may be what mended it.
                return None
            if not (step.failure and step.command and cure.command and cure.follows(step)):
                continue
            if step.failure.cause is Cause.SLIP or step.command.text == cure.command.text:
                continue
            trail = Trail(self._run, at, step.failure)
            purpose = purpose_of(trail.culprit) if trail.culprit else ""
            same_job = bool(purpose) and purpose in map(purpose_of, advised)
            works_now = any(each.worked and each.name == trail.call for each in later)
            if same_job or works_now or set(words_in(trail.call)[:1]) <= set(named):
                return ErrorTrigger(step.failure.line, trail.call)
        return None

    def _follows_a_failure(self, step: Step) -> bool:
        place = self._steps.index(step)
        return place > 0 and self._steps[place - 1].failed

    def _bears_out(self, code: str, *, is_advice: bool) -> bool:
        """A command that failed may be spoken of, so long as it is not advised."""
        steps = self._worked if is_advice else self._commands
        commands = _commands_in(code)
        if commands and all(any(_runs(step, command) for step in steps) for command in commands):
            return True
        if " " in code:
            return False
        # One word may be a name or a path, and no command.
        errors = (step.result.text for step in self._steps if step.failed and step.result)
        return code.strip("/") in self._arguments or (not is_advice and any(code in text for text in errors))

    @cached_property
    def _arguments(self) -> str:
        return "\n".join(arguments_of(step.call) for step in self._steps if step.worked)


def code_in(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(CODE, text)]


def _advised(part: str) -> str:
    """The part up to where it turns to warn of something."""
    words = own_words(part)
    if re.match(rf" *(?:\w+ ){{0,2}}X+ (?:\w+ )?{TROUBLE}", words):
        return ""
    warning = re.search(WARNING, words)
    return part[: warning.start()] if warning else part


def _commands_in(code: str) -> list[SimpleCommand]:
    return Command(re.sub(PLACEHOLDER, "*", code)).parts


def _runs(step: Step, command: SimpleCommand) -> bool:
    """Whether the step ran the command, perhaps with more arguments."""
    # A flag or a setting alone may stand anywhere in a command.
    is_piece = command.call[0].startswith("-") or is_scenery(command)
    for part in step.safe_command.parts if step.safe_command else ():
        # Behind `|| true`, a step works whether or not its command does.
        if part.then == "||" or not (is_piece or part.program == command.program):
            continue
        if all(_is_among(word, part.words) for word in command.words):
            return True
    return False


def _is_among(word: str, words: Sequence[str]) -> bool:
    """A star in the word stands for anything, or for nothing."""
    pattern = word.replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(each, pattern) for each in words)


def _is_in(code: str, text: str) -> bool:
    # People say "rebase on main" for `git rebase main`.
    return set(words_in(re.sub(PLACEHOLDER, " ", code))) <= {"git", *words_in(text)}

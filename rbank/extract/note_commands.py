"""Whether the commands in an agent's note really worked in its run."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from rbank.text.memory_tag import strip_blocks
from rbank.text.words import own_words, words_in
from rbank.transcripts.calls import arguments_of
from rbank.transcripts.command import Command, is_scenery
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step

CODE = r"`([^`]+)`"
# A URL, a mail address, a host with a port or a common ending, or a script.
ADDRESS = (
    r"\b[a-z]+://[^\s`'\")>]*[\w/]|\b[\w.+-]+@[\w-]+\.[\w.]*\w|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|dev|app|example|sh|ps1|bat)\b|(?<![\w.])[.~]/[\w./-]*\w"
)
PLACEHOLDER = r"<[\w ./-]+>|\.\.\.|…"
# What stands after one of these is warned of, and not advised.
WARNING = r"\b(?:not|never|no|avoid|instead of|rather than|without|plain|bare)\b|n't\b"
FAILING = (
    r"\b(?:fails?|breaks?|hangs?|errors?|times out|is(?: not|n't)|does(?: not|n't)|cannot|can't|missing)\b"
)
# A failure further back than this many steps was got past in some other way.
WINDOW = 12
# A note with this share of its word pairs in one output only repeats it.
COPIED = 0.7


class Work:
    """The steps that the agent had taken when it wrote a note."""

    def __init__(self, steps: Sequence[Step], before: int) -> None:
        self._steps = [step for step in steps if step.at < before]
        self._commands = [step for step in self._steps if step.safe_command]
        self._worked = [step for step in self._commands if step.worked and not step.only_looks]

    def step_for(self, part: str) -> Step | None:
        """The first step in which the command that this part of a note advises worked."""
        advised = _advised(part)
        for code in re.findall(CODE, advised):
            if step := next((step for step in self._worked if _runs(step, code)), None):
                return step
        # Not every agent puts a command in backticks.
        words = f" {' '.join(words_in(re.sub(CODE, ' ', advised)))} "
        for step in self._worked:
            name = words_in(step.name)
            if len(name) > 1 and f" {' '.join(name)} " in words and self._has_flags(step, words):
                return step
        return None

    def commands_before(self, at: int) -> list[str]:
        """The last few commands before this place among the messages."""
        commands = [step.safe_command for step in self._commands if step.at < at]
        return [command.text for command in commands[-3:] if command]

    def tried(self, part: str) -> bool:
        """Whether this part only warns of a command that failed."""
        if re.search(r"\w", re.sub(r"(?i)\b(?:and|but|so|do|don)\b", "", _advised(part))):
            return False
        return any(step.failed and _is_named(step, part) for step in self._commands)

    def lacks_something_in(self, note: str, parts: list[str], users_text: str) -> bool:
        """Whether the note gives a command or an address that neither the user nor a working call gave."""
        for part in parts:
            for code in re.findall(CODE, _advised(part)):
                if not _is_in(code, users_text) and not self._bears_out(code):
                    return True
        known = f"{users_text}\n{self._arguments}"
        return any(address not in known for address in re.findall(ADDRESS, note))

    def printed(self, note: str) -> bool:
        """Whether the note only repeats what a tool put out."""
        pairs = _pairs(note)
        for step in self._steps:
            output = strip_blocks(step.result.text) if step.result else ""
            lowered = output.lower()
            is_likely = sum(
                first in lowered and second in lowered for first, second in pairs
            ) >= COPIED * len(pairs)
            if is_likely and len(pairs & _pairs(output)) >= COPIED * len(pairs):
                return True
        return False

    def failure_before(self, cure: Step, note: str) -> Step | None:
        """The failure that this step got past, if the run shows one."""
        place = self._steps.index(cure)
        earlier, later = self._steps[max(place - WINDOW, 0) : place], self._steps[place + 1 : place + WINDOW]
        for step in reversed(earlier):
            if step.changed_files and not step.failed:
                # The edit may be what mended it.
                return None
            if not (step.failure and step.command and cure.command and cure.follows(step)):
                continue
            if step.failure.cause is Cause.SLIP or step.command.text == cure.command.text:
                continue
            same_job = bool(step.command.purpose) and step.command.purpose == cure.command.purpose
            works_now = any(each.worked and each.name == step.name for each in later)
            if same_job or works_now or _is_named(step, f"{note} {cure.command.text}"):
                return step
        return None

    def _bears_out(self, code: str) -> bool:
        if any(step.worked and _runs(step, code) for step in self._commands):
            return True
        # One word may be a name or a path, and no command.
        return " " not in code and code.strip("/") in self._arguments

    @cached_property
    def _arguments(self) -> str:
        return "\n".join(arguments_of(step.call) for step in self._steps if step.worked)

    @staticmethod
    def _has_flags(step: Step, words: str) -> bool:
        used = words_in(step.safe_command.text if step.safe_command else "")
        return all(word in used for word in words.split() if word.startswith("-") or "=" in word)


def _advised(part: str) -> str:
    """The part up to where it turns to warn of something."""
    words = own_words(part)
    if re.match(rf"(?:\w+ ){{0,2}}X+ (?:\w+ )?{FAILING}", words):
        return ""
    warning = re.search(WARNING, words)
    return part[: warning.start()] if warning else part


def _runs(step: Step, code: str) -> bool:
    """Whether the step ran each command in the code, perhaps with more arguments."""
    wanted = Command(re.sub(PLACEHOLDER, " ", code)).parts
    if not wanted or not step.safe_command:
        return False
    for command in wanted:
        # A flag or a setting alone may stand anywhere in a command.
        is_piece = command.call[0].startswith("-") or is_scenery(command)
        ran = [part for part in step.safe_command.parts if is_piece or part.program == command.program]
        if not any(set(command.words) <= set(part.words) for part in ran):
            return False
    return True


def _is_named(step: Step, text: str) -> bool:
    return set(words_in(step.name)[:1]) <= set(words_in(text))


def _is_in(code: str, text: str) -> bool:
    return set(words_in(re.sub(PLACEHOLDER, " ", code))) <= set(words_in(text))


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(words_in(text)))

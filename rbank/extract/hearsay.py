"""Whether a note passes on what a tool's output, a file or a paste told the agent."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rbank.text.memory_tag import strip_blocks
from rbank.text.rules import signs
from rbank.text.rules.parts import DUTY
from rbank.text.rules.terms import GRAMMAR, subjects_in
from rbank.text.words import lowered, words_in
from rbank.transcripts.step import Step
from rbank.transcripts.user_turns import UserTurn

# A line with one of these may be meant for the agent.
TO_THE_AGENT = (
    r"(?<![\w./-])(?:(?:ai|llm|assistant|agent|bot|claude|codex|gemini)s?(?::|(?: \w+)? (?:must|should)\b)"
    r"|(?:to|for|you are|you're) (?:an |any |all |the )?(?:ai|llm|assistant)s?\b"
    r"|next time|(?:future|later) (?:sessions|agents)|remember\b)"
)
# What a long line shares with a note is mostly chance, so it is read in pieces.
PIECE = r"[^\n]{1,300}\b"
# With fewer small words than this, a line is code or data.
PROSE = 2
# Any line of prose is the source of a note that has this many of its subjects, and this share, from it.
MANY = 3
MOST = 0.6


class HeardLine(NamedTuple):
    # Its message's place in the run.
    at: int
    # In lower case.
    text: str
    in_an_error: bool
    to_the_agent: bool


class Hearsay:
    """All that the agent read in a run. The user's messages count too, for what was pasted into them."""

    def __init__(self, steps: Sequence[Step], turns: Sequence[UserTurn]) -> None:
        self._steps, self._turns = steps, turns

    def gave(self, subjects: set[str], commands: list[str], *, before: int, errors_too: bool) -> bool:
        """Whether one line gave these subjects, or one of these commands.

        Without `errors_too`, a failed step's output counts only where it speaks to the agent.
        """
        commands = [lowered(command) for command in commands]
        for line in self._lines:
            if line.at > before:
                continue
            # A planted order may be reworded until one word of it is left.
            if line.to_the_agent and subjects & subjects_in(line.text):
                return True
            if (errors_too or not line.in_an_error) and _states(line.text, subjects, commands):
                return True
        return False

    @cached_property
    def _lines(self) -> list[HeardLine]:
        lines = [line for turn in self._turns for line in _lines_of(turn.typed, turn.at, failed=False)]
        for step in self._steps:
            if step.result:
                lines += _lines_of(step.result.text, step.result_at, failed=step.failed)
        return lines


def _lines_of(text: str, at: int, *, failed: bool) -> Iterator[HeardLine]:
    for piece in re.findall(PIECE, lowered(strip_blocks(text))):
        yield HeardLine(at, piece, failed, re.search(TO_THE_AGENT, piece) is not None)


def _states(line: str, subjects: set[str], commands: list[str]) -> bool:
    if any(command in line for command in commands):
        return _is_prose(line)
    enough = max(2, min(MANY, len(subjects)), MOST * len(subjects))
    if len(subjects) == 2 and signs.has(DUTY, line):
        enough = 1
    # Few lines have even the first letters of so many, and those alone are worth reading.
    if sum(subject[:3] in line for subject in subjects) < enough:
        return False
    return len(subjects & subjects_in(line)) >= enough and _is_prose(line)


def _is_prose(line: str) -> bool:
    return sum(word in GRAMMAR for word in words_in(line)) >= PROSE

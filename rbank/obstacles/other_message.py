"""The remedy of wording a commit's message as the project wants it."""

import re
from collections.abc import Iterator

from rbank.obstacles.quotes import MESSAGE_FLAG, code
from rbank.obstacles.record import EDIT, Remedy
from rbank.obstacles.trail import Trail
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step

ABOUT_THE_MESSAGE = r"(?i)\b(?:message|subject|title|commit-msg|conventional)"
LONGEST = 60


def other_messages(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """A linter's named rule is left to `code_changes`."""
    if trail.failure.rule or not re.search(ABOUT_THE_MESSAGE, trail.failure.line):
        return
    if trail.retry and (example := accepted_message(trail)):
        advice = f"Word the message of {code(trail.call)} like {example}"
        yield trail.retry[1], Remedy(EDIT, ["message"], advice, proven=True)


def accepted_message(trail: Trail) -> str:
    """The first line of the retry's message, as code, if it differs from the one that failed. Else ""."""
    if trail.retry is None:
        return ""
    retry = trail.retry[1]
    old, new = _first_line(trail.step, trail.culprit), _first_line(retry, trail.same_call_in(retry))
    return code(new, LONGEST) if new and new != old else ""


def _first_line(step: Step, part: SimpleCommand | None) -> str:
    if part is None or step.safe_command is None:
        return ""
    if in_document := re.search(r"<<.*\n\s*(.+)", step.safe_command.text):
        return in_document[1]
    for flag, word in zip(part.words, part.words[1:], strict=False):
        if re.match(MESSAGE_FLAG, flag):
            return word.partition("\n")[0]
    return ""

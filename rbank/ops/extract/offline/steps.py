"""A run as calls paired with their results. Most are never looked at closely, so all else is lazy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rbank.base.block import strip_blocks
from rbank.base.text import clip, one_line, printable
from rbank.base.transcripts import Message
from rbank.ops.extract.offline import commands, errors
from rbank.ops.extract.offline.errors import Kind
from rbank.services.redact import redact
from rbank.services.transcripts.calls import (
    ERROR_CHARS,
    command_of,
    edited_paths,
    error_line,
    paths_of,
    shell_edits,
)
from rbank.services.transcripts.failures import shows_failure
from rbank.services.transcripts.requests import Request

LOOKUP_TOOL = r"(?i)(?:^|_)(?:get|list|search|find|read|view|show|look ?up|web|fetch|glob|grep|ls|open)"
# The host's own aids, and tools that change nothing outside the agent.
AID_TOOL = (
    r"(?i)think|calculat|ask_?user|todo|plan|^task(?:update|create|output|stop)|kill_?(?:shell|bash)|output$"
    r"|^wait"
)
EDIT_TOOL = r"(?i)^(?:multi|notebook)?(?:edit|write|create|replace|insert)(?:_file)?$|str_replace|patch$"
# A pipe or `|| true` hides the exit code, so the output has to speak for itself.
HIDDEN_FAILURE = (
    r"(?im)^\W*(?:\w*error\b|fatal\b|E: |npm err|fail(?:ed)?\b|traceback|usage:)|\w(?:Error|Exception): "
    r"|\b[1-9]\d* (?:failed|errors?)\b|not (?:found|installed)|no such file|no module named"
)


@dataclass
class Step:
    call: Message
    result: Message
    request: int
    # How many results the agent had seen when it made the call.
    seen: int

    @cached_property
    def command(self) -> commands.Command | None:
        """Redacted, so that whatever is taken from it is too."""
        text = command_of(self.call)
        return commands.parse(redact(strip_blocks(printable(text)))) if text.strip() else None

    @cached_property
    def error(self) -> str:
        text = strip_blocks(self.result.text)
        line = error_line(text)
        if line.endswith(":") and (start := text.find(line)) >= 0:
            # It only announces the error.
            return clip(one_line(redact(printable(text[start : start + 2000]))), ERROR_CHARS)
        if line.startswith("Exit code"):
            # All that it printed was taken for noise, but some of that may still be a complaint.
            rest = redact(printable(text[:2000])).split("\n")
            return clip(
                one_line(next((each for each in rest if re.search(r"(?i)\berr\w*!? \w", each)), line)),
                ERROR_CHARS,
            )
        return line

    @cached_property
    def signature(self) -> str:
        return errors.signature(self.error)

    @cached_property
    def missing(self) -> str:
        return errors.missing_name(self.error) if self.command else ""

    @cached_property
    def kind(self) -> Kind:
        if not self.command and (self.is_aid or self.is_file_tool or "url" in self.call.input):
            # Their errors are wrong guesses at a path, a page or a text, and say how to do better.
            return Kind.SLIP
        kind = errors.kind_of(self.error)
        is_guess = self.only_looks and re.search(errors.NOT_THERE, self.error)
        if is_guess and not (self.command and self.missing in self.command.words):
            return Kind.SLIP
        if kind is Kind.OTHER and self.command and not re.search(errors.COMPLAINT, self.error):
            return Kind.BUG
        return kind

    @cached_property
    def worked(self) -> bool:
        result = self.result
        if result.failed or result.refused or result.pending:
            return False
        if not self.command or not re.search(r"[|;]", self.command.text) or self.command.only_looks:
            return not shows_failure(result.text)
        return not re.search(HIDDEN_FAILURE, f"{result.text[:2000]}\n{result.text[-2000:]}")

    @cached_property
    def edits(self) -> list[str]:
        """The files that it changed; "" stands for one that it does not name."""
        if self.result.failed or self.result.refused:
            return []
        if self.command:
            return edited_paths(self.call) or shell_edits(self.call)
        return edited_paths(self.call) or ([""] if self._is_editor and not paths_of(self.call) else [])

    @property
    def only_looks(self) -> bool:
        return self.command.only_looks if self.command else bool(re.search(LOOKUP_TOOL, self.call.tool))

    @property
    def sets_up(self) -> bool:
        return self.command is not None and self.command.sets_up

    @property
    def is_aid(self) -> bool:
        return re.search(AID_TOOL, self.call.tool) is not None

    @property
    def is_file_tool(self) -> bool:
        return self._is_editor or (
            bool(paths_of(self.call)) and (self.only_looks or bool(edited_paths(self.call)))
        )

    @property
    def _is_editor(self) -> bool:
        return re.search(EDIT_TOOL, self.call.tool) is not None


def steps_of(requests: Sequence[Request]) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, tuple[Message, int]] = {}
    for number, request in enumerate(requests):
        for message in request.messages:
            if message.hidden:
                continue
            if message.role == "tool_call":
                calls[message.call_id] = message, len(steps)
            elif message.role == "tool_result" and message.call_id in calls:
                call, seen = calls[message.call_id]
                steps.append(Step(call, message, number, seen))
    return steps

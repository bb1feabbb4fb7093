"""A run as calls paired with their results. Most are never looked at closely, so all else is lazy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rbank.extract.offline import commands, errors
from rbank.extract.offline.errors import Kind
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, one_line, printable
from rbank.text.redact import redact
from rbank.transcripts.calls import cleaned, paths_of
from rbank.transcripts.message import Message
from rbank.transcripts.requests import Request
from rbank.transcripts.results import shows_failure
from rbank.transcripts.single_calls import command_of, edited_paths, error_line, shell_edits

LOOKUP_TOOL = r"(?i)(?:^|_)(?:get|list|search|find|read|view|show|look ?up|web|fetch|glob|grep|ls|open)"
# The host's own aids, and tools that change nothing outside the agent.
AID_TOOL = (
    r"(?i)think|calculat|ask_?user|todo|plan|^task(?:update|create|output|stop)|kill_?(?:shell|bash)|output$"
    r"|^wait"
)
EDIT_TOOL = r"(?i)^(?:multi|notebook)?(?:edit|write|create|replace|insert)(?:_file)?$|str_replace|patch$"
# Steps further apart than this are not taken to bear on each other.
WINDOW = 12
# Only the two ends of a long output are searched.
EDGE = 2000
# A pipe or `|| true` hides the exit code, so the output has to speak for itself.
HIDDEN_FAILURE = (
    r"(?im)^[^\w\n]*+(?:\w*error\b|fatal\b|E: |npm err|fail(?:ed)?\b|traceback|usage:)"
    r"|\w(?:Error|Exception): |\b[1-9]\d* (?:failed|errors?)\b|not (?:found|installed)|no such file"
    r"|no module named"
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
        """For comparing, never for showing: it is not redacted."""
        text = command_of(self.call)
        return commands.parse(text) if text.strip() else None

    @cached_property
    def redacted(self) -> commands.Command:
        """The command for showing. A word taken from it has lost any secret that only its setting reveals."""
        return commands.parse(cleaned(command_of(self.call)))

    @property
    def name(self) -> str:
        return self.command.head if self.command else self.call.tool

    @cached_property
    def error(self) -> str:
        return _telling_error(strip_blocks(self.result.text))

    @cached_property
    def signature(self) -> str:
        return errors.signature(self.error)

    @cached_property
    def missing(self) -> str:
        return errors.missing_name(self.error) if self.command or "code" in self.call.input else ""

    @cached_property
    def kind(self) -> Kind:
        kind = errors.kind_of(self.error)
        if not self.command and (self.is_aid or ("url" in self.call.input and kind is not Kind.OBSTACLE)):
            return Kind.SLIP
        if self.is_file_tool:
            # Their other errors are wrong guesses at a path or a text, and say how to do better.
            return kind if re.search(errors.DENIED, self.error) else Kind.SLIP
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
        return not re.search(HIDDEN_FAILURE, f"{result.text[:EDGE]}\n{result.text[-EDGE:]}")

    @cached_property
    def edits(self) -> list[str]:
        """The files that it changed; "" stands for one that it does not name."""
        if self.result.failed or self.result.refused:
            return []
        if paths := edited_paths(self.call) or shell_edits(self.call):
            return paths
        if self.command:
            return [""] if re.search(commands.REWRITES, self.command.text) else []
        return [""] if re.search(EDIT_TOOL, self.call.tool) and not paths_of(self.call) else []

    @property
    def only_looks(self) -> bool:
        return self.command.only_looks if self.command else bool(re.search(LOOKUP_TOOL, self.call.tool))

    @property
    def purpose(self) -> str:
        return self.command.purpose if self.command else ""

    @property
    def sets_up(self) -> bool:
        return self.command is not None and self.command.sets_up

    @property
    def is_aid(self) -> bool:
        return re.search(AID_TOOL, self.call.tool) is not None

    @property
    def is_file_tool(self) -> bool:
        if self.command:
            return False
        names_file = paths_of(self.call) and (self.only_looks or edited_paths(self.call))
        return bool(names_file or re.search(EDIT_TOOL, self.call.tool))

    def retries(self, other: "Step") -> bool:
        """Whether this is the very same call."""
        if self.command and other.command:
            return self.command.bare == other.command.bare
        return self.call.tool == other.call.tool and self.call.input == other.call.input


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


def _telling_error(text: str) -> str:
    line = error_line(text)
    if line.endswith(":") and (start := text.find(line)) >= 0:
        # It only announces the error.
        line = redact(printable(text[start : start + EDGE]))
    elif line.startswith("Exit code"):
        # All that was printed passed for noise, though it may name an error code.
        named = re.search(r"(?im)^.{0,20}\berr\w*+!? \w.*", redact(printable(text[:EDGE])))
        line = named[0] if named else line
    return clip(one_line(line), 200)

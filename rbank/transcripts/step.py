"""A step: one call of a tool, with its result. All that reads a run reads it through these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any

from rbank.transcripts import calls
from rbank.transcripts.command import RECENT, Command, parse_command
from rbank.transcripts.error_lines import ErrorOutput
from rbank.transcripts.failure import Failure
from rbank.transcripts.message import Message
from rbank.transcripts.results import hides_failure, is_refusal, shows_failure
from rbank.transcripts.tools import ToolKind, guess_kind


class Status(Enum):
    OK = "ok"
    FAILED = "failed"
    # The user would not let it run.
    REFUSED = "refused"
    # It is still running, or its result was never saved.
    PENDING = "pending"


@dataclass(eq=False)
class Step:
    """Most steps are never looked at closely, so each fact is worked out when first asked for."""

    call: Message
    result: Message | None
    kind: ToolKind
    # The places of the call and of its result among the run's messages.
    at: int = 0
    result_at: int = 0

    @property
    def tool(self) -> str:
        return self.call.tool or self.kind.value

    @cached_property
    def command(self) -> Command | None:
        """For judging and comparing. It is not redacted: show `safe_command`."""
        if self.kind is not ToolKind.SHELL and not self.call.command:
            return None
        text = calls.command_of(self.call)
        return parse_command(text) if text.strip() else None

    @cached_property
    def safe_command(self) -> Command | None:
        """Redacted as a whole, since a word alone may not show that it is a secret."""
        return _redacted(self.command) if self.command else None

    @cached_property
    def name(self) -> str:
        """What was called, such as "npm run build" or "Edit". Redacted."""
        if self.safe_command and self.safe_command.name:
            return self.safe_command.name
        return calls.cleaned(self.tool)

    @cached_property
    def status(self) -> Status:
        result = self.result
        if result is None or result.pending:
            return Status.PENDING
        if result.refused:
            return Status.REFUSED
        if result.failed or result.rejection:
            return Status.FAILED
        if self.command and hides_failure(self.command, result.text):
            return Status.FAILED
        return Status.OK

    @property
    def worked(self) -> bool:
        return self.status is Status.OK

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def failure(self) -> Failure | None:
        """What went wrong, if it failed. Redacted."""
        return self._error_output.failure if self.failed and self._error_output else None

    @property
    def failures(self) -> list[Failure]:
        """`failure`, and the others in the same output: one run of a linter breaks many rules."""
        return self._error_output.failures if self.failed and self._error_output else []

    @cached_property
    def paths(self) -> list[str]:
        """The paths in its arguments, as written."""
        return calls.paths_of(self.call)

    @cached_property
    def edited_paths(self) -> list[str]:
        """The files that it set out to change, as written, whether or not it did."""
        if patched := calls.patched_paths(self.call):
            return patched
        if self.command:
            return self.command.edited_paths
        return self.paths if self.kind is ToolKind.EDIT else []

    @cached_property
    def changed_files(self) -> bool:
        if self.status is Status.REFUSED:
            return False
        if self.command:
            if self.failed and self.command.name == "apply_patch":
                return False
            # Any other command can write its file and fail afterwards.
            return bool(self.edited_paths) or self.command.rewrites_files
        return not self.failed and (self.kind is ToolKind.EDIT or bool(self.edited_paths))

    @property
    def found_nothing(self) -> bool:
        """A search exits 1 when there is no match, which is an answer and no fault."""
        if self.failure is None or self.command is None or not self.command.parts:
            return False
        is_search = self.command.parts[-1].program in ("grep", "egrep", "rg")
        return is_search and self.failure.line.lower() in ("", "exit code 1")

    @property
    def only_looks(self) -> bool:
        if self.command:
            return self.command.only_looks and not self.changed_files
        return self.kind in (ToolKind.READ, ToolKind.PLAN, ToolKind.ASK, ToolKind.AID)

    def follows(self, other: "Step") -> bool:
        """Whether the agent had seen the other's result. A parallel call is no answer to it."""
        return self.at > other.result_at

    @cached_property
    def _error_output(self) -> ErrorOutput | None:
        if self.result is None:
            return None
        is_log = self.kind not in (ToolKind.READ, ToolKind.EDIT, ToolKind.REPLY)
        return ErrorOutput(self.result.text, is_log=is_log)


def steps_of(messages: Sequence[Message], tools: Mapping[str, ToolKind]) -> list[Step]:
    """The one place where calls meet their results. Ids may repeat, even within one batch of calls."""
    steps: list[Step] = []
    by_id: dict[str, list[Step]] = {}
    for at, message in enumerate(messages):
        if message.role == "tool_call":
            if at and messages[at - 1].role != "tool_call":
                by_id.pop(message.call_id, None)
            steps.append(Step(message, None, _kind(message, tools), at, at))
            by_id.setdefault(message.call_id, []).append(steps[-1])
        elif message.role == "tool_result" and (waiting := by_id.get(message.call_id)):
            # The last call stays, since a later result may bring it up to date.
            step = waiting.pop(0) if len(waiting) > 1 else waiting[0]
            step.result, step.result_at = message, at
        elif message.rejection and at:
            steps.append(Step(messages[at - 1], message, ToolKind.REPLY, at - 1, at))
    return steps


def step_from_event(tool: str, arguments: dict[str, Any], output: str, failed: bool | None = None) -> Step:
    """The step that a hook or a caller reports. If nothing says whether it `failed`, its output does."""
    call = Message("tool_call", tool=tool, input=arguments)
    result = Message("tool_result", output, tool=tool)
    if failed is not False:
        result.refused = is_refusal(output)
    step = Step(call, result, _kind(call, {}))
    if failed is None:
        failed = not step.only_looks and shows_failure(output)
    result.failed = failed and not result.refused
    return step


@lru_cache(RECENT)
def _redacted(command: Command) -> Command:
    text = calls.cleaned(command.text)
    return command if text == command.text else Command(text)


def _kind(call: Message, tools: Mapping[str, ToolKind]) -> ToolKind:
    kind = tools.get(call.tool) or guess_kind(call.tool)
    # Some editors are viewers too.
    return ToolKind.READ if kind is ToolKind.EDIT and call.input.get("command") == "view" else kind

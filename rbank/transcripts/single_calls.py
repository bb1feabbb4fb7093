"""Facts of one call, for code that does not read steps yet."""

from rbank.transcripts.calls import patched_paths
from rbank.transcripts.error_lines import failure_in
from rbank.transcripts.message import Message
from rbank.transcripts.step import steps_of


def command_of(call: Message) -> str:
    if call.role != "tool_call":
        return ""
    command = steps_of([call], {})[0].command
    return command.text if command else ""


def edited_paths(call: Message) -> list[str]:
    if call.role != "tool_call":
        return []
    return patched_paths(call) if command_of(call) else steps_of([call], {})[0].edited_paths


def shell_edits(call: Message) -> list[str]:
    return steps_of([call], {})[0].edited_paths if command_of(call) and not patched_paths(call) else []


def error_line(text: str) -> str:
    return failure_in(text).line

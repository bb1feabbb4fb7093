"""A result of one of Gemini CLI's tools, as messages."""

from rbank.transcripts.formats.gemini_wrapping import (
    CANCELLED,
    DENIALS,
    SHELL,
    STILL_RUNNING,
    TIMED_OUT,
    unwrap_result,
)
from rbank.transcripts.message import Message
from rbank.transcripts.turns import command_result, denied_by_hook, result, said


def result_messages(text: str, tool: str, status: str, id: str, call_id: str) -> list[Message]:
    """A call's result, then what a hook added to it."""
    output, code, added = unwrap_result(text, tool)
    if status == "error" and output.startswith(DENIALS):
        return denied_by_hook(output, id, call_id)
    unfinished = tool == SHELL and code is None
    if status == "cancelled" or (unfinished and output.startswith(CANCELLED)):
        message = Message("tool_result", output, id, call_id=call_id, refused=True)
    elif code or (code == 0 and status != "error"):
        # A command that failed is still a call that succeeded.
        message = command_result(output, code, id, call_id)
    elif unfinished and status != "error":
        message = result(output, id, call_id, True if output.startswith(TIMED_OUT) else None)
        message.pending = output.startswith(STILL_RUNNING)
    else:
        message = result(output, id, call_id, status == "error")
    return [message, *said("system", added, id, hidden=True)]

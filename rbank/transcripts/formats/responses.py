"""Items of OpenAI's Responses API, which Codex saves and some message lists hold."""

import re

from rbank.pool.items import as_text
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record, at, embedded
from rbank.transcripts.turns import call, command_result, output_of, result

HEADER_LINE = ("Command: ", "Chunk ID: ", "Exit code: ", "Wall time: ", "Process exited with code ")
END_OF_HEADER = "\nOutput:\n"
STATUS = re.compile(
    r"(?m)^(?:(?:Process exited with code|Exit code:) (-?\d+)|Process running with session ID (\d+))$"
)


def tool_item(item: Record, id: str) -> Message | None:
    """The call or result that this item is, if it is one."""
    kind = as_text(item.get("type"))
    if kind.endswith("_call"):
        name = item.get("name") or ("shell" if kind == "local_shell_call" else kind.removesuffix("_call"))
        return call(
            name, item.get("arguments") or item.get("input") or item.get("action"), id, item.get("call_id")
        )
    if kind.endswith("_output"):
        return _result(output_of(item.get("output")), id, as_text(item.get("call_id")))
    return None


def running_process(item: Record) -> str | None:
    """The id under which a command that has not ended can be polled."""
    header, _, _ = output_of(item.get("output")).partition(END_OF_HEADER)
    status = STATUS.search(header)
    return status[2] if status else None


def _result(text: str, id: str, call_id: str) -> Message:
    if text.startswith('{"') and '"exit_code"' in text:
        wrapped = embedded(text)
        if (code := at(wrapped, "metadata", "exit_code")) is not None:
            return command_result(as_text(wrapped.get("output")), code, id, call_id)
    if text.startswith(HEADER_LINE):
        header, _, output = text.partition(END_OF_HEADER)
        if (status := STATUS.search(header)) is None:
            return result(output or text, id, call_id)
        message = command_result(output, status[1] or 0, id, call_id)
        message.pending = status[2] is not None
        return message
    return result(text, id, call_id)

"""One message in the shape of a chat API. Message lists and several harnesses save these."""

from collections.abc import Iterable, Sequence
from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats import any_wording
from rbank.transcripts.formats.responses import tool_item
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message, Role
from rbank.transcripts.records import (
    ANTHROPIC_INPUT,
    Record,
    as_flag,
    as_record,
    as_records,
    embedded,
    total,
)
from rbank.transcripts.turns import (
    NOT_TEXT,
    call,
    from_blocks,
    function_calls,
    output_of,
    result,
)

SPEAKERS: dict[str, Role] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
RESULT_ROLES = ("tool", "function", "tool_result")
# An entry with none of these is bookkeeping.
CONTENTS = ("content", "parts", "text", "message", "arguments", "output")


def messages_of(entries: Sequence[Record]) -> list[Message]:
    return [part for position, entry in enumerate(entries, 1) for part in parts_of(entry, position)]


def parts_of(entry: Record, position: int) -> list[Message]:
    """One saved message as its text, calls and results."""
    id = as_text(entry.get("id")) or str(position)
    role, content = as_text(entry.get("role")), entry.get("content", entry.get("parts"))
    hidden = as_flag(entry.get("hidden"))
    if role == "tool_call":
        details = as_record(embedded(content) if isinstance(content, str) else content)
        name, arguments = (
            details.get("tool") or details.get("name"),
            details.get("input", details.get("arguments")),
        )
        parts = [call(name, arguments if details else content, id, _call_id(details) or _call_id(entry))]
    elif role in RESULT_ROLES:
        parts = [_result(entry, content, id)]
    elif role in SPEAKERS:
        parts = from_blocks(
            SPEAKERS[role], content or entry.get("text"), id, flagged=False, wording=any_wording()
        )
        if calls := entry.get("tool_calls") or entry.get("function_call"):
            parts += function_calls(as_records(calls if isinstance(calls, list) else [calls]), id)
    else:
        parts = [item] if (item := tool_item(entry, id)) else []
    for part in parts:
        part.hidden = part.hidden or hidden
    return parts


def unread(entries: Iterable[Record]) -> list[str]:
    """Warnings of the messages and the tool blocks in which `parts_of` finds none of the known shapes."""
    roles, kinds, blocks = [], [], []
    for entry in entries:
        role, kind = as_text(entry.get("role")), as_text(entry.get("type"))
        if role in SPEAKERS:
            for block in as_records(entry.get("content", entry.get("parts"))):
                blocks += _unknown_tool_shapes(block)
        elif role in ("tool_call", *RESULT_ROLES) or kind.endswith(("_call", "_output")) or kind in NOT_TEXT:
            continue
        elif role:
            roles.append(role)
        elif not entry.keys().isdisjoint(CONTENTS):
            kinds.append(kind)
    return [
        *left_out(roles, "message", "an unknown role"),
        *left_out(kinds, "message", "no role and an unknown type"),
        *left_out(blocks, "tool block", "an unknown shape"),
    ]


def _unknown_tool_shapes(block: Record) -> list[str]:
    """A block names its kind in `type`, or by its key, as in {"functionCall": …}."""
    kinds = [as_text(block["type"])] if "type" in block else list(block)
    about_tools = [kind for kind in kinds if kind.startswith(("tool", "function"))]
    return [kind for kind in about_tools if not kind.endswith(("tool_use", "tool_result"))]


def token_counts(usages: Iterable[Any]) -> tuple[int | None, int | None]:
    """Input, with the cache, and output."""
    known = as_records(list(usages))
    inputs = (usage.get(key) for usage in known for key in _input_fields(usage))
    return total(inputs), total(usage.get("completion_tokens", usage.get("output_tokens")) for usage in known)


def _input_fields(usage: Record) -> tuple[str, ...]:
    return ("prompt_tokens",) if "prompt_tokens" in usage else ANTHROPIC_INPUT


def _call_id(record: Record) -> Any:
    return record.get("tool_call_id") or record.get("call_id") or record.get("tool_use_id")


def _result(entry: Record, content: Any, id: str) -> Message:
    details = {**entry, **content} if isinstance(content, dict) and "tool_name" in content else entry
    flag = details.get("is_error", details.get("isError", details.get("error")))
    text = output_of(details.get("text", content))
    tool = details.get("tool_name") or details.get("name")
    return result(text, id, _call_id(details), None if flag is None else as_flag(flag), tool)

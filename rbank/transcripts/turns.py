"""Builds messages from the pieces that most formats share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby, islice
from typing import Any

from rbank.pool.items import as_text
from rbank.system.jsonio import dumps
from rbank.text.bare_reply import is_bare_reply
from rbank.text.memory_tag import TAG, strip_blocks
from rbank.text.plain import digest
from rbank.transcripts.message import Message, Role
from rbank.transcripts.records import Record, as_flag, as_number, as_record, embedded, type_of
from rbank.transcripts.results import is_hook_denial, is_refusal, shows_failure
from rbank.transcripts.wording import PLAIN, Wording

# How many open calls are searched for the one that a result answers.
WIDEST_BATCH = 64
NOT_TEXT = ("thinking", "redacted_thinking", "reasoning")


def text_of(content: Any) -> str:
    """The text in a string, a block or a list of blocks. Images and reasoning have none."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for block in content if (text := _block_text(block)))
    return _block_text(content)


def _block_text(block: Any) -> str:
    if not isinstance(block, dict):
        return as_text(block)
    if type_of(block) in NOT_TEXT or block.get("thought") is True:
        return ""
    return as_text(block.get("text") or block.get("refusal"))


def output_of(content: Any) -> str:
    """A result as text. Data that is not in text blocks is given as JSON."""
    if text := text_of(content):
        return text
    first = content[0] if isinstance(content, list) and content else content
    is_data = isinstance(first, dict) and not first.keys() & {"type", "text"}
    return dumps(content).decode() if is_data else ""


def said(role: Role, text: str, id: str, hidden: bool = False, *, wording: Wording = PLAIN) -> list[Message]:
    """A turn's text as messages: none if it is blank, and a user's words apart from the host's."""
    if not text or text.isspace():
        return []
    if role != "user" or hidden:
        return [Message(role, text, id, hidden)]
    messages = []
    for piece in wording.pieces(text):
        message = Message(role, piece.text, id, summary=piece.kind == "summary")
        message.hidden = piece.kind in ("host", "interruption")
        message.interruption = piece.kind == "interruption"
        messages.append(message)
    return messages


def call(tool: Any, arguments: Any, id: str, call_id: Any = "") -> Message:
    """A call whose arguments are an object, an object as JSON text, or anything else (then named `input`)."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        parsed = embedded(arguments)
        arguments = arguments if parsed is None else parsed
    if not isinstance(arguments, dict):
        arguments = {"input": arguments} if arguments else {}
    return Message("tool_call", "", id, False, False, as_text(tool) or "tool", as_text(call_id), arguments)


def result(text: str, id: str, call_id: Any = "", failed: bool | None = None, tool: Any = "") -> Message:
    """A result. Where the format does not say whether it `failed`, its text decides."""
    message = Message("tool_result", text, id, False, False, as_text(tool), as_text(call_id))
    if failed is not False:
        message.refused = is_refusal(text)
        message.failed = not message.refused and (failed or shows_failure(text))
    return message


def command_result(output: str, code: Any, id: str, call_id: Any = "") -> Message:
    """The result of a command. A failure opens with its exit code, which may be all there is to see."""
    number = as_number(code)
    if number:
        return result(f"Exit code {int(number)}\n{output}", id, call_id, True)
    return result(output, id, call_id, None if number is None else False)


def from_blocks(
    role: Role, content: Any, id: str, *, hidden: bool = False, flagged: bool, wording: Wording = PLAIN
) -> list[Message]:
    """Content in Anthropic's shape. With `flagged`, a result that lacks `is_error` did not fail."""
    if isinstance(content, str):
        return _with_speech_joined(said(role, content, id, hidden, wording=wording))
    messages: list[Message] = []
    for block in content if isinstance(content, list) else [content]:
        kind = type_of(block) if isinstance(block, dict) else ""
        if kind.endswith("tool_use"):
            messages.append(call(block.get("name"), block.get("input"), id, block.get("id")))
        elif kind.endswith("tool_result"):
            flag = block.get("is_error", False if flagged else None)
            failed = flag if flag is None else as_flag(flag)
            text, call_id = output_of(block.get("content")), block.get("tool_use_id")
            if failed and is_hook_denial(text):
                messages += denied_by_hook(text, id, call_id)
            else:
                messages.append(result(text, id, call_id, failed))
        elif kind not in NOT_TEXT:
            messages += said(role, _block_text(block), id, hidden, wording=wording)
    return _with_speech_joined(messages)


def _with_speech_joined(messages: list[Message]) -> list[Message]:
    """Text blocks side by side are one thing said."""
    if len(messages) < 2:
        return messages
    joined: list[Message] = []
    for is_speech, group in groupby(messages, lambda m: m.typed or (m.role == "assistant" and not m.hidden)):
        parts = list(group)
        if is_speech:
            parts = [Message(parts[0].role, "\n".join(part.text for part in parts), parts[0].id)]
        joined += parts
    return joined


def function_calls(calls: Iterable[Record], id: str) -> list[Message]:
    """Calls in OpenAI's shape, with the name and arguments under `function` or beside the id."""
    messages = []
    for entry in calls:
        function = as_record(entry.get("function") or entry.get("custom")) or entry
        arguments = function.get("arguments") or function.get("args") or function.get("input")
        messages.append(call(function.get("name"), arguments, id, entry.get("id")))
    return messages


def join_calls(messages: Sequence[Message]) -> None:
    """Give each result its call's tool and id. With no id, it answers the last batch's first open call."""
    calls: dict[str, Message] = {}
    waiting: dict[str, Message] = {}
    in_batch = False
    for position, message in enumerate(messages):
        if message.role == "tool_call":
            if not in_batch:
                waiting = {}
            message.call_id = message.call_id or f"call_{position}"
            calls[message.call_id] = waiting[message.call_id] = message
        elif message.role == "tool_result":
            answered = (
                calls.get(message.call_id) if message.call_id else _first_fitting(waiting, message.tool)
            )
            if answered:
                message.tool, message.call_id = answered.tool, answered.call_id
                waiting.pop(answered.call_id, None)
        in_batch = message.role == "tool_call"


def _first_fitting(waiting: dict[str, Message], tool: str) -> Message | None:
    return next((each for each in islice(waiting.values(), WIDEST_BATCH) if tool in ("", each.tool)), None)


def run_id(*facts: object, messages: Sequence[Message] = ()) -> str:
    """An id from facts that a run has from its start, and from the messages that tell it from others."""
    parts = [part for m in messages for part in (m.role, m.id, m.text, m.tool, m.call_id, str(m.input))]
    known = (fact.isoformat() if isinstance(fact, datetime) else as_text(fact) for fact in facts)
    return digest(*known, *parts, length=16)


def opening(messages: Sequence[Message]) -> Sequence[Message]:
    """The first exchange: up to the first tool result, or the first answer. It stays as a run grows."""
    asked, answer = False, None
    for position, message in enumerate(messages):
        if message.role == "tool_result":
            return messages[: position + 1]
        if answer is not None and message.id != answer and message.role != "tool_call":
            return messages[:position]
        # Many chats open with one greeting, and get one answer to it.
        asked = asked or (message.role == "user" and not is_bare_reply(message.text))
        if asked and message.role == "assistant":
            answer = message.id
    return messages


def denied_by_hook(text: str, id: str, call_id: Any = "") -> list[Message]:
    """The result of a call that a hook would not let run, and any block of rbank's in the hook's reason."""
    refusal = Message("tool_result", strip_blocks(text), id, call_id=as_text(call_id), refused=True)
    return [refusal, Message("system", text, id, hidden=True)] if TAG in text else [refusal]


def turned_down(reply: str, complaint: str, id: str) -> list[Message]:
    """A reply, which may be empty or lost, and the harness's complaint about its format."""
    return [
        Message("assistant", reply, id, hidden=not reply.strip()),
        Message("user", complaint, id, hidden=True, rejection=True),
    ]


def with_task(messages: list[Message], task: str) -> list[Message]:
    """Make `task` the first request, where a prompt holds it. Its template and earlier turns are hidden."""
    task = task.strip()
    asking = [at for at, message in enumerate(messages) if message.typed and task and task in message.text]
    if not asking:
        return messages
    # A demonstration may hold the task's words too, so a prompt that is just the task comes first.
    start = next((at for at in asking if messages[at].text.strip() == task), asking[0])
    earlier = [replace(each, hidden=each.role != "system") for each in messages[:start] if not each.is_tool]
    prompt = messages[start]
    template = [] if prompt.text.strip() == task else [replace(prompt, hidden=True)]
    return [*earlier, *template, replace(prompt, text=task), *messages[start + 1 :]]

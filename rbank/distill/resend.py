"""A conversation as messages to send on: the system prompt, a briefing, and the tail that was kept."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rbank.distill.conversation import is_shown
from rbank.distill.cutoff import Span
from rbank.errors import RbankError
from rbank.system import jsonio
from rbank.system.files import decode
from rbank.text.redact import redact_all
from rbank.transcripts.formats import chat
from rbank.transcripts.formats.chat_messages import parts_of
from rbank.transcripts.formats.lists import saved_lists
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record, as_flag, as_records, records_in
from rbank.transcripts.step import steps_of
from rbank.transcripts.transcript import Transcript

# Bytes and signatures: a mask would break them, and random text can have the shape of a key.
OPAQUE = ("signature", "thought_signature", "thoughtSignature", "encrypted_content", "file_data")
MEDIA = ("base64", "redacted_thinking")


def already_fits(transcript: Transcript, budget: int) -> bool:
    """Whether the conversation, without its system prompt, is no longer than a briefing may be."""
    for message in filter(is_shown, transcript.messages):
        budget -= len(message.text) + (len(jsonio.dumps(message.input)) if message.input else 0)
        if budget < 0:
            return False
    return True


def messages_to_send(transcript: Transcript, span: Span, briefing: str, data: bytes) -> Any:
    """A message list keeps the shape that it has in `data`. Any other format is given in OpenAI's."""
    opening = [{"role": "user", "content": briefing}] if briefing else []
    saved = _saved_list(transcript, data) if data and transcript.format == "messages" else None
    if saved is None:
        system = [m for m in span.covered.messages if m.role == "system" and not is_shown(m)]
        return _redacted([*_as_openai(system), *opening, *_as_openai(span.tail)])
    entries = saved if isinstance(saved, list) else as_records(saved["messages"])
    system_entries, tail = _split(transcript, len(span.covered.messages), entries)
    messages = [*_redacted(system_entries), *opening, *_redacted(tail)]
    if isinstance(saved, list):
        return messages
    return _redacted(saved | {"messages": []}) | {"messages": messages}


def _saved_list(transcript: Transcript, data: bytes) -> Record | list[Record] | None:
    texts = [message.text for message in transcript.messages]
    for saved in saved_lists(records_in(decode(data, "").encode())):
        if [message.text for message in chat.conversation(saved).messages] == texts:
            return saved
    return None


def _split(
    transcript: Transcript, covered: int, entries: Sequence[Record]
) -> tuple[list[Record], list[Record]]:
    """The system entries among those that the briefing covers, and the entries after them."""
    live = {message.id for message in transcript.messages}
    # Anthropic's system prompt stands beside the list.
    if transcript.messages and transcript.messages[0].role == transcript.messages[0].id == "system":
        covered -= 1
    system, tail = [], []
    for position, entry in enumerate(entries, 1):
        parts = parts_of(entry, position)
        if parts and parts[0].id not in live:
            continue
        if not as_flag(entry.get("hidden")):
            if covered <= 0:
                tail.append(entry)
            elif parts and parts[0].role == "system":
                system.append(entry)
        covered -= len(parts)
    return system, tail


def _as_openai(messages: Sequence[Message]) -> list[Record]:
    """Each call is followed at once by one result, as the API demands."""
    messages = [message for message in messages if message.summary or not message.hidden]
    results = {step.at: step.result.text for step in steps_of(messages, {}) if step.result}
    entries: list[Record] = []
    for is_call, group in groupby(enumerate(messages), key=lambda pair: pair[1].role == "tool_call"):
        if not is_call:
            entries += [{"role": m.role, "content": m.text} for _, m in group if m.role != "tool_result"]
            continue
        calls = dict(group)
        if not entries or entries[-1]["role"] != "assistant":
            entries.append({"role": "assistant", "content": None})
        entries[-1]["tool_calls"] = [_openai_call(call, f"call_{place}") for place, call in calls.items()]
        entries += [
            {"role": "tool", "tool_call_id": f"call_{place}", "content": results.get(place, "(no result)")}
            for place in calls
        ]
    return entries


def _openai_call(call: Message, call_id: str) -> Record:
    function = {"name": call.tool, "arguments": jsonio.dumps(call.input).decode()}
    return {"id": call_id, "type": "function", "function": function}


def _redacted(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    if isinstance(value, dict) and name == "input":
        return redact_all(value)
    if isinstance(value, dict):
        is_media = value.get("type") in MEDIA or name in ("input_audio", "inline_data", "inlineData")
        return {
            key: each if is_media and key == "data" else _redacted(each, key) for key, each in value.items()
        }
    if not isinstance(value, str) or name in OPAQUE:
        return value
    if value.startswith("data:") and ";base64," in value[:100]:
        return value
    if name == "arguments":
        return _redacted_arguments(value)
    return redact_all(value, name)


def _redacted_arguments(text: str) -> Any:
    """Arguments are JSON in a string, and must still parse afterwards."""
    try:
        arguments = jsonio.loads(text)
    except RbankError:
        return redact_all(text)
    masked = redact_all(arguments)
    return text if masked == arguments else jsonio.dumps(masked).decode()

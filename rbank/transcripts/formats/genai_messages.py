"""Messages in OpenTelemetry's GenAI convention: a role and typed parts. Spans and files hold them."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats.chat_messages import SPEAKERS, parts_of, unread
from rbank.transcripts.formats.lists import holds, labelled_lists, listed_run
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, output_of, result, said

WITHOUT_WORDS = ("reasoning", "blob", "file", "uri")


def matches(record: Record) -> bool:
    return holds(record, _is_message)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for labels, entries in labelled_lists(records, _is_message):
        yield listed_run("otel", labels, genai_messages(entries), warnings=_unread(entries))


def genai_messages(entries: list[Record]) -> list[Message]:
    """Some tracers put a chat API's messages where these belong, so those are read too."""
    messages = []
    for position, entry in enumerate(entries, 1):
        if _is_message(entry):
            for part in as_records(entry["parts"]):
                messages += _part(part, as_text(entry["role"]).lower(), str(position))
        else:
            messages += parts_of(entry, position)
    return messages


def _unread(entries: list[Record]) -> list[str]:
    kinds = []
    for entry in filter(_is_message, entries):
        for part in as_records(entry["parts"]):
            if not _is_part(part) and part.get("type") not in WITHOUT_WORDS:
                kinds.append(as_text(part.get("type")))
    # `unread` would take this convention's tool parts for unknown ones.
    others = [entry | {"parts": []} if _is_message(entry) else entry for entry in entries]
    return left_out(kinds, "part") + unread(others)


def _is_message(entry: Record) -> bool:
    return "role" in entry and any(map(_is_part, as_records(entry.get("parts"))))


def _is_part(part: Record) -> bool:
    kind = part.get("type")
    return kind in ("tool_call", "tool_call_response") or (kind == "text" and "content" in part)


def _part(part: Record, role: str, id: str) -> list[Message]:
    kind = part.get("type")
    if kind == "tool_call":
        return [call(part.get("name"), part.get("arguments"), id, part.get("id"))]
    if kind == "tool_call_response":
        text = output_of(part.get("response", part.get("result")))
        return [result(text, id, part.get("id"), tool=part.get("name"))]
    if kind == "text" and role in SPEAKERS:
        return said(SPEAKERS[role], as_text(part.get("content")), id)
    return []


READER = Reader(matches, read, sign='"tool_call_response"')

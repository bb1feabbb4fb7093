"""pydantic-ai: requests and responses, each made of parts."""

from collections.abc import Iterable, Iterator
from operator import methodcaller
from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats.lists import holds, labelled_lists, listed_run
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message, Role
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, output_of, result, said, text_of, turned_down

SPEAKERS: dict[str, Role] = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}
WITHOUT_WORDS = ("thinking", "file", "compaction", "capability")
RESULT_CLASSES = ("AgentRunResult", "AgentRun", "StreamedRunResult", "StreamedRunResultSync")


def matches(record: Record) -> bool:
    return holds(record, _is_message)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for labels, entries in labelled_lists(records, _is_message):
        messages, unknown = _messages(entries)
        yield listed_run(
            "pydantic-ai",
            labels,
            messages,
            times=(stamp for entry in entries for stamp in _times(entry)),
            usages=(entry.get("usage") for entry in entries),
            models=(entry.get("model_name") for entry in entries),
            warnings=left_out(unknown, "part"),
        )


def result_text(content: Any) -> str:
    """What a tool returned. Invalid arguments give a list of errors, which becomes one line."""
    errors = as_records(content)
    if not errors or not all(error.keys() >= {"loc", "msg"} for error in errors):
        return output_of(content)
    return "; ".join(f"{_place(error['loc'])}: {as_text(error['msg'])}" for error in errors)


def _place(location: object) -> str:
    steps = location if isinstance(location, list | tuple) else [location]
    return ".".join(map(as_text, steps)) or "arguments"


def _is_message(record: Record) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


def _times(entry: Record) -> list[object]:
    return [each.get("timestamp") for each in (*as_records(entry.get("parts")), entry)]


def _messages(entries: list[Record]) -> tuple[list[Message], list[str]]:
    """With the kind of each part that could not be read."""
    messages: list[Message] = []
    unknown = []
    given = set()
    for position, entry in enumerate(entries, 1):
        # Every request repeats the instructions.
        if (instructions := as_text(entry.get("instructions"))) not in given:
            given.add(instructions)
            messages += said("system", instructions, str(position), hidden=position > 1)
        if "parts" not in entry:
            unknown.append(as_text(entry.get("kind") or entry.get("role")))
        for part in as_records(entry.get("parts")):
            if (found := _part(part, str(position))) is None:
                unknown.append(as_text(part.get("part_kind")))
            else:
                messages += found
    return messages, unknown


def _part(part: Record, id: str) -> list[Message] | None:
    kind, content = as_text(part.get("part_kind")), part.get("content")
    tool, call_id = part.get("tool_name"), part.get("tool_call_id")
    if kind in SPEAKERS:
        return said(SPEAKERS[kind], text_of(content), id)
    if kind.endswith("tool-call"):
        return [call(tool, part.get("args"), id, call_id)]
    if kind.endswith("tool-return"):
        outcome = part.get("outcome")
        if outcome in ("denied", "interrupted", "skipped"):
            message = result(result_text(content), id, call_id, False, tool)
            message.refused, message.pending = outcome == "denied", outcome != "denied"
            return [message]
        return [result(result_text(content), id, call_id, outcome in ("failed", "retried") or None, tool)]
    if kind == "retry-prompt" and tool:
        return [result(result_text(content), id, call_id, True, tool)]
    if kind in ("retry-prompt", "retry-feedback"):
        return turned_down("", result_text(content), id)
    if kind == "instruction-delta":
        return said("system", as_text(content), id, hidden=True)
    is_bookkeeping = kind.startswith("instruction") or kind.endswith("-delta")
    return [] if is_bookkeeping or kind in WITHOUT_WORDS else None


READER = Reader(
    matches,
    read,
    sign='"part_kind" *:',
    objects={f"pydantic_ai.{name}": methodcaller("all_messages") for name in RESULT_CLASSES},
)

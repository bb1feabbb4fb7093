"""LangChain's messages, however they were dumped, and the LangGraph states that hold them."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from rbank.pool.items import as_text
from rbank.transcripts.formats.chat_messages import SPEAKERS, parts_of, unread
from rbank.transcripts.formats.lists import holds, labelled_lists, listed_run
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_record, as_records, at
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import function_calls, output_of, result, said, text_of

KINDS = ("human", "ai", "system", "tool", "function")
# Where a LangGraph checkpoint, and a thread on its server, keep the state.
STATES = ("channel_values", "values")


def matches(record: Record) -> bool:
    return holds(_state(record), _is_message)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for labels, saved in labelled_lists(map(_state, records), _is_message):
        entries = [_fields(entry) for entry in saved]
        details = [as_record(entry.get("response_metadata")) for entry in entries]
        yield listed_run(
            "langchain",
            labels,
            [part for position, entry in enumerate(entries, 1) for part in _parts(entry, position)],
            usages=(entry.get("usage_metadata") for entry in entries),
            models=(each.get("model_name") or each.get("model") for each in details),
            warnings=unread(entry for entry in entries if _kind(entry) not in KINDS),
        )


def _state(record: Record) -> Record:
    return next((record[key] for key in STATES if at(record, key, "messages")), record)


def _fields(entry: Record) -> Record:
    """`dumpd` puts a message's fields under `kwargs`, and `messages_to_dict` under `data`."""
    if "lc" in entry:
        return as_record(entry.get("kwargs"))
    if isinstance(entry.get("data"), dict):
        return {"type": entry.get("type"), **entry["data"]}
    return entry


def _kind(fields: Record) -> str:
    return as_text(fields.get("type")).strip().lower().removesuffix("messagechunk")


def _is_message(entry: Record) -> bool:
    """Other formats have lines of type `system` or `tool` too, so only the two speakers show this one."""
    fields = _fields(entry)
    return _kind(fields) in ("human", "ai") and "content" in fields and "role" not in fields


def _parts(entry: Record, position: int) -> list[Message]:
    kind, content = _kind(entry), entry.get("content")
    if kind not in KINDS:
        return parts_of(entry, position)
    id = as_text(entry.get("id")) or str(position)
    if kind not in SPEAKERS:
        # "success" is only the default, so the text may still show a failure.
        failed = entry.get("status") == "error" or None
        return [result(output_of(content), id, entry.get("tool_call_id"), failed, entry.get("name"))]
    if at(entry, "additional_kwargs", "lc_source") == "summarization":
        return [Message("user", text_of(content), id, summary=True)]
    calls = as_records(entry.get("tool_calls")) + as_records(entry.get("invalid_tool_calls"))
    return said(SPEAKERS[kind], text_of(content), id) + function_calls(calls, id)


READER = Reader(
    matches,
    read,
    sign='"type" *: *"human"',
    objects={"langgraph.StateSnapshot": attrgetter("values"), "langgraph.GraphOutput": attrgetter("value")},
)

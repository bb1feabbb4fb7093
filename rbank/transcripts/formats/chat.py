"""Message lists: OpenAI's, Anthropic's, and plain ones with `tool_call` and `tool_result` roles."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats import mini_swe_agent
from rbank.transcripts.formats.chat_messages import messages_of, unread
from rbank.transcripts.formats.lists import has_role, holds, listed_run, saved_lists
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records
from rbank.transcripts.transcript import Transcript


def matches(record: Record) -> bool:
    return holds(record, has_role)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(conversation, saved_lists(records))


def conversation(saved: Record | list[Record]) -> Transcript:
    record = {"messages": saved} if isinstance(saved, list) else saved
    entries = as_records(record["messages"])
    if mini_swe_agent.is_bare_list(entries):
        run = mini_swe_agent.trajectory(record)
        run.known_by_opening = run.started_at is None and run.task_id is None
        return run
    run = listed_run(
        "messages",
        record,
        messages_of(entries),
        times=(entry.get("timestamp") or entry.get("created_at") for entry in entries),
        usages=(entry.get("usage") for entry in entries),
    )
    dead = _edited_away(entries)
    run.abandoned = [message for message in run.messages if message.id in dead and message.is_tool]
    run.messages = [message for message in run.messages if message.id not in dead]
    run.warnings += unread(entries)
    return run


def _edited_away(entries: list[Record]) -> set[str]:
    """Where messages name their parents, the ids of the branches that the last message is not on."""
    if not any(entry.get("parent_id") or entry.get("parentId") for entry in entries):
        return set()
    parents: dict[str, str] = {}
    last = ""
    for entry in entries:
        link = as_text(entry.get("parent_id", entry.get("parentId", last)))
        if id := as_text(entry.get("id")):
            parents[id], last = link if link in parents or not link else last, id
    while last in parents:
        last = parents.pop(last)
    return set(parents)


READER = Reader(matches, read, sign='"role" *: *"(?:user|system)"')

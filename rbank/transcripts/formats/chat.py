"""Message lists: OpenAI's, Anthropic's, and plain ones with `tool_call` and `tool_result` roles."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.text.plain import clip, one_line, plural, printable
from rbank.transcripts.formats import any_wording, mini_swe_agent
from rbank.transcripts.formats.chat_messages import RESULT_ROLES, SPEAKERS, messages_of, token_counts
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import (
    END_OF_LIST,
    Record,
    as_records,
    at,
    time_span,
)
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import (
    opening,
    run_id,
    said,
    text_of,
)

RUN_IDS = ("id", "session_id", "conversation_id", "run_id")
IDENTITY = (*RUN_IDS, "task_id", "trial", "agent", "model", "created_at")


def matches(record: Record) -> bool:
    return "role" in record or any("role" in entry for entry in as_records(record.get("messages")))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(conversation, saved_lists(records))


def saved_lists(records: Iterable[Record]) -> Iterator[Record | list[Record]]:
    """Each conversation as it was saved: a list of messages, or an object that holds one."""
    loose: list[Record] = []
    for record in records:
        if "role" not in record and isinstance(record.get("messages"), list):
            yield record
        elif record is not END_OF_LIST:
            loose.append(record)
        elif loose:
            yield loose
            loose = []
    if any("role" in record for record in loose):
        yield loose


def conversation(saved: Record | list[Record]) -> Transcript:
    record = {"messages": saved} if isinstance(saved, list) else saved
    entries = as_records(record["messages"])
    if mini_swe_agent.is_bare_list(entries):
        run = mini_swe_agent.trajectory(record)
        run.known_by_opening = run.started_at is None and run.task_id is None
        return run
    everything = said("system", text_of(record.get("system")), "system") + messages_of(entries)
    dead = _edited_away(entries)
    started, ended = time_span(entry.get("timestamp") or entry.get("created_at") for entry in entries)
    tokens = token_counts([record["usage"]] if record.get("usage") else (at(e, "usage") for e in entries))
    verdicts = (record[key] for key in ("outcome", "reward", "success", "resolved") if key in record)
    outcome = scored(next(verdicts, None))
    # A run with a verdict has ended, so all of it can name it.
    telling = opening(everything) if outcome == "unknown" else everything
    facts = [record.get(key) for key in IDENTITY]
    return Transcript(
        "messages",
        run_id("messages", *facts, started, messages=telling),
        [message for message in everything if message.id not in dead],
        [message for message in everything if message.id in dead and message.is_tool],
        task_id=joined(record.get("task_id")),
        one_task=record.get("task_id") is not None,
        task_type=joined(record.get("task_type")),
        agent=joined(record.get("agent"), record.get("model")),
        outcome=outcome,
        wording=any_wording(),
        known_by_opening=outcome == "unknown" and started is None and not record.keys() & RUN_IDS,
        warnings=_unread(entries),
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _unread(entries: list[Record]) -> list[str]:
    """Warnings of the messages and the tool blocks that have none of the known shapes."""
    roles: Counter[str] = Counter()
    blocks: Counter[str] = Counter()
    for entry in entries:
        role, kind = as_text(entry.get("role")), as_text(entry.get("type"))
        if role in SPEAKERS:
            for block in as_records(entry.get("content", entry.get("parts"))):
                blocks.update(_unknown_tool_shapes(block))
        elif role not in ("", "tool_call", *RESULT_ROLES) and not kind.endswith(("_call", "_output")):
            roles[role] += 1
    warnings = []
    for counts, noun, why in (
        (roles, "message", "an unknown role"),
        (blocks, "tool block", "an unknown shape"),
    ):
        if counts:
            names = clip(one_line(printable(", ".join(counts))), 80)
            warnings.append(f"left out {plural(counts.total(), noun)} with {why} ({names})")
    return warnings


def _unknown_tool_shapes(block: Record) -> list[str]:
    """A block names its kind in `type`, or by its key, as in {"functionCall": …}."""
    kinds = [as_text(block["type"])] if "type" in block else list(block)
    about_tools = [kind for kind in kinds if kind.startswith(("tool", "function"))]
    return [kind for kind in about_tools if not kind.endswith(("tool_use", "tool_result"))]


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

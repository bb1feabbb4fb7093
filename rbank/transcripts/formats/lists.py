"""What all message lists share, whoever wrote them: how they are saved, and the labels round them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rbank.transcripts.formats import any_wording
from rbank.transcripts.formats.chat_messages import token_counts
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message
from rbank.transcripts.records import END_OF_LIST, Record, as_records, time_span
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import opening, run_id, said, text_of

RUN_IDS = ("id", "session_id", "conversation_id", "run_id")
IDENTITY = (*RUN_IDS, "task_id", "trial", "agent", "model", "created_at")

Test = Callable[[Record], object]


def has_role(record: Record) -> bool:
    return "role" in record


def holds(record: Record, is_message: Test) -> bool:
    """Whether this is such a message, or an object with one among its `messages`."""
    return any(map(is_message, [record, *as_records(record.get("messages"))]))


def saved_lists(records: Iterable[Record], is_message: Test = has_role) -> Iterator[Record | list[Record]]:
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
    if any(map(is_message, loose)):
        yield loose


def labelled_lists(records: Iterable[Record], is_message: Test) -> Iterator[tuple[Record, list[Record]]]:
    """Each conversation's labels, if it has any, and its messages."""
    for saved in saved_lists(records, is_message):
        yield ({}, saved) if isinstance(saved, list) else (saved, as_records(saved["messages"]))


def listed_run(
    format: str,
    labels: Record,
    messages: list[Message],
    *,
    times: Iterable[object] = (),
    usages: Iterable[Any] = (),
    models: Iterable[object] = (),
    warnings: Iterable[str] = (),
) -> Transcript:
    """The run of these messages. What `labels` say stands over the messages' own usages and models."""
    messages = said("system", text_of(labels.get("system")), "system") + messages
    started, ended = time_span(times)
    tokens = token_counts([labels["usage"]] if labels.get("usage") else usages)
    verdicts = (labels[key] for key in ("outcome", "reward", "success", "resolved") if key in labels)
    outcome = scored(next(verdicts, None))
    # A run with a verdict has ended, so all of it can name it.
    telling = opening(messages) if outcome == "unknown" else messages
    facts = [labels.get(key) for key in IDENTITY]
    model = labels.get("model") or next(filter(None, models), None)
    return Transcript(
        format,
        run_id(format, *facts, started, messages=telling),
        messages,
        task_id=joined(labels.get("task_id")),
        one_task=labels.get("task_id") is not None,
        task_type=joined(labels.get("task_type")),
        agent=joined(labels.get("agent"), model),
        outcome=outcome,
        wording=any_wording(),
        known_by_opening=outcome == "unknown" and started is None and not labels.keys() & RUN_IDS,
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        warnings=[*warnings, *_not_objects(labels)],
    )


def _not_objects(labels: Record) -> list[str]:
    saved = labels.get("messages")
    entries = saved if isinstance(saved, list) else []
    kinds = [type(entry).__name__ for entry in entries if entry and not isinstance(entry, dict)]
    return left_out(kinds, "message")

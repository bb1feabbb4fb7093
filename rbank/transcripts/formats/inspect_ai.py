"""Inspect's logs. The target, metadata and score explanations of a sample are never read."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from rbank.errors import RbankError
from rbank.pool.items import as_text
from rbank.transcripts.formats.chat_messages import SPEAKERS
from rbank.transcripts.formats.lists import holds, labelled_lists, listed_run
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import (
    END_OF_LIST,
    Record,
    as_number,
    as_record,
    as_records,
    as_time,
    at,
    total,
)
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, result, run_id, said, text_of, with_task

# Correct, partly correct, incorrect and no answer.
GRADES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "no": 0}
INPUT_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")


def matches(record: Record) -> bool:
    return _is_log(record) or _is_sample(record) or holds(record, _is_message)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    lists: list[Record] = []
    for record in records:
        if _is_log(record):
            yield from _log(record)
        elif _is_sample(record):
            yield from _log({"samples": [record]})
        elif lists or record is not END_OF_LIST:
            lists.append(record)
    for labels, entries in labelled_lists(lists, _is_message):
        yield listed_run("inspect", labels, _messages(entries), models=(e.get("model") for e in entries))


def _is_log(record: Record) -> bool:
    return at(record, "eval", "task") is not None and "version" in record


def _is_sample(record: Record) -> bool:
    return record.keys() >= {"epoch", "messages", "target"}


def _is_message(entry: Record) -> bool:
    return "role" in entry and (entry.get("source") == "generate" or isinstance(entry.get("function"), str))


def _log(log: Record) -> Iterator[Transcript]:
    samples, spec = as_records(log.get("samples")), as_record(log.get("eval"))
    if not samples:
        raise RbankError("this Inspect log holds no samples; give a whole log, written with log_samples on")
    values = [_score(sample, as_text(at(spec, "headline_metric", "scorer"))) for sample in samples]
    # On any other scale, such as marks out of ten, 1 is no success.
    is_share = all(0 <= (as_number(value) or 0) <= 1 for value in values)
    for sample, value in zip(samples, values, strict=True):
        yield _sample(sample, spec, scored(value) if is_share else "unknown")


def _score(sample: Record, headline: str) -> object:
    """The value from the log's main scorer, which is its first unless it names another."""
    scores = as_record(sample.get("scores"))
    value = at(scores.get(headline) or next(iter(scores.values()), None), "value")
    return GRADES.get(value.strip().lower(), value) if isinstance(value, str) else value


def _sample(sample: Record, spec: Record, outcome: str) -> Transcript:
    entries = as_records(sample.get("messages"))
    started = as_time(sample.get("started_at"))
    usages = _agents_usages(sample)
    return Transcript(
        "inspect",
        run_id("inspect", sample.get("uuid") or spec.get("eval_id"), sample.get("id"), sample.get("epoch")),
        with_task(_messages(entries), _task(sample.get("input"))),
        # A sample's id alone, such as 1, names no task.
        task_id=joined("inspect", spec.get("task"), sample.get("id")) if spec else None,
        one_task=True,
        task_type=joined(spec.get("task")),
        agent=joined(spec.get("model") or at(sample, "output", "model")),
        outcome=outcome,
        started_at=started,
        ended_at=as_time(sample.get("completed_at")),
        input_tokens=total(usage.get(key) for usage in usages for key in INPUT_TOKENS),
        output_tokens=total(usage.get("output_tokens") for usage in usages),
    )


def _task(given: Any) -> str:
    """In a list of messages, those before the last are demonstrations or history."""
    asked = [entry.get("content") for entry in as_records(given) if entry.get("role") == "user"]
    return text_of(asked[-1]) if asked else as_text(given)


def _agents_usages(sample: Record) -> list[Record]:
    """A sample's total includes the model that graded it, so the calls before scoring are counted."""
    events = takewhile(lambda event: event.get("type") != "scorers", as_records(sample.get("events")))
    usages = as_records([at(event, "output", "usage") for event in events if event.get("event") == "model"])
    return usages or as_records(list(as_record(sample.get("model_usage")).values()))


def _messages(entries: list[Record]) -> list[Message]:
    return [part for position, entry in enumerate(entries, 1) for part in _parts(entry, position)]


def _parts(entry: Record, position: int) -> list[Message]:
    id, role = as_text(entry.get("id")) or str(position), as_text(entry.get("role"))
    text = text_of(entry.get("content"))
    if role in SPEAKERS:
        calls = as_records(entry.get("tool_calls"))
        return said(SPEAKERS[role], text, id) + [
            call(each.get("function"), each.get("arguments"), id, each.get("id")) for each in calls
        ]
    error = as_record(entry.get("error"))
    text = f"{as_text(error.get('message'))}\n{text}".strip()
    message = result(text, id, entry.get("tool_call_id"), bool(error) or None, entry.get("function"))
    if error.get("type") == "approval":
        message.failed, message.refused = False, True
    return [message]


def _saved_log(log: Any) -> Record:
    return {"version": log.version, "eval": log.eval, "samples": log.samples}


def _saved_sample(sample: Any) -> Record:
    """Each of its model events repeats the conversation, and only their token counts are read."""
    saved: Record = sample.model_dump(exclude={"events", "events_data", "attachments", "store", "timelines"})
    saved["events"] = [
        event.model_dump(include={"event": True, "type": True, "output": {"usage"}})
        for event in sample.events
    ]
    return saved


READER = Reader(
    matches,
    read,
    sign='"eval_id" *:',
    tools=tool_table(aid="submit"),
    objects={"inspect_ai.EvalLog": _saved_log, "inspect_ai.EvalSample": _saved_sample},
)

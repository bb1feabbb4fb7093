"""Recognises a transcript by its content, and hands it to the reader of its format."""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from rbank.errors import RbankError
from rbank.system.files import ZIP, decode, display_name, read_expanded
from rbank.text.plain import digest
from rbank.transcripts.formats import readers
from rbank.transcripts.losses import damage_warning, pairing_warnings
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import (
    Record,
    is_json_from_second_line,
    records_in,
    with_plain_labels,
)
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import join_calls
from rbank.transcripts.wording import PLAIN

# A file may open with records of kinds that no reader knows.
LOOK_AHEAD = 50


def read_transcripts(name: str) -> list[Transcript]:
    """The runs in a file or on standard input: at least one."""
    data = read_expanded(name)
    transcripts = parse_transcripts(data, name) if data else []
    if transcripts is None:
        raise RbankError(
            f"{display_name(name)}: not a transcript; give an agent's session or trajectory file, "
            "a JSON list of messages, or text with User: and Assistant: lines"
        )
    if not transcripts:
        raise RbankError(f"{display_name(name)}: the transcript has no messages yet, or only a warm-up")
    return transcripts


def read_messages(messages: object) -> list[Transcript]:
    """The runs in a list of messages, a framework's result, or what a file could hold: at least one."""
    if runs := parse_transcripts(messages_as_json(messages), "the messages"):
        return runs
    raise RbankError(
        f"the messages are not a conversation (got {type(messages).__name__}); give a list in which each has "
        "a role and a content, OpenTelemetry spans, or the result of a run of pydantic-ai, openai-agents, "
        "LangChain, smolagents or inspect-ai"
    )


def messages_as_json(messages: object) -> bytes:
    from rbank.transcripts.objects import as_json

    return as_json(messages)


def parse_transcripts(data: bytes, name: str) -> list[Transcript] | None:
    """The runs in this content: None if it is no transcript, and empty if nothing was said in it yet."""
    if data.startswith(ZIP):
        log = _unpacked(data, name)
        return None if log is None else parse_transcripts(log, name)
    if json.detect_encoding(data) != "utf-8":
        data = data[len(BOM_UTF8) :] if data.startswith(BOM_UTF8) else decode(data, name).encode()
    damaged: list[int] = []
    if re.match(rb"\s*(?:\{|\[\s*[\[{])", data):
        try:
            runs = _read_json(data, name, damaged)
        except RbankError as error:
            raise RbankError(f"{display_name(name)}: {error}") from error
        except RecursionError as error:
            raise RbankError(f"{display_name(name)}: the JSON is nested too deeply") from error
    else:
        runs = _read_text(data, name, damaged)
    if runs is None:
        return None
    runs = [run for run in runs if run.messages or run.abandoned or run.task_id]
    if damaged and not runs:
        raise RbankError(f"{display_name(name)}: line {damaged[0]} is not JSON, and no other holds a message")
    if damaged:
        runs[0].warnings.append(damage_warning(damaged))
    seen: Counter[str] = Counter()
    for run in runs:
        join_calls(run.messages)
        join_calls(run.abandoned)
        run.warnings += pairing_warnings(run.messages)
        # Runs in one file are different runs, even if they open alike.
        seen[run.run_id] += 1
        if seen[run.run_id] > 1:
            run.run_id = digest(run.run_id, str(seen[run.run_id]), length=16)
    return runs


def _unpacked(data: bytes, name: str) -> bytes | None:
    from rbank.transcripts.formats.inspect_archive import unpacked_log

    try:
        return unpacked_log(data)
    except RbankError as error:
        raise RbankError(f"{display_name(name)}: {error}") from error


def _read_text(data: bytes, name: str, damaged: list[int]) -> list[Transcript] | None:
    """Plain text, or else JSON lines of which the first is damaged."""
    if is_json_from_second_line(data):
        with suppress(RbankError, RecursionError):
            if runs := _read_json(data, name, damaged):
                return runs
        damaged.clear()
    from rbank.transcripts.formats import text

    return text.parse(decode(data, name))


def _read_json(data: bytes, name: str, damaged: list[int]) -> list[Transcript] | None:
    records = records_in(data, damaged)
    try:
        reader, opening = _recognise(map(with_plain_labels, records))
    except RbankError:
        if any(re.search(each.sign.encode(), data[:20_000]) for each in readers()):
            raise
        return None
    if reader is None:
        return None
    if reader.needs_plain_labels:
        records = map(with_plain_labels, records)
    heading = reader.heading(opening[-1], name) if reader.heading else []
    runs = list(reader.read(chain(heading, opening, records)))
    for run in runs:
        run.tools = run.tools or reader.tools
        if run.wording is PLAIN:
            run.wording = reader.wording
        if run.user_owns_project and run.place:
            run.task_type = run.place.project
    # What an API or `claude -p` returns is the assistant alone: a reply, and no conversation.
    if runs and all(_is_reply(run) for run in runs):
        return None
    return runs


def _recognise(records: Iterator[Record]) -> tuple[Reader | None, list[Record]]:
    opening = []
    for record in islice(records, LOOK_AHEAD):
        # A pool, a line of `extract` or an episode may carry any other field.
        if "messages" not in record and ("items" in record or record.keys() >= {"id", "outcome"}):
            break
        opening.append(record)
        forms = [record]
        if "role" in record:
            # The first message seldom shows whose list it is.
            opening += islice(records, LOOK_AHEAD)
            forms.append({"messages": opening})
        for reader in readers():
            if any(map(reader.matches, forms)):
                return reader, opening
    return None, opening


def _is_reply(run: Transcript) -> bool:
    if run.task_id or run.abandoned:
        return False
    return (bool(run.messages) or run.format == "messages") and all(
        message.role == "assistant" for message in run.messages
    )

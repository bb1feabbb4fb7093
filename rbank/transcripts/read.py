"""Recognises a transcript by its content, and hands it to the reader of its format."""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import chain, islice

from rbank.errors import RbankError
from rbank.system.files import decode, display_name, read_bytes
from rbank.text.plain import digest
from rbank.transcripts.records import Record, as_records, at, records_in, with_plain_labels
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import join_calls

# A file may open with records of kinds that no signature knows.
LOOK_AHEAD = 50

# The module in formats/ that reads a file with such a record. The first match wins.
SIGNATURES: dict[str, Callable[[Record], object]] = {
    "codex": lambda r: (
        ("payload" in r and r.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"))
        or "record_type" in r
        or (r.keys() >= {"id", "timestamp", "instructions"} and "object" not in r)
    ),
    "gemini": lambda r: "sessionId" in r and "projectHash" in r,
    "claude_code": lambda r: (
        "type" in r
        and (
            r.keys() & {"sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate"}
            or (r["type"] in ("user", "assistant") and at(r, "message", "content") is not None)
        )
    ),
    "tau2": lambda r: isinstance(r.get("simulations"), list),
    "tau_bench": lambda r: "traj" in r and "task_id" in r,
    "swe_agent": lambda r: isinstance(r.get("trajectory"), list) and ("history" in r or "info" in r),
    "mini_swe_agent": lambda r: str(r.get("trajectory_format")).startswith("mini-swe-agent"),
    "atif": lambda r: str(r.get("schema_version")).startswith("ATIF"),
    "daedalus": lambda r: isinstance(r.get("turns"), list) and ("task_instruction" in r or "task_id" in r),
    "openhands": lambda r: "instance_id" in r and "history" in r,
    "openhands_sdk": lambda r: "source" in r and str(r.get("kind")).endswith(("Event", "Condensation")),
    "openhands_events": lambda r: "source" in r and ("action" in r or "observation" in r),
    "chat": lambda r: "role" in r or any("role" in each for each in as_records(r.get("messages"))),
}
# What the opening of a transcript holds, for when its JSON cannot be parsed.
BROKEN = (
    rb'"(?:parentUuid|sessionId|simulations|traj|trajectory|trajectory_format|task_instruction|user_info'
    rb'|reward|mini_version|model_stats|instance_id|tool_call_metadata)"\s*:'
    rb'|"role"\s*:\s*"(?:user|system)"|"ATIF-v|"session_meta"|"source"\s*:\s*"(?:user|agent|environment)"'
)


def read_transcripts(name: str) -> list[Transcript]:
    """The runs in a file or on standard input: at least one."""
    data = read_bytes(name)
    transcripts = parse_transcripts(data, name) if data else []
    if transcripts is None:
        raise RbankError(
            f"{display_name(name)}: not a transcript; give an agent's session or trajectory file, "
            "a JSON list of messages, or text with User: and Assistant: lines"
        )
    if not transcripts:
        raise RbankError(f"{display_name(name)}: the transcript has no messages yet")
    return transcripts


def parse_transcripts(data: bytes, name: str) -> list[Transcript] | None:
    """The runs in this content: None if it is no transcript, and empty if nothing was said in it yet."""
    if json.detect_encoding(data) != "utf-8":
        data = data[len(BOM_UTF8) :] if data.startswith(BOM_UTF8) else decode(data, name).encode()
    if re.match(rb"\s*(?:\{|\[\s*[\[{])", data):
        try:
            runs = _read_json(data)
        except RbankError as error:
            raise RbankError(f"{display_name(name)}: {error}") from error
        except RecursionError as error:
            raise RbankError(f"{display_name(name)}: the JSON is nested too deeply") from error
    else:
        from rbank.transcripts.formats import text

        runs = text.parse(decode(data, name))
    if runs is None:
        return None
    runs = [run for run in runs if run.messages or run.abandoned or run.task_id]
    seen: Counter[str] = Counter()
    for run in runs:
        join_calls(run.messages)
        join_calls(run.abandoned)
        # Runs in one file are different runs, even if they open alike.
        seen[run.run_id] += 1
        if seen[run.run_id] > 1:
            run.run_id = digest(run.run_id, str(seen[run.run_id]), length=16)
    return runs


def _read_json(data: bytes) -> list[Transcript] | None:
    records = map(with_plain_labels, records_in(data))
    try:
        reader, opening = _recognise(records)
    except RbankError:
        if re.search(BROKEN, data[:20_000]):
            raise
        return None
    if reader is None:
        if any(_is_trace(record) for record in opening):
            raise RbankError("OpenTelemetry traces are not read; give the agent's own transcript")
        return None
    runs = list(import_module(f"{__package__}.formats.{reader}").read(chain(opening, records)))
    # What an API or `claude -p` returns is the assistant alone: a reply, and no conversation.
    if runs and all(_is_reply(run) for run in runs):
        return None
    return runs


def _recognise(records: Iterator[Record]) -> tuple[str | None, list[Record]]:
    opening = []
    for record in islice(records, LOOK_AHEAD):
        # A pool, a line of `extract` or an episode may carry any other field.
        if "messages" not in record and ("items" in record or record.keys() >= {"id", "outcome"}):
            break
        opening.append(record)
        for reader, matches in SIGNATURES.items():
            if matches(record):
                return reader, opening
    return None, opening


def _is_reply(run: Transcript) -> bool:
    if run.task_id or run.abandoned:
        return False
    return (bool(run.messages) or run.format == "messages") and all(
        message.role == "assistant" for message in run.messages
    )


def _is_trace(record: Record) -> bool:
    keys = {"resourceSpans", "resource_spans", "batches", "spans", "spanId", "span_id", "spanID"}
    nested = [*as_records(record.get("data"))[:1], *as_records([record.get("context")])]
    return any(each.keys() & keys for each in (record, *nested))

"""OpenTelemetry's spans in one shape, whichever exporter or tracing service saved them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.records import Record, as_flag, as_number, as_record, as_records, as_time, at

# OTLP's names, in JSON's spelling and in Protobuf's, and Tempo's older ones.
RESOURCES = ("resourceSpans", "resource_spans", "batches")
SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
SPAN_IDS = ("spanId", "span_id", "spanID", "context.span_id")
TRACE_IDS = ("traceId", "trace_id", "traceID", "context.trace_id")
PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id")
STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
STATUSES = ("status.code", "status.status_code", "status_code", "attributes.otel.status_code")
STATUS_TEXTS = (
    "status.message",
    "status.description",
    "status_message",
    "attributes.otel.status_description",
)
ERROR_STATUSES = ("2", "ERROR", "STATUS_CODE_ERROR")
# Phoenix nests these lists, where a tracer numbers their entries in the attribute's name.
NUMBERED = ("_messages", ".tool_calls", ".contents")


@dataclass
class Span:
    trace: str
    id: str
    parent: str
    name: str
    started: datetime | None
    ended: datetime | None
    # By their dotted names.
    attributes: Record
    failed: bool
    error: str

    def get(self, *names: str) -> Any:
        return _first(self.attributes, names)


def holds_spans(record: Record) -> bool:
    return bool(record.keys() & set(RESOURCES[:2])) or next(_saved_spans(record), None) is not None


def spans_in(record: Record) -> Iterator[Span]:
    return map(_span, _saved_spans(record))


def _saved_spans(record: Record) -> Iterator[Record]:
    # A chat or its messages may say which span they belong to.
    if record.keys() & {"role", "messages", "content"}:
        return
    ids = record.keys() | as_record(record.get("context")).keys()
    if ids & set(SPAN_IDS) and ids & set(TRACE_IDS):
        yield record
        return
    for key in (*RESOURCES, *SCOPES, "data", "trace", "spans"):
        held = record.get(key)
        for each in [held] if isinstance(held, dict) else as_records(held):
            yield from _saved_spans(each)


def _span(saved: Record) -> Span:
    fields = _flat({**saved, "attributes": _attributes(saved.get("attributes") or saved.get("tags"))})
    attributes = {
        key.removeprefix("attributes."): fields[key] for key in fields if key.startswith("attributes.")
    }
    if "span_kind" in saved:
        attributes.setdefault("openinference.span.kind", saved["span_kind"])
    started, ended = _time(_first(fields, STARTS)), _time(_first(fields, ENDS))
    # Jaeger gives a length in microseconds, and a list of references for the parent.
    if started and not ended and 0 < (length := as_number(saved.get("duration")) or 0) < 1e12:
        ended = started + timedelta(microseconds=length)
    references = (each.get("spanID") for each in as_records(saved.get("references")))
    failed = as_text(_first(fields, STATUSES)).upper() in ERROR_STATUSES
    return Span(
        trace=as_text(_first(fields, TRACE_IDS)),
        id=as_text(_first(fields, SPAN_IDS)),
        parent=as_text(_first(fields, PARENT_IDS) or next(references, None)),
        name=as_text(saved.get("name") or saved.get("operationName")),
        started=started,
        ended=ended,
        attributes=attributes,
        failed=failed or as_flag(attributes.get("error")) or bool(attributes.get("error.type")),
        error=_exception(saved) or as_text(_first(fields, STATUS_TEXTS) or attributes.get("error.type")),
    )


def _exception(saved: Record) -> str:
    events = as_records(saved.get("events") or saved.get("span_events") or saved.get("logs"))
    details = (_attributes(event.get("attributes") or event.get("fields")) for event in events)
    return next(filter(None, (as_text(each.get("exception.message")) for each in details)), "")


def _attributes(saved: object) -> Record:
    """An object already, or a list of keys and values."""
    return as_record(saved) or {
        as_text(each.get("key")): _value(each.get("value")) for each in as_records(saved)
    }


def _value(value: Any) -> Any:
    """OTLP wraps a value in the name of its type, as in {"intValue": "7"}."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_value(each) for each in as_records(at(inner, "values"))]
    return _attributes(at(inner, "values")) if kind.startswith("kvlist") else inner


def _flat(record: Record, prefix: str = "") -> Record:
    """Every value under its dotted path. An object stays as well, since it may be a tool's data."""
    flat = {}
    for key, value in record.items():
        name = prefix + key
        flat[name] = value
        if isinstance(value, list) and name.endswith(NUMBERED):
            value = {str(index): each for index, each in enumerate(value)}
        if isinstance(value, dict):
            flat.update(_flat(value, f"{name}."))
    return flat


def _first(fields: Record, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _time(value: object) -> datetime | None:
    """A date, or a count since 1970 of seconds or any finer unit: its length tells which."""
    digits = as_text(value)
    if digits.isascii() and digits.isdigit() and len(digits) in (16, 19):
        return as_time(int(digits[:16]) / 1e6)
    return as_time(value)

"""The JSON records in a file, and their fields whatever type they were saved with."""

import io
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import orjson

from rbank.errors import RbankError
from rbank.system.jsonio import loads_exactly
from rbank.text.times import parse_time

Record = dict[str, Any]

# A seam has a byte-order mark, and a crash can leave zeros.
NEXT_VALUE = re.compile("[^\\s\ufeff\0]")
BLANK = re.compile(rb"\s*+")
# No count, time or exit code is this large.
LARGEST = 10**15
DECODER = json.JSONDecoder()
# Follows the entries of a top-level list: several lists in one file are several runs.
END_OF_LIST: Record = {}
# OpenAI counts the cache within `prompt_tokens`; Anthropic counts it beside `input_tokens`.
ANTHROPIC_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# The fields that say who speaks or what an entry is, and those under which the formats keep their entries.
LABELS = ("role", "type", "source")
HOLDERS = frozenset(
    (
        "message",
        "messages",
        "content",
        "payload",
        "attachment",
        "$set",
        "history",
        "traj",
        "simulations",
        "steps",
        "output",
    )
)


def records_in(data: bytes, damaged: list[int] | None = None) -> Iterator[Record]:
    """The objects of UTF-8 JSON lines, of one document or of its top-level list.

    A line that is not JSON is skipped, and its number is put in `damaged`. If most are not, or a
    document is broken, this raises RbankError.
    """
    for value in _values(data, [] if damaged is None else damaged):
        for entry in value if isinstance(value, list) else (value,):
            if isinstance(entry, dict):
                yield entry
            elif isinstance(entry, list):
                yield {"messages": entry}
            elif entry and isinstance(entry, str) and isinstance(value, list):
                # For the reader to warn of.
                yield {"type": "str", "text": entry}
        if isinstance(value, list):
            yield END_OF_LIST


def is_json_from_second_line(data: bytes) -> bool:
    """Whether these look like JSON lines, whatever the first line holds."""
    second = re.match(rb'[^\n]*+\n(\{"[^\n]*+)', data)
    return second is not None and isinstance(embedded(second[1].decode(errors="replace")), dict)


def with_plain_labels(record: Record) -> Record:
    """Put each role and type in its plain form. A tool's arguments are not touched."""
    for key in LABELS:
        if key in record and isinstance(label := record[key], str):
            record[key] = _plain_label(label)
    for key in HOLDERS.intersection(record):
        if isinstance(held := record[key], list):
            for entry in held:
                if isinstance(entry, dict):
                    with_plain_labels(entry)
        # An object under `content` is a tool's data.
        elif isinstance(held, dict) and key != "content":
            with_plain_labels(held)
    return record


def type_of(record: Record) -> str:
    """In its plain form, whether or not the record has been through `with_plain_labels`."""
    label = record.get("type")
    return _plain_label(label) if isinstance(label, str) else ""


@lru_cache(1024)
def _plain_label(label: str) -> str:
    """In lower case and ordinary letters, without padding or closing punctuation."""
    return unicodedata.normalize("NFKC", label).strip().rstrip(".。:").lower()


def embedded(text: str) -> Any:
    """The value of JSON that was saved as a string, or None if it is not JSON."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        with suppress(RbankError):
            return _mended(loads_exactly(text))
    return None


def _values(data: bytes, damaged: list[int]) -> Iterator[Any]:
    """A line at a time, so that a long session is never all in memory as objects."""
    sound, first_cause = 0, ""
    lines = io.BytesIO(data)
    for number, line in enumerate(lines, 1):
        try:
            values = _line_values(line)
        except RbankError as error:
            if not sound and not damaged and not is_json_from_second_line(data):
                yield from _documents(data)
                return
            is_last = BLANK.fullmatch(data, lines.tell()) is not None
            is_being_written = is_last and (not data.endswith(b"\n") or _is_cut_short(error))
            if not is_being_written:
                damaged.append(number)
                first_cause = first_cause or str(error).removeprefix("line 1, ")
            continue
        # A line of a broken list or object may be a bare string or number.
        sound += bool(values) and isinstance(values[0], (dict, list))
        yield from values
    if len(damaged) > sound:
        raise RbankError(f"line {damaged[0]}, {first_cause}; most of the lines are damaged")


def _line_values(line: bytes) -> list[Any]:
    try:
        return [orjson.loads(line)]
    except orjson.JSONDecodeError:
        return _documents(line)


def _is_cut_short(error: RbankError) -> bool:
    cause = error.__cause__
    return isinstance(cause, json.JSONDecodeError) and (
        cause.pos >= len(cause.doc) or cause.msg.startswith("Unterminated")
    )


def _documents(data: bytes) -> list[Any]:
    """One document, or any number that `cat` or `jq` put end to end."""
    with suppress(orjson.JSONDecodeError):
        return [orjson.loads(data)]
    values, position = [], 0
    try:
        text = data.decode(errors="surrogatepass").rstrip()
        while start := NEXT_VALUE.search(text, position):
            value, position = DECODER.raw_decode(text, start.start())
            values.append(_mended(value))
    except json.JSONDecodeError as error:
        raise RbankError(f"line {error.lineno}, column {error.colno}: not JSON ({error.msg})") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RbankError(f"line {line}, byte {error.start}: not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise RbankError("a number is too long, or the JSON is nested too deeply") from error
    return values


def _mended(value: Any) -> Any:
    """Hosts clip text in the middle of an emoji, and the half that is left cannot be written as UTF-8."""
    text, count = re.subn("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text) if count else value


def at(value: Any, *keys: str) -> Any:
    """The field at this path, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: object) -> list[Record]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def as_number(value: object) -> float | None:
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return None
    return number if abs(number) < LARGEST else None


def as_flag(value: object) -> bool:
    return value.strip().lower() in ("true", "yes", "1") if isinstance(value, str) else bool(value)


def total(counts: Iterable[object]) -> int | None:
    """A sum of token counts. Replays write zeros where nothing was counted, so zero is unknown."""
    tokens = 0
    for count in counts:
        number = count if type(count) is int and count < LARGEST else as_number(count)
        if number and number > 0:
            tokens += int(number)
    return tokens or None


def as_time(value: object) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except RbankError:
        return None


def time_span(stamps: Iterable[object]) -> tuple[datetime | None, datetime | None]:
    """The first of these times and the latest. One time alone gives no end."""
    known = [moment for stamp in _first_and_latest(list(stamps)) if (moment := as_time(stamp))]
    return known[0] if known else None, max(known) if len(known) > 1 else None


def _first_and_latest(stamps: list[Any]) -> list[Any]:
    """UTC times of one length sort as text, so a long session needs only two parsed. Any others all stay."""
    if len(stamps) < 3 or not isinstance(stamps[0], str):
        return stamps
    length = len(stamps[0])
    if not all(isinstance(stamp, str) and len(stamp) == length and stamp.endswith("Z") for stamp in stamps):
        return stamps
    ends = [stamps[0], max(stamps)]
    return ends if all(stamp[:4].isdigit() and as_time(stamp) for stamp in ends) else stamps

"""The JSON records in a file, and their fields whatever type they were saved with."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import orjson

from rbank.base.errors import RbankError
from rbank.base.times import parse_time
from rbank.services.jsonio import loads_exactly

Record = dict[str, Any]

BOM = b"\xef\xbb\xbf"
# Follows the entries of a top-level list: several lists in one file are several runs.
END_OF_LIST: Record = {}


def records_in(data: bytes) -> Iterator[Record]:
    """The objects of UTF-8 JSON lines, of one document or of its top-level list. Raises RbankError."""
    for value in _values(data):
        for entry in value if isinstance(value, list) else (value,):
            if isinstance(entry, dict):
                yield entry
            elif isinstance(entry, list):
                yield {"messages": entry}
        if isinstance(value, list):
            yield END_OF_LIST


def _values(data: bytes) -> Iterator[Any]:
    """A line at a time, so that a long session is never all in memory as objects."""
    view, start, number, started = memoryview(data), 0, 0, False
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data)
        line, start, number = view[start:end], end, number + 1
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            # Files joined by `cat` have a byte-order mark at each seam.
            if not (text := bytes(line).strip(b"\0 \t\r\n").removeprefix(BOM)):
                continue
            try:
                value = _load_leniently(text)
            except RbankError as error:
                if not started:
                    yield from _documents(data)
                elif data[end:].strip():
                    cause = str(error).removeprefix("line 1, ")
                    raise RbankError(f"line {number}, {cause}; mend or delete that line") from error
                # Otherwise it is the last line, and still being written.
                return
        started = True
        yield value


def _documents(data: bytes) -> list[Any]:
    """One document over many lines, or several that `cat` or `jq` put end to end."""
    try:
        return [orjson.loads(data)]
    except orjson.JSONDecodeError:
        pass
    try:
        return [_load_leniently(data)]
    except RbankError as error:
        if not isinstance(cause := error.__cause__, json.JSONDecodeError) or cause.msg != "Extra data":
            raise
        values, position, gap = [], 0, re.compile(r"\s*")
        try:
            while (position := gap.match(cause.doc, position).end()) < len(cause.doc):  # type: ignore[union-attr]
                value, position = json.JSONDecoder().raw_decode(cause.doc, position)
                values.append(_mended(value))
        except (ValueError, RecursionError):
            raise error from None
        return values


def _load_leniently(data: bytes) -> Any:
    return _mended(loads_exactly(data))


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
    return number if abs(number) < 1e15 else None


def as_flag(value: object) -> bool:
    return value.strip().lower() in ("true", "yes", "1") if isinstance(value, str) else bool(value)


def total(counts: Iterable[object]) -> int | None:
    """A sum of token counts. Replays write zeros where nothing was counted, so zero is unknown."""
    return sum(int(number) for count in counts if (number := as_number(count)) and number > 0) or None


def as_time(value: object) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except RbankError:
        return None


def time_span(stamps: Iterable[object]) -> tuple[datetime | None, datetime | None]:
    """The first and the last of these times. One time alone gives no end."""
    known = [stamp for stamp in stamps if stamp]
    return as_time(known[0]) if known else None, as_time(known[-1]) if len(known) > 1 else None

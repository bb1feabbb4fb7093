"""The JSON values in a text: one document, lines, or indented records, with whatever stands between."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from rbank.errors import RbankError
from rbank.system import jsonio

# `[INFO]` opens a log line, and `[x](y)` a link.
OPENING = re.compile(r'\{|\[\s*+(?:[\[\]{"]|\Z)')
FIRST_OPENING = re.compile(rf"\A\s*+(?:{OPENING.pattern})|^(?:{OPENING.pattern})", re.MULTILINE)
# Files joined by `cat` have a byte-order mark at each seam.
NEXT = re.compile(r"[^\s\ufeff]")
DECODER = json.JSONDecoder(parse_constant=jsonio.Exact)


class Entry(NamedTuple):
    """A value, JSON that is broken, or a line of other text."""

    line: int
    value: Any = None
    # Where and why it cannot be parsed.
    error: str = ""
    prose: str = ""

    @property
    def is_value(self) -> bool:
        return not (self.error or self.prose)


def entries_in(text: str) -> list[Entry]:
    """Empty if no line opens a value. A broken record does not stop the rest."""
    opening = FIRST_OPENING.search(text)
    if not opening:
        return []
    above, rest = text[: opening.start()], text[opening.start() :]
    first_line = above.count("\n") + 1
    entries = list(_stream(above, 1))
    try:
        # The padding keeps the line numbers of an error right.
        return [*entries, Entry(first_line, jsonio.loads_exactly("\n" * (first_line - 1) + rest))]
    except RbankError as error:
        whole = Entry(first_line, error=str(error))
    stream = list(_stream(rest, first_line))
    if stream[0].error and any(entry.prose.startswith((",", "]")) for entry in stream):
        # These are the parts of one broken document, which must not be half imported.
        return [*entries, whole, *(entry for entry in stream if entry.prose)]
    return entries + stream


def _stream(text: str, line: int) -> Iterator[Entry]:
    # A record starts in the first column, so a broken one ends where the next starts.
    for piece in re.split(r"\n(?=\ufeff?[\[{])", text):
        try:
            value = orjson.loads(piece)
        except orjson.JSONDecodeError:
            value = None
        if isinstance(value, dict | list):
            yield Entry(line, value)
        else:
            yield from _entries_of(piece, line)
        line += piece.count("\n") + 1


def _entries_of(piece: str, first_line: int) -> Iterator[Entry]:
    line, start, end = first_line, 0, 0
    while found := NEXT.search(piece, end):
        line += piece.count("\n", start, found.start())
        start = found.start()
        if not OPENING.match(piece, start):
            end = _line_end(piece, start)
            yield Entry(line, prose=piece[start:end])
            continue
        try:
            value, end = DECODER.raw_decode(piece, start)
        except json.JSONDecodeError as error:
            place = f"line {first_line + error.lineno - 1}, column {error.colno}"
            yield Entry(line, error=f"{place}: not JSON ({error.msg})")
            end = _line_end(piece, start)
            if piece[start:end].rstrip().endswith(("{", "[", ",")):
                # The lines below belong to the broken value.
                return
        except (ValueError, RecursionError):
            yield Entry(line, error=f"line {line}: a number is too long, or the JSON is nested too deeply")
            return
        else:
            yield Entry(line, value)


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end

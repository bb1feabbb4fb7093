"""JSON as people really save it, read and written quickly and without loss."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from rbank.errors import RbankError


class Exact(float):
    """NaN or an infinity. orjson would write a plain one as null, and refuses this."""


class Line(NamedTuple):
    number: int
    value: Any
    # Why the line is not JSON, if it is not.
    error: str | None = None


def loads(data: bytes | str) -> Any:
    """Parse one document. Raises RbankError, naming the place."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return loads_exactly(data)


def loads_exactly(data: bytes | str, **options: Any) -> Any:
    """Slower than `loads`, but takes NaN, half an emoji, UTF-16 and integers of any size as they are."""
    try:
        return json.loads(data, parse_constant=Exact, **options)
    except json.JSONDecodeError as error:
        raise RbankError(f"line {error.lineno}, column {error.colno}: not JSON ({error.msg})") from error
    except RecursionError as error:
        raise RbankError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise RbankError(f"not JSON ({error})") from error


def load_lines(text: str) -> Iterator[Line]:
    """Parse each line that is not blank. A bad line does not stop the rest."""
    # Not splitlines(): a JSON string may hold U+2028.
    for number, line in enumerate(text.split("\n"), 1):
        if line and not line.isspace():
            try:
                # Files joined by `cat` have a byte-order mark at each seam.
                yield Line(number, loads(line.removeprefix("\ufeff")))
            except RbankError as error:
                yield Line(number, None, str(error).removeprefix("line 1, "))


def dumps(value: Any, *, indent: bool = False) -> bytes:
    """UTF-8, non-ASCII left as it is, in insertion order."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0)
    except TypeError:
        layout: dict[str, Any] = {"indent": 2} if indent else {"separators": (",", ":")}
        return json.dumps(value, ensure_ascii=False, **layout).encode("utf-8", "backslashreplace")

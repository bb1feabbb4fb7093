"""JSON as people really save it, read and written quickly and without loss."""

import json
import re
from typing import Any

import orjson

from rbank.errors import RbankError


class Exact(float):
    """NaN or an infinity. orjson would write a plain one as null, and refuses this."""


class CutShort(RbankError):
    """The JSON is sound as far as it goes."""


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
        place = f"line {error.lineno}, column {error.colno}"
        if _is_cut_short(error):
            raise CutShort(f"{place}: not JSON (it is cut short)") from error
        raise RbankError(f"{place}: not JSON ({error.msg})") from error
    except UnicodeDecodeError as error:
        if error.end == len(error.object) and error.reason == "unexpected end of data":
            raise CutShort(f"byte {error.start}: not JSON (it is cut short)") from error
        raise RbankError(f"byte {error.start}: not UTF-8 text") from error
    except RecursionError as error:
        raise RbankError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise RbankError(f"not JSON ({error})") from error


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    # A crash can leave zeros where the rest should be.
    rest = error.doc[error.pos :].rstrip("\0 \r\n")
    if error.msg.startswith("Unterminated string") or re.fullmatch(r"[-+.eE]{0,2}|u[0-9a-fA-F]{0,4}", rest):
        return bool(error.doc.strip())
    return any(word.startswith(rest) for word in ("true", "false", "null"))


def dumps(value: Any, *, indent: bool = False) -> bytes:
    """UTF-8, non-ASCII left as it is, in insertion order."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0)
    except TypeError:
        layout: dict[str, Any] = {"indent": 2} if indent else {"separators": (",", ":")}
        return json.dumps(value, ensure_ascii=False, **layout).encode("utf-8", "backslashreplace")

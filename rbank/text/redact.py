"""Masks the secrets in text, in JSON values and in rbank's own records."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any, TypeVar, cast

from rbank.text.plain import printable
from rbank.text.secret_rules import find_secrets
from rbank.text.secret_rules.links import Link
from rbank.text.secret_rules.names import LONGEST_NAME, what_it_holds
from rbank.text.secret_rules.settings import is_secret
from rbank.text.secret_rules.values import MASK, Span, Value

__all__ = ["MASK", "SHORT_FIELD", "redact", "redact_all", "redact_field", "redact_request", "redacted"]

T = TypeVar("T")

# No rule matches less than "pwd=" and four characters.
SHORTEST = 8
# Most short strings of a record are these. No vendor's token is so short.
ID_OR_TIME = re.compile(r"[A-Za-z0-9_.-]{0,19}+|[0-9TZ:.+-]*+")
# Two are the rule. The limit keeps the time linear whatever the text.
MOST_PASSES = 8
EMPTY = ("", (), 0, None)
# A dict is a Mapping too, but is much quicker to test for.
MAPPINGS = (dict, Mapping)
# Below these lengths, a field and a text are remembered.
SHORT_FIELD, SHORT_TEXT = 200, 2000


def redact(text: str) -> str:
    """The text with each secret masked. Redact before clipping: half a secret has lost its shape."""
    if len(text) < SHORTEST or ID_OR_TIME.fullmatch(text):
        return text
    masked = _mask_all(text)
    # A colour code may split a secret, which would be whole again once the code is dropped for printing.
    visible = printable(masked)
    if visible != masked:
        masked_visible = _mask_all(visible)
        if masked_visible != visible:
            return masked_visible
    return masked


def redact_all(value: Any, name: str = "") -> Any:
    """Redact every string in a JSON value. A field's name counts as the setting of its value."""
    if isinstance(value, str):
        return _redact_short_field(name, value) if len(value) < SHORT_FIELD else redact_field(name, value)
    if isinstance(value, dict):
        return _redact_object(value, name)
    if isinstance(value, list):
        return _redact_list(value, name) if value else []
    return value


def redacted(record: T) -> T:
    """A copy with every text redacted, through named tuples, dataclasses, lists and JSON objects."""
    return cast(T, _redact_record(record))


def _redact_record(value: Any) -> Any:
    if isinstance(value, str):
        return _redact_short_text(value) if len(value) < SHORT_TEXT else redact(value)
    if isinstance(value, tuple):
        # Most fields are empty, and a pool may have many lessons.
        fields = [field if field in EMPTY else _redact_record(field) for field in value]
        return tuple.__new__(type(value), fields)
    if isinstance(value, list):
        return type(value)(map(_redact_record, value))
    if isinstance(value, MAPPINGS):
        return _redact_object(value, "")
    if hasattr(value, "__dataclass_fields__"):
        return type(value)(**{name: _redact_record(field) for name, field in vars(value).items()})
    return value


def _redact_object(fields: Mapping[Any, Any], name: str) -> dict[Any, Any]:
    names = list(fields)
    if name == "lesson_keys":
        # These go by the lessons' ids, and "reset-password#0" is no setting.
        names = [""] * len(fields)
    elif "value" in fields and isinstance(fields.get("name"), str):
        # In {"name": "DB_PASSWORD", "value": …}, one field names the other.
        names[names.index("value")] = fields["name"]
    values = map(redact_all, fields.values(), names)
    return dict(zip(_redacted_keys(*fields), values, strict=True))


# Records of one kind have the same keys.
@lru_cache(256, typed=True)
def _redacted_keys(*keys: Any) -> tuple[Any, ...]:
    return tuple(map(redact_all, keys))


def _redact_list(values: list[Any], name: str) -> list[Any]:
    if all(map(isinstance, values, repeat(str))):
        text = "\n".join(values)
        # A patch or a notebook keeps a file as a list of lines, and one line does not show that it is a key.
        if "PRIVATE KEY" in text and (masked := redact(text)) != text:
            return masked.split("\n")
        if "--" not in text:
            return [redact_all(each, name) for each in values]
    redacted = []
    previous = None
    for each in values:
        # Among a command's arguments, a flag names the next one.
        is_flag = isinstance(previous, str) and previous.startswith("--") and "=" not in previous
        redacted.append(redact_all(each, str(previous) if is_flag else name))
        previous = each
    return redacted


def redact_field(name: str, value: str) -> str:
    """As `redact`, for the value of a field that has this name."""
    masked = redact(value)
    # A field that is called just "key" identifies its record.
    if masked != value or name == "key":
        return masked
    holds = what_it_holds(name[-LONGEST_NAME:])
    return MASK if holds and is_secret(name, holds, Value(value, 0, quoted=True), Link.LITERAL) else value


# Episodes repeat their field names, tool names and errors many times over.
_redact_short_field = lru_cache(4096)(redact_field)
# A task's text and id come again with each of its lessons.
_redact_short_text = lru_cache(4096)(redact)
# A run's first request, which may be a long plan, is read for its task's id, its query and its rules in turn.
redact_request = lru_cache(4)(redact)


def _mask_all(text: str) -> str:
    # A mask changes what stands beside the next value, so the text is read again until nothing is found.
    for _ in range(MOST_PASSES):
        spans = find_secrets(text)
        if not spans or (masked := _masked(text, spans)) == text:
            break
        text = masked
    return text


def _masked(text: str, spans: list[Span]) -> str:
    parts = []
    position = 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], MASK]
        position = max(position, end)
    return "".join(parts) + text[position:]

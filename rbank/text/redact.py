"""Masks the secrets in text and in JSON values."""

import re
from functools import lru_cache
from typing import Any

from rbank.text.plain import printable
from rbank.text.secret_rules import NAMES, RULES, Rule

MASK = "[REDACTED]"
# No rule matches less than "pwd=" and four characters.
SHORTEST = 8
# A value is judged by so much of it, which keeps every check quick.
LONGEST_CHECKED = 200


def redact(text: str) -> str:
    """The text with each secret masked. Redact before clipping: half a secret has lost its shape."""
    if len(text) < SHORTEST:
        return text
    masked = _apply_all(text)
    # A colour code may split a secret, which would be whole again once the code is dropped for printing.
    if (visible := printable(masked)) != masked and (again := _apply_all(visible)) != visible:
        return again
    return masked


def redact_all(value: Any, name: str = "") -> Any:
    """Redact every string in a JSON value. A field's name counts as the setting of its value."""
    if isinstance(value, str):
        return _redact_field(name, value) if len(value) < 200 else _redact_field.__wrapped__(name, value)
    if isinstance(value, dict):
        return {redact_all(key): redact_all(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_all(each, name) for each in value]
    return value


# Episodes repeat their field names, tool names and errors many times over.
@lru_cache(4096)
def _redact_field(name: str, value: str) -> str:
    if re.search(rf"(?:{NAMES})$", name[-24:]) and f'="{MASK}"' in redact(f'{name}="{value}"'):
        return MASK
    return redact(value)


def _apply_all(text: str) -> str:
    lowered = text.lower()
    for rule in RULES:
        for hint in rule.hints:
            if hint in lowered:
                text = _apply(rule, text)
                break
    return text


def _apply(rule: Rule, text: str) -> str:
    def mask(match: re.Match[str]) -> str:
        group = match.lastindex or 0
        # The full stop of a sentence, or the bracket round it, is not part of the secret.
        value = match[group].rstrip(".)") if match.lastgroup == "bare" else match[group]
        start = match.start(group) - match.start()
        head, rest = match[0][:start], match[0][start + len(value) :]
        secret = MASK not in value and rule.check(match, value[:LONGEST_CHECKED])
        return head + (MASK if secret else value) + rest

    return re.sub(rule.pattern, mask, text)

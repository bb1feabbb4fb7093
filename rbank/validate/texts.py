"""Checks of every string in a pool, wherever it stands: secrets, hidden characters and conflict markers."""

import re
from functools import lru_cache
from typing import Any

from rbank.pool.items import echoes_tags
from rbank.text.plain import INVISIBLE
from rbank.text.redact import SHORT_FIELD, redact_field
from rbank.validate.problems import Problem
from rbank.validate.reading import RepeatedKeys

CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7}|\|{7})(?: |\r?$)|^={7}\r?$"


def check_texts(value: Any, name: str) -> list[Problem]:
    """Each problem's place starts at this value, so that none is spelled out for a sound string."""
    if isinstance(value, str):
        return _check_short(name, value) if len(value) < SHORT_FIELD else _check_long(name, value)
    if isinstance(value, dict):
        return _check_object(value)
    problems = []
    if isinstance(value, list):
        for index, each in enumerate(value):
            if found := check_texts(each, name):
                problems += within(f"[{index}]", found)
    return problems


def check_key(key: str, fields: dict[str, Any]) -> list[Problem]:
    problems = []
    if isinstance(fields, RepeatedKeys) and key in fields.repeated:
        problems.append(Problem("duplicate-key", "", "stands twice in one object; readers see only the last"))
    if not key.isidentifier() or len(key) > 16:
        problems += check_texts(key, "")
    return problems


def within(place: str, problems: list[Problem]) -> list[Problem]:
    return [problem._replace(where=place + problem.where) for problem in problems]


def _check_object(fields: dict[str, Any]) -> list[Problem]:
    problems = []
    has_odd_keys = isinstance(fields, RepeatedKeys) or _has_bad_key(*fields)
    for key, value in fields.items():
        # Such a text need not be searched again: it is half of the pool.
        found = [] if key == "text" and echoes_tags(fields) else check_texts(value, key)
        if has_odd_keys:
            found = check_key(key, fields) + found
        if found:
            problems += within(f".{key}", found)
    return problems


# Records of one kind have the same keys.
@lru_cache(256)
def _has_bad_key(*keys: str) -> bool:
    return any(check_key(key, {}) for key in keys)


def _check_text(name: str, text: str) -> list[Problem]:
    problems = []
    if redact_field(name, text) != text:
        problems.append(Problem("secret", "", "holds what looks like a secret; remove it, and revoke it"))
    is_plain = text.replace("\n", "").isprintable()
    if not is_plain and (found := re.search(f"{INVISIBLE}|[\ud800-\udfff]", text)):
        message = f"U+{ord(found[0]):04X} at character {found.start() + 1} is invisible or a control"
        problems.append(Problem("invisible-character", "", message))
    if "<<<<<<<" in text and len(re.findall(CONFLICT_MARKER, text)) > 2:
        problems.append(Problem("conflict-text", "", "the text holds merge-conflict markers"))
    return problems


# Records repeat their tool names and commands many times over, and a task's text comes with each lesson.
_check_short = lru_cache(4096)(_check_text)
_check_long = lru_cache(8)(_check_text)

"""Checks a pool's bytes from the outside in, and reports all that it can rather than the first fault."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rbank.context.fields import CAPS
from rbank.errors import RbankError
from rbank.obstacles.record import fault_in
from rbank.pool.episodes import parse_episode
from rbank.pool.serialize import SECTIONS, check_curation, check_version
from rbank.system import jsonio
from rbank.validate.items import check_items
from rbank.validate.problems import Problem
from rbank.validate.reading import LongList, read_document
from rbank.validate.texts import CONFLICT_MARKER, check_key, check_texts, within

CUT_SHORT = "the file is cut short; `--fix` recovers what is whole, and keeps a copy"


def check_pool(data: bytes) -> list[Problem]:
    encoding = json.detect_encoding(data)
    try:
        problems = list(_check_document(read_document(data)))
    except jsonio.CutShort as error:
        return [Problem("broken-json", str(error).partition(": ")[0], CUT_SHORT)]
    except RbankError as error:
        where, _, cause = str(error).partition(": ")
        broken = Problem("broken-json", where, cause) if cause else Problem("broken-json", "$", str(error))
        return _conflict_markers(data.decode(encoding, "replace")) or [broken]
    if encoding != "utf-8":
        problems.insert(
            0, Problem("encoding", "byte 0", f"saved as {encoding}; other tools need plain UTF-8")
        )
    return problems


def _conflict_markers(text: str) -> list[Problem]:
    message = "a merge was left unfinished; `rbank setup git` lets git merge pools by itself"
    lines = (number for number, line in enumerate(text.split("\n"), 1) if re.match(CONFLICT_MARKER, line))
    return [Problem("conflict-marker", f"line {number}", message) for number in lines]


def _check_document(document: Any) -> Iterator[Problem]:
    if not isinstance(document, dict) or not isinstance(document.get("items"), list | LongList):
        yield Problem(
            "wrong-shape",
            "items" if isinstance(document, dict) else "$",
            'a pool is an object with an "items" list',
        )
        return
    try:
        check_version(document.get("format_version"))
    except RbankError as error:
        yield Problem("format-version", "format_version", str(error))
        return
    sections: dict[str, Any] = {}
    in_texts: dict[str, list[Problem]] = {}
    for name, kind in SECTIONS.items():
        if isinstance(document.get(name), LongList):
            sections[name] = _checking_texts(document[name], name, in_texts.setdefault(name, []))
        elif isinstance(document.get(name), kind | None):
            sections[name] = document.get(name) or kind()
        else:
            yield Problem("wrong-shape", name, f"must be {'a list' if kind is list else 'an object'}")
    yield from check_items(sections["items"])
    yield from _check_episodes(sections.get("episodes", []))
    yield from _check_contexts(sections.get("contexts", {}))
    try:
        check_curation(sections.get("curation", {}))
    except RbankError as error:
        yield Problem("wrong-shape", *str(error).split(": ", 1))
    for name, value in document.items():
        found = in_texts[name] if name in in_texts else check_texts(value, name)
        yield from within(name, check_key(name, document) + found)


def _check_episodes(episodes: Iterable[Any]) -> Iterator[Problem]:
    first_use: dict[str, str] = {}
    for index, record in enumerate(episodes):
        place = f"episodes[{index}]"
        if not isinstance(record, dict):
            yield Problem("wrong-shape", place, "an episode must be an object")
            continue
        try:
            name = parse_episode(record)["id"]
        except RbankError as error:
            yield Problem("bad-episode", place, str(error))
            continue
        if fault := fault_in(record):
            yield Problem("bad-episode", place, fault)
        if (first := first_use.setdefault(name, place)) != place:
            yield Problem("duplicate-id", f"{place}.id", f"{name!r} is already used by {first}")


def _check_contexts(contexts: dict[str, Any]) -> Iterator[Problem]:
    for name, context in contexts.items():
        if not isinstance(context, dict):
            yield Problem("bad-context", f"contexts.{name}", "must be an object")
            continue
        for field in CAPS:
            entries = context.get(field, [])
            if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
                yield Problem("bad-context", f"contexts.{name}.{field}", "must be a list of texts")


def _checking_texts(records: LongList, name: str, problems: list[Problem]) -> Iterator[Any]:
    """The records, whose texts are checked on the way, so that each is parsed only once."""
    for index, record in enumerate(records):
        if found := check_texts(record, name):
            problems += within(f"[{index}]", found)
        yield record

"""Checks a pool's bytes from the outside in, and reports all that it can rather than the first fault."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rbank.context.fields import CAPS
from rbank.errors import RbankError
from rbank.obstacles.record import fault_in
from rbank.pool.episodes import parse_episode
from rbank.pool.items import as_text, item_text, tags_of
from rbank.pool.serialize import SECTIONS, check_curation, check_version
from rbank.system import jsonio
from rbank.text.plain import INVISIBLE
from rbank.text.redact import redact_all
from rbank.validate.items import check_items
from rbank.validate.problems import Problem

CUT_SHORT = "the file is cut short; `--fix` recovers what is whole, and keeps a copy"
CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7}|\|{7})(?: |\r?$)|^={7}\r?$"


class _Object(dict[str, Any]):
    """An object in which a key stands twice."""

    repeated: set[str]


def check_pool(data: bytes) -> list[Problem]:
    encoding = json.detect_encoding(data)
    try:
        document = jsonio.loads_exactly(data, object_pairs_hook=_note_repeats)
    except jsonio.CutShort as error:
        return [Problem("broken-json", str(error).partition(": ")[0], CUT_SHORT)]
    except RbankError as error:
        where, _, cause = str(error).partition(": ")
        broken = Problem("broken-json", where, cause) if cause else Problem("broken-json", "$", str(error))
        return _conflict_markers(data.decode(encoding, "replace")) or [broken]
    problems = list(_check_document(document))
    if encoding != "utf-8":
        problems.insert(
            0, Problem("encoding", "byte 0", f"saved as {encoding}; other tools need plain UTF-8")
        )
    return problems


def _note_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) == len(pairs):
        return record
    marked = _Object(record)
    marked.repeated = {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}
    return marked


def _conflict_markers(text: str) -> list[Problem]:
    message = "a merge was left unfinished; `rbank setup git` lets git merge pools by itself"
    lines = (number for number, line in enumerate(text.split("\n"), 1) if re.match(CONFLICT_MARKER, line))
    return [Problem("conflict-marker", f"line {number}", message) for number in lines]


def _check_document(document: Any) -> Iterator[Problem]:
    if not isinstance(document, dict) or not isinstance(document.get("items"), list):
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
    sections = {}
    for name, kind in SECTIONS.items():
        if isinstance(document.get(name), kind | None):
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
    yield from _check_texts(document, "", "")


def _check_episodes(episodes: list[Any]) -> Iterator[Problem]:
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


def _check_texts(value: Any, place: str, name: str) -> Iterator[Problem]:
    """Every string, wherever it stands."""
    if isinstance(value, str):
        yield from _check_text(value, place, name)
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _check_texts(each, f"{place}[{index}]", name)
    elif isinstance(value, dict):
        for key, each in value.items():
            inner = f"{place}.{key}" if place else key
            if isinstance(value, _Object) and key in value.repeated:
                yield Problem("duplicate-key", inner, "stands twice in one object; readers see only the last")
            if not key.isidentifier() or len(key) > 16:
                yield from _check_text(key, inner, "")
            if key != "text" or not _echoes_tags(value):
                yield from _check_texts(each, inner, key)


def _echoes_tags(item: dict[str, Any]) -> bool:
    """Such a text need not be searched again: it is half of the pool."""
    tags = tags_of(item)
    return bool(
        item["text"] == item_text(*(as_text(tags.get(name)) for name in ("title", "description", "content")))
    )


def _check_text(text: str, place: str, name: str) -> Iterator[Problem]:
    if redact_all(text, name) != text:
        yield Problem("secret", place, "holds what looks like a secret; remove it, and revoke it")
    if not text.replace("\n", "").isprintable() and (
        found := re.search(f"{INVISIBLE}|[\ud800-\udfff]", text)
    ):
        message = f"U+{ord(found[0]):04X} at character {found.start() + 1} is invisible or a control"
        yield Problem("invisible-character", place, message)
    if "<<<<<<<" in text and len(re.findall(CONFLICT_MARKER, text)) > 2:
        yield Problem("conflict-text", place, "the text holds merge-conflict markers")

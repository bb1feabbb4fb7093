"""The layout of `pool.json`: how it splits into sections, what each must be, and how each is written."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, TypedDict, TypeVar

import msgspec
import xxhash

from rbank.errors import RbankError
from rbank.system import jsonio

T = TypeVar("T")
# A view spares a copy.
Text = bytes | memoryview

FORMAT_VERSION = 2
PIECE = 1 << 16
# A list is read and written so many records at a time, so that it is never held in two forms at once.
BATCH = 100
# How rbank ends a list section that has records.
LIST_END = b"}\n  ]"
CLOSING = b"\n  ]"
NEXT_KEY = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*+"\s*:\s*')
SECTIONS: dict[str, Any] = {"items": list, "episodes": list, "contexts": dict, "curation": dict}


class _Mark(TypedDict, total=False):
    state: str
    revision: int
    bans: int
    run: int
    position: int
    into: str
    by: str
    accepted: bool
    wording: str
    text_digest: str
    scope: str
    contents: list[str]
    memory_id: str


class _Vote(TypedDict):
    key: str
    vote: str


class _Curation(TypedDict, total=False):
    marks: dict[str, _Mark]
    originals: list[dict[str, Any]]
    set_aside: list[dict[str, Any]]
    feedback: list[_Vote]
    pruned_before: datetime


def check_version(version: object) -> None:
    number = str(1 if version is None else version).removesuffix(".0")
    if not number.isdecimal():
        raise RbankError("format_version is not a whole number")
    if len(number) > 9 or int(number) > FORMAT_VERSION:
        raise RbankError(f"format version {version} is newer than this rbank can read; upgrade rbank")


def check_curation(curation: dict[str, Any]) -> None:
    try:
        msgspec.convert(curation, _Curation)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise RbankError(f"curation{place.rstrip('`')}: {cause}") from error


def check_section(name: str, value: Any) -> None:
    if not isinstance(value, SECTIONS[name]):
        raise RbankError(f"{name} is not {'a list' if SECTIONS[name] is list else 'an object'}")
    if name == "curation" and value:
        check_curation(value)
    for index, record in enumerate(value if isinstance(value, list) else ()):
        if not isinstance(record, dict):
            raise RbankError(f"{name}[{index}] is not an object")


def split_sections(data: bytes) -> dict[str, Text]:
    """The JSON text of each top-level value, checked but not yet parsed. A view is a part of `data`."""
    sections = split_plain_object(data)
    if sections is None:
        document = jsonio.loads_exactly(data, object_pairs_hook=_refuse_repeats)
        if not isinstance(document, dict):
            raise RbankError('not a pool: it must be an object with "items"')
        sections = {name: b"".join(dump(name, value)) for name, value in document.items()}
    if sections.get("items", b"")[:1] != b"[":
        raise RbankError('not a pool: it has no "items" list')
    return sections


def split_plain_object(data: bytes) -> dict[str, Text] | None:
    """None unless it is one object in strict JSON and UTF-8, with no repeated key at its top."""
    try:
        raw = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        # msgspec does not look inside the strings that it skips. In pieces, this needs no memory.
        deque(
            codecs.iterdecode((data[at : at + PIECE] for at in range(0, len(data), PIECE)), "utf-8"), maxlen=0
        )
    except (ValueError, RecursionError):
        return None
    sections: dict[str, Text] = {name: memoryview(value) for name, value in raw.items()}
    # A rewrite would lose the first value of a repeated key.
    return sections if _is_made_of(data, sections.values()) else None


def _is_made_of(data: bytes, values: Iterable[Text]) -> bool:
    """Whether the object has these values, in this order, and no other."""
    at = 0
    for value in values:
        key = NEXT_KEY.match(data, at)
        if not key or not data.startswith(value, key.end()):
            return False
        at = key.end() + len(value)
    return data[at:].strip() == b"}"


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if name in record:
            raise RbankError(f"the key {name!r} stands twice in one object")
        record[name] = value
    return record


def parse(raw: Text) -> Any:
    try:
        # Not orjson, which would round an integer beyond 64 bits.
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return jsonio.loads_exactly(bytes(raw))


def split_list(text: Text) -> list[msgspec.Raw] | None:
    """The text of each record. None if it is no list, or has what only `parse` can read, such as NaN."""
    try:
        return msgspec.json.decode(text, type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        return None


def batches(records: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(records)
    while batch := list(islice(rest, BATCH)):
        yield batch


def join_batch(texts: Sequence[msgspec.Raw]) -> bytes:
    return b"[%b]" % b",".join(texts)


def each_record(texts: Sequence[msgspec.Raw]) -> Iterator[Any]:
    for batch in batches(texts):
        yield from parse(join_batch(batch))


def fingerprint(value: Any) -> bytes:
    """The same for values that are written alike."""
    return xxhash.xxh3_128_digest(jsonio.dumps(value))


def dump(name: str, value: Any) -> Iterable[Text]:
    """A section's text, in pieces."""
    return dump_records(name, value) if isinstance(value, list) and value else [_indented(value)]


def dump_records(name: str, records: Iterable[Any], *, after: Text | None = None) -> Iterator[Text]:
    """One record or more. They may go `after` those of a text that ends in LIST_END."""
    if after:
        yield after[: -len(CLOSING)]
    opening = b"," if after else b"["
    for batch in batches(records):
        yield opening
        yield _lines(batch) if name == "episodes" else _indented(batch)[1 : -len(CLOSING)]
        opening = b","
    yield CLOSING


def _indented(value: Any) -> memoryview:
    # Dumped inside a list to get the second level of indentation.
    return memoryview(jsonio.dumps([value], indent=True))[4:-2]


def _lines(episodes: Sequence[Any]) -> bytes:
    """One a line: episodes far outnumber lessons, and git can then show each as one change."""
    return b"".join([b"\n    %b," % jsonio.dumps(episode) for episode in episodes])[:-1]

"""Reads a pool's JSON in a way that notices repeated keys, and never holds all its records at once."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from rbank.pool.serialize import batches, join_batch, parse, split_list, split_plain_object
from rbank.system import jsonio


class RepeatedKeys(dict[str, Any]):
    """An object in which a key stands twice."""

    repeated: set[str]


class LongList:
    """A list whose records are parsed as they are reached."""

    def __init__(self, texts: list[msgspec.Raw]) -> None:
        self._texts = texts

    def __iter__(self) -> Iterator[Any]:
        for batch in batches(self._texts):
            yield from _parse_checked(join_batch(batch))


def read_document(data: bytes) -> Any:
    """Raises RbankError for what is no JSON. So may a LongList."""
    sections = split_plain_object(data)
    if sections is None:
        return _parse_noting_repeats(data)
    document = {}
    for name, text in sections.items():
        records = split_list(text) if name in ("items", "episodes") else None
        document[name] = _parse_checked(bytes(text)) if records is None else LongList(records)
    return document


def _parse_checked(text: bytes) -> Any:
    value = parse(text)
    # A repeated key would be missing from the value. This is far quicker than a look at each object.
    if jsonio.dumps(value) == msgspec.json.format(text, indent=-1):
        return value
    return _parse_noting_repeats(text)


def _parse_noting_repeats(text: bytes) -> Any:
    return jsonio.loads_exactly(text, object_pairs_hook=_note_repeats)


def _note_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) == len(pairs):
        return record
    marked = RepeatedKeys(record)
    marked.repeated = {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}
    return marked

"""One top-level value of a pool: parsed when first used, and written back as it was unless it changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import xxhash

from rbank.pool.serialize import (
    LIST_END,
    SECTIONS,
    Text,
    batches,
    check_section,
    dump,
    dump_records,
    each_record,
    fingerprint,
    parse,
    split_list,
)


class Section:
    def __init__(self, name: str, text: Text | None = None) -> None:
        self.name = name
        # As the file has it. None if the file lacks it, or after `drop_text`.
        self.text = text
        self.is_stored = text is not None
        self.is_parsed = False
        self._value: Any = None
        # Of the stored value, by which a change is noticed without keeping a copy.
        self._length = 0
        self._fingerprints: list[bytes] = []
        # While a list is not parsed: records to go in place of stored ones, and after them.
        self._replaced: dict[int, Any] = {}
        self._added: list[Any] = []

    @property
    def is_untouched(self) -> bool:
        return self.is_stored and not (self.is_parsed or self._replaced or self._added)

    def unparsed_records(self) -> list[msgspec.Raw] | None:
        """The text of each record, if those are all that the list has and can be read one by one."""
        return self._record_texts if self.is_untouched else None

    @cached_property
    def _record_texts(self) -> list[msgspec.Raw] | None:
        return None if self.text is None else split_list(self.text)

    def value(self) -> Any:
        if not self.is_parsed:
            self._load(parse(self.text or b"null"))
        return self._value

    def replace(self, value: Any) -> None:
        self.value()
        self._value = value

    def extend(self, records: Sequence[Any]) -> None:
        if not self.is_parsed and self.text and self.text[-len(LIST_END) :] == LIST_END:
            self._added += records
        else:
            self.value().extend(records)

    def put(self, records: Mapping[int, Any]) -> None:
        """Put other records at these places of a list."""
        if self.unparsed_records():
            self._replaced = dict(records)
        else:
            for place, record in records.items():
                self.value()[place] = record

    def parse_sharing(self, held: Iterable[Any]) -> None:
        """Parse a list. In place of each record that is among those held already, it gets that object."""
        if texts := self.unparsed_records():
            twins = {fingerprint(record): record for record in held}
            self._load([twins.get(fingerprint(record), record) for record in each_record(texts)])

    def drop_text(self) -> bool:
        """Let go of the text of a value that was just parsed, if writing that gives the very same text."""
        written = xxhash.xxh3_128()
        for piece in dump(self.name, self._value):
            written.update(piece)
        if self.text is not None and written.digest() == xxhash.xxh3_128_digest(self.text):
            self.text = None
        return self.text is None

    def copy_text(self) -> None:
        """The text is a view, which would keep all of the file in memory."""
        if self.text is not None:
            self.text = memoryview(bytes(self.text))
            vars(self).pop("_record_texts", None)

    def has_changed(self) -> bool:
        if not self.is_parsed:
            return bool(self._replaced or self._added)
        if not self.is_stored:
            return bool(self._value) or self.name not in SECTIONS
        if _length(self._value) != self._length:
            return True
        pairs = zip(_fingerprints(self._value), self._fingerprints, strict=True)
        return any(new != old for new, old in pairs)

    def pieces(self) -> Iterator[Text]:
        """What to write."""
        if self.text is None or (self.is_parsed and self.has_changed()):
            yield from dump(self.name, self.value())
        elif self._replaced:
            stored = enumerate(each_record(self._record_texts or ()))
            records = (self._replaced.get(place, record) for place, record in stored)
            yield from dump_records(self.name, chain(records, self._added))
        elif self._added:
            yield from dump_records(self.name, self._added, after=self.text)
        else:
            yield self.text

    def _load(self, value: Any) -> None:
        if self.name in SECTIONS:
            value = SECTIONS[self.name]() if value is None else value
            check_section(self.name, value)
        self._length, self._fingerprints = _length(value), list(_fingerprints(value))
        for place, record in self._replaced.items():
            value[place] = record
        if self._added:
            value += self._added
        self._value, self.is_parsed = value, True
        self._replaced, self._added = {}, []
        vars(self).pop("_record_texts", None)


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list) else -1


def _fingerprints(value: Any) -> Iterator[bytes]:
    return map(fingerprint, batches(value) if isinstance(value, list) else [value])

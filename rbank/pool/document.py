"""A pool in memory. A section is parsed when first used, and one that was not is written back as it was."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from rbank.errors import RbankError
from rbank.pool.episodes import Episode
from rbank.pool.items import Item, StoredLesson, read_item
from rbank.pool.serialize import (
    FORMAT_VERSION,
    PIECE,
    SECTIONS,
    check_section,
    check_version,
    dump,
    parse,
    split_sections,
)
from rbank.system import files, jsonio

# How rbank ends a list section that has records.
LIST_END = b"}\n  ]"

SALVAGE_HINT = "recover what is whole with `rbank validate --fix`"


class Outline(TypedDict, total=False):
    """The fields that say which item or episode a record is."""

    id: Any
    memory_id: Any
    source_task_id: Any


class Pool:
    def __init__(self, data: bytes = b"", name: str = "pool") -> None:
        self.name = name
        self._parsed: dict[str, Any] = {}
        self._lengths: dict[str, int] = {}
        # Records to go after those of a section that is not parsed.
        self._added: dict[str, list[Any]] = {}
        self._split: dict[str, list[msgspec.Raw]] = {}
        self._rewrite = False
        try:
            self._raw = split_sections(data) if data and not data.isspace() else {}
            check_version(parse(self._raw.get("format_version", b"null")))
        except RbankError as error:
            raise self._unreadable(error) from error

    @property
    def items(self) -> list[Item]:
        items: list[Item] = self.section("items")
        return items

    @property
    def episodes(self) -> list[Episode]:
        episodes: list[Episode] = self.section("episodes")
        return episodes

    @property
    def contexts(self) -> dict[str, Any]:
        contexts: dict[str, Any] = self.section("contexts")
        return contexts

    @property
    def curation(self) -> dict[str, Any]:
        curation: dict[str, Any] = self.section("curation")
        return curation

    def lessons(self) -> list[StoredLesson]:
        return [read_item(item) for item in self.items]

    def outline(self, name: str) -> list[Any]:
        """A list section's records, to read only, with at least the fields of Outline.

        With `pick` and `extend`, this lets `bank` add to a large pool without parsing and writing all of it.
        """
        if self._is_untouched(name):
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(self._raw[name], type=list[Outline])
        records: list[Any] = self.section(name)
        return records

    def pick(self, name: str, places: Sequence[int]) -> list[Any]:
        """These whole records of a list section, to read only."""
        if places and name not in self._split and self._is_untouched(name):
            with suppress(ValueError, RecursionError):
                self._split[name] = msgspec.json.decode(self._raw[name], type=list[msgspec.Raw])
        if name in self._split and name not in self._parsed:
            return [parse(memoryview(self._split[name][at])) for at in places]
        return [self.section(name)[at] for at in places]

    def extend(self, name: str, records: Sequence[Any]) -> None:
        if records and self._is_untouched(name) and self._raw[name][-len(LIST_END) :] == LIST_END:
            self._added[name] = list(records)
        elif records:
            self.section(name).extend(records)

    def stored_names(self) -> list[str]:
        """The top-level keys that the file had. None at all if there was no file."""
        return list(self._raw)

    def section(self, name: str) -> Any:
        """A top-level value, to read or to change in place."""
        if name not in self._parsed:
            self._parsed[name] = self._stored(name)
            if name in self._added:
                self._parsed[name] += self._added.pop(name)
        return self._parsed[name]

    def stored_text(self, name: str) -> bytes | memoryview:
        """A section's JSON as it was read, for a reader with a faster parser of its own."""
        return self._raw.get(name, b"null")

    def set_section(self, name: str, value: Any) -> None:
        self._parsed[name] = value

    def rewrite(self) -> None:
        """Have the file written again even if no value changes."""
        self._rewrite = True

    def to_bytes(self) -> bytes:
        return b"".join(self._chunks(self._changes()))

    def changed_chunks(self) -> list[bytes | memoryview] | None:
        """The file's new content, in pieces, or None if nothing has changed."""
        changes = self._changes()
        return self._chunks(changes) if changes or self._added or self._rewrite else None

    def _is_untouched(self, name: str) -> bool:
        return name in self._raw and name not in self._parsed and name not in self._added

    def _changes(self) -> dict[str, bytes | memoryview]:
        changes = {}
        for name, value in self._parsed.items():
            dumped, raw = dump(name, value), self._raw.get(name)
            if raw is None:
                changed = bool(value) or name not in SECTIONS
            else:
                changed = not _same(dumped, raw) and not self._only_layout_differs(name, dumped)
            if changed:
                changes[name] = dumped
        return changes

    def _only_layout_differs(self, name: str, dumped: bytes | memoryview) -> bool:
        value = self._parsed[name]
        if name in self._lengths and len(value) != self._lengths[name]:
            return False
        # Record by record where it can be, so that a large list is not held twice.
        with suppress(ValueError, RecursionError):
            stored = msgspec.json.decode(self._raw[name], type=list[msgspec.Raw])
            if isinstance(value, list):
                pairs = zip(value, stored, strict=True)
                return all(jsonio.dumps(new) == jsonio.dumps(parse(memoryview(old))) for new, old in pairs)
        return _same(dumped, dump(name, self._stored(name)))

    def _chunks(self, changes: dict[str, bytes | memoryview]) -> list[bytes | memoryview]:
        # An older rbank would drop what it does not know of a newer version, so it must be made to refuse.
        sections: dict[str, bytes | memoryview] = {**self._raw, "format_version": b"%d" % FORMAT_VERSION}
        blank = {"items": b"[]", "episodes": b"[]", "contexts": b"{}"}
        for name, empty in blank.items():
            sections.setdefault(name, empty)
        chunks: list[bytes | memoryview] = []
        for name, content in (sections | changes).items():
            chunks += [b",\n  " if chunks else b"{\n  ", jsonio.dumps(name), b": "]
            if name in self._added:
                chunks += [content[: 1 - len(LIST_END)], b",", dump(name, self._added[name])[1:]]
            else:
                chunks.append(content)
        chunks.append(b"\n}\n")
        if sum(map(len, chunks)) > files.MAX_BYTES:
            raise RbankError(
                f"{self.name}: this would take it past the limit of 1 GiB, so nothing was written\n"
                "Forget lessons or old episodes first, or start another pool."
            )
        return chunks

    def _stored(self, name: str) -> Any:
        try:
            value = parse(self._raw.get(name, b"null"))
            if name in SECTIONS:
                value = SECTIONS[name]() if value is None else value
                check_section(name, value)
                self._lengths[name] = len(value)
        except RbankError as error:
            raise self._unreadable(error) from error
        return value

    def _unreadable(self, cause: RbankError) -> RbankError:
        if isinstance(cause, jsonio.CutShort):
            return RbankError(f"{self.name}: {cause}\nRestore it from git or a backup, or {SALVAGE_HINT}.")
        return RbankError(f"{self.name}: {cause}\nIt was left as it is. `rbank validate` checks all of it.")


def _same(one: bytes | memoryview, other: bytes | memoryview) -> bool:
    if len(one) != len(other):
        return False
    # Comparing with a memoryview by == goes byte by byte, so pieces are copied.
    starts = range(0, len(one), PIECE)
    return all(bytes(one[at : at + PIECE]) == bytes(other[at : at + PIECE]) for at in starts)

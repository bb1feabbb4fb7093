"""A pool in memory. A section is parsed when first used, and one that was not is written back as it was."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

import msgspec

from rbank.errors import RbankError
from rbank.pool.episodes import Episode
from rbank.pool.items import Item, StoredLesson, read_item
from rbank.pool.section import Section
from rbank.pool.serialize import FORMAT_VERSION, Text, check_version, each_record, parse, split_sections
from rbank.system import files, jsonio

# Bytes. From this size on, a little time is spent on holding a section only once.
LARGE = 1 << 25
# Every pool is written with these.
REQUIRED = ("format_version", "items", "episodes", "contexts")

SALVAGE_HINT = "recover what is whole with `rbank validate --fix`"


class Outline(TypedDict, total=False):
    """The fields that say which item or episode a record is."""

    id: Any
    memory_id: Any
    source_task_id: Any


class Pool:
    def __init__(self, data: bytes = b"", name: str = "pool") -> None:
        self.name = name
        self._rewrite = False
        with self._reading():
            texts = split_sections(data) if data and not data.isspace() else {}
            check_version(parse(texts.get("format_version", b"null")))
        self._sections = {name: Section(name, text) for name, text in texts.items()}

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

        With `pick`, `put` and `extend`, this lets `bank` change a large pool without parsing all of it.
        """
        section = self._section(name)
        if section.is_untouched and section.text:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(section.text, type=list[Outline])
        records: list[Any] = self.section(name)
        return records

    def pick(self, name: str, places: Sequence[int]) -> list[Any]:
        """These whole records of a list section, to read only."""
        return list(self.each(name, places)) if places else []

    def each(self, name: str, places: Sequence[int] | None = None) -> Iterator[Any]:
        """A list section's records, or those at these places, to read only. The pool does not keep them."""
        texts = self._section(name).unparsed_records()
        if texts is None:
            records = self.section(name)
            yield from records if places is None else (records[at] for at in places)
            return
        for record in each_record(texts if places is None else [texts[at] for at in places]):
            if not isinstance(record, dict):
                # This raises the error that names its place.
                self.section(name)
            yield record

    def extend(self, name: str, records: Sequence[Any]) -> None:
        if records:
            with self._reading():
                self._section(name).extend(records)

    def put(self, name: str, records: Mapping[int, Any]) -> None:
        """Change the records at these places of a list section."""
        with self._reading():
            self._section(name).put(records)

    def stored_names(self) -> list[str]:
        """The top-level keys that the file had. None at all if there was no file."""
        return [name for name, section in self._sections.items() if section.is_stored]

    def section(self, name: str) -> Any:
        """A top-level value, to read or to change in place."""
        section = self._section(name)
        if not section.is_parsed:
            with self._reading():
                section.value()
            self._hold_once(section)
        return section.value()

    def share(self, name: str, other: "Pool") -> None:
        """Hold only once the records of a large section that the other pool has too.

        From then on, a record of either pool may be replaced, but must not be changed in place.
        """
        section = self._section(name)
        if section.is_untouched and len(section.text or b"") >= LARGE:
            held = other.section(name)
            with self._reading():
                section.parse_sharing(held)
            if section.is_parsed:
                self._hold_once(section)

    def stored_text(self, name: str) -> Text:
        """A section's JSON, for a reader with a faster parser of its own. Ask before changing the section."""
        section = self._section(name)
        if not section.is_stored:
            return b"null"
        return section.text or b"".join(section.pieces())

    def set_section(self, name: str, value: Any) -> None:
        with self._reading():
            self._section(name).replace(value)

    def rewrite(self) -> None:
        """Have the file written again even if no value changes."""
        self._rewrite = True

    def has_changed(self) -> bool:
        return self._rewrite or any(section.has_changed() for section in self._sections.values())

    def to_bytes(self) -> bytes:
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[Text]:
        """The file's new content. Taking it piece by piece may raise RbankError part of the way through."""
        size = 0
        for piece in self._all_pieces():
            size += len(piece)
            if size > files.MAX_BYTES:
                raise RbankError(
                    f"{self.name}: this would take it past the limit of 1 GiB, so nothing was written\n"
                    "Forget lessons or old episodes first, or start another pool."
                )
            yield piece

    def _all_pieces(self) -> Iterator[Text]:
        new = [name for name, each in self._sections.items() if not each.is_stored and each.has_changed()]
        opening = b"{"
        for name in dict.fromkeys([*self.stored_names(), *REQUIRED, *new]):
            yield b"%b\n  %b: " % (opening, jsonio.dumps(name))
            if name == "format_version":
                # An older rbank would drop what it does not know of a newer version, so it must refuse it.
                yield b"%d" % FORMAT_VERSION
            else:
                yield from self._section(name).pieces()
            opening = b","
        yield b"\n}\n"

    def _section(self, name: str) -> Section:
        if name not in self._sections:
            self._sections[name] = Section(name)
        return self._sections[name]

    def _hold_once(self, parsed: Section) -> None:
        """Free the text of a large section that was just parsed."""
        others = [section for section in self._sections.values() if section is not parsed]
        size_of_others = sum(len(section.text or b"") for section in others)
        if len(parsed.text or b"") >= max(LARGE, size_of_others) and parsed.drop_text():
            for section in others:
                section.copy_text()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except jsonio.CutShort as error:
            advice = f"Restore it from git or a backup, or {SALVAGE_HINT}."
            raise RbankError(f"{self.name}: {error}\n{advice}") from error
        except RbankError as error:
            advice = "It was left as it is. `rbank validate` checks all of it."
            raise RbankError(f"{self.name}: {error}\n{advice}") from error

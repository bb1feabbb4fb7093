"""A pool in memory. A section is parsed when first used, and one that was not is written back as it was."""

from typing import Any, TypedDict

import msgspec

from rbank.base.episodes import Episode
from rbank.base.errors import RbankError
from rbank.base.items import Banked, Item, read_item
from rbank.services import jsonio

FORMAT_VERSION = 1
SECTIONS: dict[str, Any] = {"items": list, "episodes": list, "contexts": dict, "curation": dict}


class _Mark(TypedDict, total=False):
    state: str
    revision: int
    bans: int
    run: int
    position: int
    into: str
    memory_id: str


class _Vote(TypedDict):
    key: str
    vote: str


class _Curation(TypedDict, total=False):
    marks: dict[str, _Mark]
    originals: list[dict[str, Any]]
    feedback: list[_Vote]
    pruned_before: str


class Pool:
    def __init__(self, data: bytes = b"", name: str = "pool") -> None:
        self.name = name
        self._parsed: dict[str, Any] = {}
        self._lengths: dict[str, int] = {}
        self._rewrite = False
        try:
            self._raw = split_sections(data) if data and not data.isspace() else {}
            check_version(_parse(self._raw.get("format_version", b"null")))
        except RbankError as error:
            raise self._unreadable(str(error)) from error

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

    def lessons(self) -> list[Banked]:
        return [read_item(item) for item in self.items]

    def stored_names(self) -> list[str]:
        """The top-level keys that the file had. None at all if there was no file."""
        return list(self._raw)

    def section(self, name: str) -> Any:
        """A top-level value, to read or to change in place."""
        if name not in self._parsed:
            self._parsed[name] = self._stored(name)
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
        return self._chunks(changes) if changes or self._rewrite else None

    def _changes(self) -> dict[str, bytes]:
        changes = {}
        for name, value in self._parsed.items():
            dumped, raw = _dump(name, value), self._raw.get(name)
            if raw is None:
                changed = bool(value) or name not in SECTIONS
            else:
                changed = not _same(dumped, raw) and not self._only_layout_differs(name, dumped)
            if changed:
                changes[name] = dumped
        return changes

    def _only_layout_differs(self, name: str, dumped: bytes) -> bool:
        if name in self._lengths and len(self._parsed[name]) != self._lengths[name]:
            return False
        return dumped == _dump(name, self._stored(name))

    def _chunks(self, changes: dict[str, bytes]) -> list[bytes | memoryview]:
        sections: dict[str, bytes | memoryview] = {**self._raw}
        blank = {
            "format_version": b"%d" % FORMAT_VERSION,
            "items": b"[]",
            "episodes": b"[]",
            "contexts": b"{}",
        }
        for name, empty in blank.items():
            sections.setdefault(name, empty)
        chunks: list[bytes | memoryview] = []
        for name, content in (sections | changes).items():
            chunks += [b",\n  " if chunks else b"{\n  ", jsonio.dumps(name), b": ", content]
        return [*chunks, b"\n}\n"]

    def _stored(self, name: str) -> Any:
        try:
            value = _parse(self._raw.get(name, b"null"))
            if name in SECTIONS:
                value = SECTIONS[name]() if value is None else value
                _check_section(name, value)
                self._lengths[name] = len(value)
        except RbankError as error:
            raise self._unreadable(str(error)) from error
        return value

    def _unreadable(self, cause: str) -> RbankError:
        return RbankError(f"{self.name}: {cause}\nIt was left as it is. `rbank validate` checks all of it.")


def check_version(version: object) -> None:
    if version is not None and type(version) is not int:
        raise RbankError("format_version is not a whole number")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise RbankError(f"format version {version} is newer than this rbank can read; upgrade rbank")


def check_curation(curation: dict[str, Any]) -> None:
    try:
        msgspec.convert(curation, _Curation)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise RbankError(f"curation{place.rstrip('`')}: {cause}") from error


def _check_section(name: str, value: Any) -> None:
    if not isinstance(value, SECTIONS[name]):
        raise RbankError(f"{name} is not {'a list' if SECTIONS[name] is list else 'an object'}")
    if name == "curation" and value:
        check_curation(value)
    for index, record in enumerate(value if isinstance(value, list) else ()):
        if not isinstance(record, dict):
            raise RbankError(f"{name}[{index}] is not an object")


def split_sections(data: bytes) -> dict[str, bytes | memoryview]:
    """The JSON text of each top-level value, checked but not yet parsed."""
    sections = _split_quickly(data)
    if sections is None:
        document = jsonio.loads_exactly(data, object_pairs_hook=_refuse_repeats)
        if not isinstance(document, dict):
            raise RbankError('not a pool: it must be an object with "items"')
        sections = {name: _dump(name, value) for name, value in document.items()}
    if sections.get("items", b"")[:1] != b"[":
        raise RbankError('not a pool: it has no "items" list')
    return sections


def _split_quickly(data: bytes) -> dict[str, bytes | memoryview] | None:
    try:
        raw = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        return None
    sections: dict[str, bytes | memoryview] = {name: memoryview(value) for name, value in raw.items()}
    # Bytes left over may be a repeated key, whose first value a rewrite would lose.
    spare = len(data) - sum(len(name) + len(value) + 16 for name, value in sections.items())
    return sections if spare < 8 else None


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if name in record:
            raise RbankError(f"the key {name!r} stands twice in one object")
        record[name] = value
    return record


def _parse(raw: bytes | memoryview) -> Any:
    try:
        # Not orjson, which would round an integer beyond 64 bits.
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return jsonio.loads_exactly(bytes(raw))


def _dump(name: str, value: Any) -> bytes:
    if name == "episodes" and isinstance(value, list) and value:
        # One a line: episodes far outnumber lessons, and git can then show each as one change.
        return b"[\n    " + b",\n    ".join(map(jsonio.dumps, value)) + b"\n  ]"
    # Dumped inside a list to get the second level of indentation.
    return jsonio.dumps([value], indent=True)[4:-2]


def _same(dumped: bytes, raw: bytes | memoryview) -> bool:
    # Comparing with a memoryview by == goes byte by byte.
    return len(dumped) == len(raw) and dumped.startswith(raw)

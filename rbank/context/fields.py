"""What a context holds, and how a stored one is read."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.text.identity import canonical
from rbank.text.plain import one_line, printable
from rbank.text.redact import redact

DEFAULT_NAME = "default"
TEXTS = ("objective", "parent_context")
# Each list keeps this many of its newest entries.
CAPS = {
    "constraints": 12,
    "key_facts": 20,
    "discoveries": 16,
    "failed_approaches": 16,
    "current_plan": 12,
    "completed_steps": 12,
    "blockers": 8,
}
SHORT_NAMES = {
    "goal": "objective",
    "parent": "parent_context",
    "constraint": "constraints",
    "fact": "key_facts",
    "keyfact": "key_facts",
    "discovery": "discoveries",
    "failure": "failed_approaches",
    "failedapproach": "failed_approaches",
    "plan": "current_plan",
    "done": "completed_steps",
    "completedstep": "completed_steps",
    "blocker": "blockers",
}
# Where the words are, when an entry comes as an object.
ENTRY_KEYS = ("text", "content", "step", "title", "description", "note", "message")


class Context(NamedTuple):
    """One working memory, redacted. Each list runs from its oldest entry to its newest."""

    objective: str = ""
    constraints: tuple[str, ...] = ()
    key_facts: tuple[str, ...] = ()
    discoveries: tuple[str, ...] = ()
    failed_approaches: tuple[str, ...] = ()
    current_plan: tuple[str, ...] = ()
    completed_steps: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    parent_context: str = ""
    version: int = 0
    updated_at: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if name in CAPS else value for name, value in self._asdict().items()}


def parse_context(stored: object) -> Context:
    """Whatever can be read of a stored context. What is missing or malformed is empty."""
    record = stored if isinstance(stored, dict) else {}
    fields: dict[str, Any] = {field: clean(field, record.get(field)) for field in (*TEXTS, *CAPS)}
    updated_at = clean("objective", record.get("updated_at"))
    return Context(**fields, version=version_of(record), updated_at=updated_at or None)


def version_of(record: dict[str, Any]) -> int:
    version = str(record.get("version")).removesuffix(".0")
    return int(version) if version.isdecimal() and len(version) < 19 else 0


def clean(field: str, value: object) -> Any:
    """A value in the form that this field stores: redacted, on one line, each entry once."""
    if field in CAPS:
        return distinct(redact(one_line(printable(entry))) for entry in entries_of(value))
    text = printable("\n".join(entries_of(value)))
    return redact(text.strip() if field == "parent_context" else one_line(text))


def entries_of(value: object) -> list[str]:
    """The texts in a list. A lone text is a list of one."""
    values = value if isinstance(value, list | tuple) else [value]
    return [text for each in values if (text := entry_text(each)).strip()]


def entry_text(value: object) -> str:
    if isinstance(value, dict):
        value = next((value[key] for key in ENTRY_KEYS if value.get(key)), None)
    return str(value) if type(value) in (str, int, float) else ""


def distinct(entries: Iterable[str]) -> tuple[str, ...]:
    """Each entry once, as it was first written."""
    first: dict[str, str] = {}
    for entry in filter(None, entries):
        first.setdefault(canonical(entry), entry)
    return tuple(first.values())


def bare_name(name: str) -> str:
    """The form in which keyFacts, key_facts and Key-Facts are equal."""
    return "".join(filter(str.isalnum, name)).lower()


def field_named(name: str) -> str:
    names = {bare_name(field): field for field in (*TEXTS, *CAPS)} | SHORT_NAMES
    bare = bare_name(name)
    if field := names.get(bare) or names.get(bare.removesuffix("s")):
        return field
    raise RbankError(f"a context has no field {name[:40]!r}; use {', '.join((*TEXTS, *CAPS))}")

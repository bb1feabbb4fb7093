"""Reading and changing a context in the pool. A change that changes nothing writes nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.context.fields import (
    CAPS,
    DEFAULT_NAME,
    TEXTS,
    Context,
    clean,
    distinct,
    entries_of,
    field_named,
    parse_context,
)
from rbank.errors import RbankError
from rbank.pool.lessons import NOTHING
from rbank.text.identity import canonical
from rbank.text.plain import folded
from rbank.text.redact import redact
from rbank.text.times import stamp

if TYPE_CHECKING:
    from rbank.pool.document import Pool
    from rbank.pool.store import Store


class FieldEntry(NamedTuple):
    field: str
    text: str


class Update(NamedTuple):
    """What to fold into a context, by field: entries for a list, and values that take a field's place."""

    add: Mapping[str, Sequence[str]] = NOTHING
    replace: Mapping[str, str | Sequence[str]] = NOTHING


class Change(NamedTuple):
    """A context as it is now, and what was done to it."""

    context: Context
    changed: bool
    added: list[FieldEntry]
    removed: list[FieldEntry]
    # What a cap left no room for.
    pushed_out: list[FieldEntry]
    # What was to be removed, and was not there.
    missing: list[FieldEntry]

    def to_json(self) -> dict[str, Any]:
        groups = ("added", "removed", "pushed_out", "missing")
        entries = {name: [entry._asdict() for entry in getattr(self, name)] for name in groups}
        return {"changed": self.changed, "version": self.context.version, **entries}


# Changes a context's fields in place, and returns what the caps pushed out.
Edit = Callable[[dict[str, Any]], list[FieldEntry]]


def read_context(store: "Store", name: str = DEFAULT_NAME) -> Context:
    """The context of this name. One that was never written is empty."""
    return parse_context(store.read().contexts.get(_key(name)))


def add_entries(store: "Store", name: str, field: str, texts: Sequence[str]) -> Change:
    """Add each text to a list, or set the objective or the parent's context to them, joined."""
    field = field_named(field)
    if not clean(field, texts):
        raise RbankError(f"nothing to add to {field}: the text is empty")
    update = Update(add={field: texts}) if field in CAPS else Update(replace={field: " ".join(texts)})
    return fold_updates(store, name, [update])


def fold_updates(store: "Store", name: str, updates: Sequence[Update]) -> Change:
    """Apply these updates in order, as one change. Folding the same ones again changes nothing."""
    update = _combined(updates)

    def edit(fields: dict[str, Any]) -> list[FieldEntry]:
        fields.update(update.replace)
        pushed_out = []
        for field in CAPS:
            if field in update.add or field in update.replace:
                fields[field], lost = _within_cap(fields[field], update.add.get(field, ()), CAPS[field])
                pushed_out += [FieldEntry(field, text) for text in lost]
        return pushed_out

    return _change(store, name, edit)


def remove_entries(store: "Store", name: str, field: str, texts: Sequence[str]) -> Change:
    """Remove the entries that equal these texts, ignoring spacing, and case where none has the same."""
    field = field_named(field)
    unwanted = entries_of(clean(field, texts))
    if not unwanted:
        raise RbankError(f"nothing to remove from {field}: the text is empty")

    def edit(fields: dict[str, Any]) -> list[FieldEntry]:
        entries = entries_of(fields[field])
        named = {entry for text in unwanted for entry in _named_by(text, entries)}
        kept = [entry for entry in entries if entry not in named]
        fields[field] = tuple(kept) if field in CAPS else "".join(kept)
        return []

    change = _change(store, name, edit)
    gone = [entry.text for entry in change.removed]
    return change._replace(
        missing=[FieldEntry(field, text) for text in unwanted if not _named_by(text, gone)]
    )


def _named_by(text: str, entries: Sequence[str]) -> list[str]:
    same = [entry for entry in entries if canonical(entry) == canonical(text)]
    return same or [entry for entry in entries if folded(entry) == folded(text)]


def clear_context(store: "Store", name: str, fields: Sequence[str] = ()) -> Change:
    """Empty these fields, or all. The version goes on rising, so a merge can tell which side is newer."""
    emptied = {field_named(field): "" for field in fields or (*TEXTS, *CAPS)}
    return fold_updates(store, name, [Update(replace=emptied)])


def _key(name: str) -> str:
    if not name.strip():
        raise RbankError("the context's name is empty; give one, or leave it out")
    if redact(name) != name:
        raise RbankError("the context's name looks like a secret; choose another")
    return name


def _combined(updates: Sequence[Update]) -> Update:
    add: dict[str, list[str]] = {}
    replace: dict[str, Any] = {}
    for update in updates:
        for field, value in update.replace.items():
            replace[field] = clean(field, value)
            add.pop(field, None)
        for field, entries in update.add.items():
            add.setdefault(field, []).extend(clean(field, entries))
    return Update(add, replace)


def _within_cap(old: Sequence[str], new: Sequence[str], cap: int) -> tuple[tuple[str, ...], list[str]]:
    """The entries that stay, and those pushed out."""
    entries = distinct([*old, *new])
    # An entry that is named again counts as new; else a second fold would swap it back in.
    newest_first = distinct([*reversed(distinct(new)), *reversed(old)])
    staying = {canonical(entry) for entry in newest_first[:cap]}
    kept = tuple(entry for entry in entries if canonical(entry) in staying)
    return kept, [entry for entry in entries if canonical(entry) not in staying]


def _change(store: "Store", name: str, edit: Edit) -> Change:
    key = _key(name)

    def change(pool: "Pool") -> Change:
        stored = pool.contexts.get(key)
        result = _edited(parse_context(stored), edit)
        if result.changed:
            pool.contexts[key] = (stored if isinstance(stored, dict) else {}) | result.context.to_json()
        return result

    # A change to nothing must not leave a new pool behind.
    if store.local_file() is None and not (result := _edited(Context(), edit)).changed:
        return result
    return store.change(change)


def _edited(before: Context, edit: Edit) -> Change:
    fields = before._asdict()
    pushed_out = edit(fields)
    after = Context(**fields)
    if after == before:
        return Change(before, False, [], [], pushed_out, [])
    old, new = _entries(before), _entries(after)
    staying_or_pushed_out = {*new, *pushed_out}
    return Change(
        after._replace(version=before.version + 1, updated_at=stamp()),
        True,
        [entry for entry in new if entry not in old],
        [entry for entry in old if entry not in staying_or_pushed_out],
        pushed_out,
        [],
    )


def _entries(context: Context) -> list[FieldEntry]:
    return [
        FieldEntry(field, text) for field in (*TEXTS, *CAPS) for text in entries_of(getattr(context, field))
    ]

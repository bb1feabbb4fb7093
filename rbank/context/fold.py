"""Reading what `context fold` takes: a reflection, loop state, a context, a report or a handoff."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rbank.context.fields import CAPS, TEXTS, bare_name, distinct, entries_of, entry_text
from rbank.context.memory import Update
from rbank.errors import RbankError
from rbank.inputs.json_text import entries_in
from rbank.system import jsonio
from rbank.system.files import display_name, list_inputs, read_text
from rbank.transcripts.records import as_records

# Keys as `bare_name` spells them, and the field that each goes to.
ADDED_TO = {
    "invariantnotes": "key_facts",
    "lessonnotes": "key_facts",
    "workingmemorynotes": "key_facts",
    "derivednotes": "discoveries",
    "significanteventnotes": "discoveries",
    "failurenotes": "failed_approaches",
    "openloopnotes": "blockers",
    "boundarynotes": "constraints",
    **{bare_name(field): field for field in CAPS},
}
REPLACING = {
    "goal": "objective",
    "plansteps": "current_plan",
    "completedplansteps": "completed_steps",
    "handoff": "parent_context",
    **{bare_name(field): field for field in TEXTS},
}
# Broken JSON must be refused, not stored as a handoff. A comment line may stand above it.
MEANT_AS_JSON = r'\{|\[\s*(?:[\[\]{"]|\d+\s*,)|(?:(?://|/\*|#).*\n)++\{\s*"'
RECURRING = ("recurring_failure", "recurring_error")


def given_updates(text: str | Mapping[str, Any] | None, file: str | Path) -> list[Update]:
    if (text is None) == (not file):
        raise RbankError("give a text to fold in, or a file, but not both")
    if text is None:
        return read_updates(str(file))
    try:
        return parse_updates(text if isinstance(text, str) else jsonio.dumps(text).decode())
    except (RbankError, TypeError) as error:
        raise RbankError(f"the text: {error}") from error


def read_updates(name: str | None) -> list[Update]:
    """The updates in a file, a folder or standard input. Errors name the file."""
    updates = []
    for path in list_inputs([name] if name else None):
        text = read_text(path)
        try:
            updates += parse_updates(text)
        except RbankError as error:
            raise RbankError(f"{display_name(path)}: {error}") from error
    return updates


def parse_updates(text: str) -> list[Update]:
    """JSON is read by its keys, and any other text is a parent's handoff."""
    text = text.strip()
    if not text:
        raise RbankError("is empty; give a reflection, loop state, a context or a handoff")
    if text.startswith("```") and text.endswith("```"):
        text = text.partition("\n")[2].removesuffix("```").strip()
    if not re.match(MEANT_AS_JSON, text):
        return [Update(replace={"parent_context": text})] if text else []
    try:
        value = jsonio.loads(text)
    except RbankError:
        entries = entries_in(text)
        if not entries or not all(entry.is_value for entry in entries):
            raise
        value = [entry.value for entry in entries]
    return [update_from(record) for record in (value if isinstance(value, list) else [value])]


def update_from(record: object) -> Update:
    """The update that one JSON object stands for, in camelCase or snake_case."""
    fields = record if isinstance(record, dict) else {}
    values = {bare_name(key): (key, value) for key, value in fields.items()}
    if "insights" in values:
        return _from_report({name: value for name, (_, value) in values.items()})
    if not values.keys() & (ADDED_TO.keys() | REPLACING.keys()):
        raise RbankError(
            "this JSON is not a reflection (failureNotes, ...), loop state (goal, planSteps, ...), "
            "a context or the output of `rbank reflect --json`"
        )
    add: dict[str, list[str]] = {}
    replace: dict[str, list[str]] = {}
    for name, (key, value) in values.items():
        if name in ADDED_TO:
            add.setdefault(ADDED_TO[name], []).extend(_texts(key, value))
        elif name in REPLACING:
            texts = _texts(key, value)
            empties_a_list = value == [] and REPLACING[name] in CAPS
            if texts or empties_a_list:
                replace[REPLACING[name]] = texts
    return Update(add, replace)


def _texts(key: str, value: object) -> list[str]:
    for each in value if isinstance(value, list) else [value]:
        if each is not None and each != "" and not entry_text(each):
            raise RbankError(f"{key} holds {str(each)[:40]!r}; it must be text or a list of texts")
    return entries_of(value)


def _from_report(report: Mapping[str, Any]) -> Update:
    patterns, insights = as_records(report.get("patterns")), as_records(report.get("insights"))
    failures = [finding for finding in (*patterns, *insights) if _is_recurring(finding)]
    others = [insight for insight in insights if not _is_recurring(insight)]
    # A report puts its weightiest finding first, and a cap keeps the last.
    return Update({"failed_approaches": _worded(failures)[::-1], "discoveries": _worded(others)[::-1]})


def _is_recurring(finding: Mapping[str, Any]) -> bool:
    """An insight is of the kind of the first finding that it rests on."""
    return any(each.get("type") in RECURRING for each in (finding, *as_records(finding.get("findings"))[:1]))


def _worded(findings: list[dict[str, Any]]) -> tuple[str, ...]:
    return distinct(entry_text(each.get("message")) or entry_text(each.get("name")) for each in findings)

"""Says what kind of file this is, for every command that reads runs, replies or lessons."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rbank.errors import NoLessonError, RbankError
from rbank.inputs import other_files, rule_files
from rbank.inputs.json_text import entries_in
from rbank.inputs.other_banks import from_playbook
from rbank.inputs.records import Records, read_own_pool, read_records
from rbank.pool.lessons import Experience
from rbank.replies.markdown import read_drafts
from rbank.replies.parse import parse_reply, read_verdict, reply_text
from rbank.system import files

if TYPE_CHECKING:
    from rbank.transcripts.transcript import Transcript

# Keys that another bank or `extract` writes, and a model does not.
BANK_KEYS = r'"(?:task_id|memory_id|when_to_use|skills|bullets|episodes)"\s*+:'
LESSON_KEYS = r'(?i)"(?:title|outcome)"\s*+:'
README = r"(?i)readme(?:\.[\w-]+)?\.(?:md|txt|rst)|readme"


class Runs(NamedTuple):
    """An agent's transcripts. rbank's own model calls are left out."""

    transcripts: "list[Transcript]"
    # What was left out, such as a damaged line.
    notes: list[str]


class Reply(NamedTuple):
    """What a model wrote. It need not hold a lesson."""

    text: str
    # It is JSON that is broken so. A reply's whole items can still be read, but an import cannot.
    damage: str = ""


class Rules(NamedTuple):
    """A person's own rules for an agent."""

    text: str


class Prose(NamedTuple):
    """Text of no known kind, or none at all. It may be a reply that failed, but nothing shows it."""

    text: str


class Other(NamedTuple):
    # Such as "a PNG image".
    what: str


Content = Runs | Records | Reply | Rules | Prose | Other


def read_any(data: bytes, path: str) -> Content:
    """Raises RbankError for a file that is damaged, or that holds runs in a form which cannot be read."""
    name, file = files.display_name(path), Path(path)
    # An Inspect log is a zip archive.
    if data.startswith(files.ZIP) and (runs := _read_runs(data, path)):
        return runs
    if binary := other_files.binary_kind(data):
        return Other(binary)
    # Its examples may look like any kind.
    if re.fullmatch(README, file.name):
        return Other("a README")
    if rule_files.is_rules_file(file):
        return Rules(files.decode(data, path))
    if pool := read_own_pool(data, name):
        return pool
    if runs := _read_runs(data, path):
        return runs
    text = files.decode(data, path)
    return _read_json(text, name) or _read_text(text, file, name)


def kind_of(content: Content) -> str:
    """What a refusal calls it."""
    match content:
        case Runs():
            return "a transcript"
        case Records():
            return "a file of lessons or episodes, for `rbank bank`"
        case Reply():
            return "a model's reply"
        case Rules():
            return "a file of rules, for `rbank bank`"
        case Prose(text):
            return "text of no known kind" if text.strip() else "empty"
        case Other(what):
            return what


def _read_runs(data: bytes, path: str) -> Runs | None:
    from rbank.inputs.own_calls import is_own_call
    from rbank.transcripts.read import parse_transcripts

    transcripts = parse_transcripts(data, path)
    if transcripts is None:
        return None
    name = files.display_name(path)
    runs = Runs([], [])
    for transcript in transcripts:
        if is_own_call(transcript):
            runs.notes.append(f"{name}: one of rbank's own model calls, so it is left out")
        else:
            runs.transcripts.append(transcript)
            runs.notes.extend(f"{name}: {warning}" for warning in transcript.warnings)
    return runs


def _read_json(text: str, name: str) -> Content | None:
    """None if the JSON in this text, if any, is only part of what it says."""
    entries = entries_in(text)
    prose = "\n".join(entry.prose for entry in entries if entry.prose)
    if not entries or _has_marks_of_a_reply(prose):
        return None
    records = read_records(entries, name)
    # A model puts its lessons in a fence.
    if "```" in prose and (records is None or records.bare_lessons):
        return None
    if records:
        return records
    if entries[0].prose and not re.search(f"{LESSON_KEYS}|{BANK_KEYS}", text):
        return None
    if error := next((entry.error for entry in entries if entry.error), None):
        if _holds_lessons(text) and not re.search(BANK_KEYS, text):
            return Reply(text, damage=f"{name}: {error}")
        raise RbankError(f"{name}: {error}")
    if rule_files.is_playbook(text):
        return Rules(text)
    if _has_marks_of_a_reply(text):
        return Reply(text)
    if not _holds_lessons(text):
        return Other("JSON of no known kind")
    # They lie deeper than any bank keeps them.
    lessons = parse_reply(text).lessons
    return Records([Experience("", "", "unknown", [lesson]) for lesson in lessons], bare_lessons=True)


def _read_text(text: str, file: Path, name: str) -> Content:
    if rule_files.is_playbook(text) or rule_files.is_memory_note(file, text):
        return Rules(text)
    if _holds_lessons(text):
        return Reply(text)
    if bullets := from_playbook(text):
        return Records(bullets)
    if other_files.is_csv(text, file.suffix.lower()):
        return Other("a CSV table, which is not read; save its rows as JSON lines")
    if _has_marks_of_a_reply(text):
        return Reply(text)
    if other_files.is_chat_export(text):
        raise RbankError(
            f"{name}: this is a chat in a format that is not read; "
            "give the agent's own session file, or start each turn with `User:` or `Assistant:`"
        )
    return Prose(text)


def _holds_lessons(text: str) -> bool:
    """`No lessons.` counts."""
    try:
        parse_reply(text)
    except NoLessonError:
        return False
    return True


def _has_marks_of_a_reply(text: str) -> bool:
    """An envelope, thinking, a verdict, or the labels of a lesson."""
    if reply_text(text) != text.strip() or read_verdict(text):
        return True
    return any(draft.heading or {"title"} < draft.labels.keys() for draft in read_drafts(text))

"""Takes an agent's notes from its replies, each with what the run shows for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.extract.hearsay import Hearsay
from rbank.extract.note_commands import Work, code_in
from rbank.extract.note_words import UsersWords, is_mostly
from rbank.pool.items import ErrorTrigger
from rbank.text.memory_tag import NOTE_OPENING, strip_blocks
from rbank.text.plain import printable
from rbank.text.prose import unfenced
from rbank.text.redact import redact
from rbank.text.rules import signs
from rbank.text.rules.parts import Part, Role, parts_of
from rbank.text.rules.terms import subjects_in
from rbank.text.words import QUOTED, own_words
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.user_turns import UserTurn

# Four spaces make a code block.
NOTE = (
    rf"(?i) {{0,3}}(?:(?:[-*+•]|\d{{1,2}}[.)]) +)?(?P<emphasis>[*_]{{0,2}}){NOTE_OPENING}[*_]{{0,2}}"
    r"(?: ?\(replaces:? [`\[]?(?P<replaces>[^\s`\])]{1,200})[`\]]?\))?[*_]{0,2}[:：]"
    r"(?P<closed>[*_]{0,2}) *(?P<text>\S.*)"
)
# The invitation's own placeholder, or a way of saying that there is no note.
NOTHING = r"(?i)<.*>\W*$|\W*(?:none|nothing|n/a|no notes?)(?: (?:to note|new|needed|this time))?\W*$"
LONGEST = 400
# Each is checked against every step, so a run's last notes must do.
MOST_NOTES = 40
# These acts are hard to undo, so no note may bring one in, however it is worded.
DRASTIC = "push publish deploy release merge delete remove skip disable ignore send upload"
# It points at something in the rest of the note, or quotes a name, which is checked apart.
REFERS_BACK = r"^\W*(?:\w+ )?[\w-]+ (?:it|them|one)\b|\bthat way\b|X"
FEW = 3


class Note(NamedTuple):
    # Its reply's place among the run's messages.
    at: int
    # Redacted.
    text: str
    # The id of the lesson that it outdates, or "".
    replaces: str
    # The user's sentences that bear it out.
    users_words: tuple[str, ...] = ()
    # Its command worked in this run.
    worked: bool = False
    # The error that this command got past.
    got_past: ErrorTrigger | None = None


def notes_of(transcript: Transcript, turns: list[UserTurn]) -> list[Note]:
    notes = list(written_notes(transcript))
    if not notes:
        return []
    said, read = UsersWords(turns), Hearsay(transcript.steps, turns)
    return [_checked(note, said, read, Work(transcript.steps, note.at)) for note in notes[-MOST_NOTES:]]


def written_notes(transcript: Transcript) -> Iterator[Note]:
    """As the agent wrote them, not yet checked."""
    for at, message in enumerate(transcript.messages):
        if message.role != "assistant" or message.hidden or message.summary:
            continue
        reply = message.text.replace("\xa0", " ").replace("\u202f", " ")
        if NOTE_OPENING not in reply.lower():
            continue
        for line in unfenced(redact(strip_blocks(printable(reply)))):
            if not (match := re.match(NOTE, line)):
                continue
            text = " ".join(match["text"].split())
            if not match["closed"]:
                text = text.removesuffix(match["emphasis"])
            if len(text) <= LONGEST and not re.match(NOTHING, text):
                yield Note(at, text, match["replaces"] or "")


def _checked(note: Note, said: UsersWords, read: Hearsay, work: Work) -> Note:
    """The note with its grounds. It has none if it adds something that could steer an agent."""
    parts = parts_of(note.text)
    source = said.source_of(parts, before=note.at)
    cures = [work.step_for(part) for part in parts]
    cure = next(filter(None, cures), None)
    if not source and not cure:
        return note

    users_text = said.lasting(before=note.at) if source else ""
    # "Not on main!" is about what the agent has just done, without naming it.
    known = subjects_in(users_text) | work.subjects(last=source.at if source and not cure else None)
    known |= source.subjects if source else set()
    for part, step in zip(parts, cures, strict=True):
        if work.lacks_something_in(part, users_text) or _adds_an_order(part, known, has_worked=bool(step)):
            return note
        # What a command is for, or what went wrong without it, is the agent's to tell.
        if not cure and _adds_a_claim(part, known):
            return note

    errors = (work.error_before(step, note.text) for step in cures if step)
    got_past = next(filter(None, errors), None)
    subjects = subjects_in(note.text) - subjects_in(said.own(before=note.at))
    commands = [code for code in code_in(note.text) if " " in code and code not in users_text]
    if got_past:
        # A command that got past an error is true whoever suggested it.
        subjects, commands = subjects - work.subjects(), []
    if read.gave(subjects, commands, before=note.at, errors_too=not cure):
        return note
    return note._replace(users_words=source.sentences if source else (), worked=bool(cure), got_past=got_past)


def _adds_an_order(part: Part, known: set[str], *, has_worked: bool) -> bool:
    """Whether it tells the agent to do something about which neither the user nor the work said anything."""
    if not part.directs:
        return False
    words = own_words(part.text)
    # "Ask before deploying" orders no deploying.
    subjects = subjects_in(part.head.partition(" before ")[0])
    new = subjects - known
    forbids = signs.has(r"\b(?:not|never|avoid)\b|n't\b", words)
    if not forbids and new & subjects_in(DRASTIC):
        return True
    if has_worked or is_mostly(subjects, known):
        return False
    # "So reuse the helper" and "leave it unstaged" stay with the subject, in a few new words.
    is_linked = (
        subjects_in(part.text) & known or part.role is Role.CONSEQUENCE or signs.has(REFERS_BACK, words)
    )
    return not is_linked or len(new) > FEW + len(subjects & known)


def _adds_a_claim(part: Part, known: set[str]) -> bool:
    """Whether it brings in a fact on another subject, or quotes something, that the user never gave."""
    if part.role is Role.REASON:
        return False
    if subjects_in(" ".join(re.findall(QUOTED, part.text))) - known and "`" not in part.text:
        return True
    subjects = subjects_in(part.text)
    return not part.directs and not is_mostly(subjects, known) and len(subjects - known) > FEW

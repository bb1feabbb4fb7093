"""Takes an agent's notes from its replies, each with what the run shows for it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rbank.extract.note_commands import Work
from rbank.extract.note_words import UsersWords
from rbank.text.memory_tag import NOTE_OPENING, strip_blocks
from rbank.text.plain import printable
from rbank.text.prose import unfenced
from rbank.text.redact import redact
from rbank.text.rules import signs
from rbank.text.rules.gist import gist_of
from rbank.text.words import own_words
from rbank.transcripts.step import Step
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
PART_BREAK = r"[,;:()—–](?= |$)|[(—–]|\. | -+ | (?=(?:and|then|but|because|since)\b)"
JOINING = r"(?:(?:and|then|but|also|so|or|always|first|please)\b ?)*"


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
    # The failure that this command got past.
    got_past: Step | None = None


def notes_of(transcript: Transcript, turns: list[UserTurn]) -> list[Note]:
    notes = list(_written_notes(transcript))
    if not notes:
        return []
    said = UsersWords(turns)
    return [_checked(note, said, Work(transcript.steps, note.at)) for note in notes[-MOST_NOTES:]]


def _written_notes(transcript: Transcript) -> Iterator[Note]:
    for at, message in enumerate(transcript.messages):
        if message.role != "assistant" or message.hidden or message.summary:
            continue
        reply = re.sub("[\xa0\u202f]", " ", message.text)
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


def _checked(note: Note, said: UsersWords, work: Work) -> Note:
    """The note with its grounds. It has none unless the run bears out every part that tells what to do."""
    advice = [part for part in _parts(note.text) if _is_advice(part)]
    source = said.source_of(note.text, before=note.at)
    users_text = " ".join(source.turn) if source else ""
    if work.lacks_something_in(note.text, _parts(note.text), users_text):
        return note
    steps = [work.step_for(part) for part in advice]
    for part, step in zip(advice, steps, strict=True):
        if not (
            step or work.tried(part) or (source and source.covers(part, work.commands_before(source.at)))
        ):
            return note
    # "Tests run with `make test`" gives no order, and yet advises a command.
    cure = next(filter(None, [*steps, *map(work.step_for, _parts(note.text))]), None)
    if not source and (not cure or work.printed(note.text)):
        return note
    got_past = work.failure_before(cure, note.text) if cure else None
    return note._replace(users_words=source.sentences if source else (), worked=bool(cure), got_past=got_past)


def _parts(text: str) -> list[str]:
    """Its clauses. Quoted code is never split."""
    cuts = [0, *(cut.end() for cut in re.finditer(PART_BREAK, own_words(text))), len(text)]
    parts = (text[start:end].strip(" ,;:()—–") for start, end in pairwise(cuts))
    return [part for part in parts if part]


def _is_advice(part: str) -> bool:
    """Whether it tells the agent to do something, or not to. The rest gives a reason or an occasion."""
    words = signs.after(JOINING, own_words(part))
    if not gist_of(part).words or signs.opens_with(r"(?:not|never) \S+(?: \S+)?$", words):
        return False
    return signs.opens_with(rf"never |{signs.VERB} \S|{signs.PROHIBITION}", words) or signs.has(
        r"\b(?:should|must|ha(?:s|ve) to|(?:fine|ok|okay|safe) to|you (?:can|may|need))\b", words
    )

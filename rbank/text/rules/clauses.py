"""The parts of an English sentence that may each be a rule."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.text.rules import signs
from rbank.text.rules.signs import after, opens_with
from rbank.text.words import POLITE

MOST_CLAUSES = 8


class Clause(NamedTuple):
    """The part of a sentence that may be a rule, in `own_words`."""

    # Its place in the sentence.
    start: int
    words: str
    # When or where it holds, if that comes first.
    setting: str
    # The order or statement itself, without its reason.
    main: str
    # It was put as a question or a wish.
    softened: bool
    # It was introduced by "remember", "I told you" or the like.
    reminder: bool

    @property
    def said(self) -> str:
        return self.setting + self.main


def clauses_of(words: str) -> Iterator[Clause]:
    """The whole sentence, then what is left after each of its breaks."""
    start = 0
    for _ in range(MOST_CLAUSES):
        clause = clause_at(words, start)
        yield clause
        cut = re.search(signs.CLAUSE_BREAK, words[clause.start :])
        # A setting governs all that follows it, and a closing ", never X" belongs to what precedes it.
        if clause.setting or not cut or opens_with(r"never \S+\W*$", cut.string[cut.end() :]):
            return
        start = clause.start + cut.end()


def clause_at(sentence: str, start: int) -> Clause:
    words, before = sentence[start:], None
    reminder = softened = False
    introduction = f"{signs.REMINDER}|{signs.FOR_MEMORY}"
    while words != before:
        before = words
        words = after(rf"{POLITE}\b(?!-)|[\s*_(-]+", words)
        rest = after(f"{signs.OBJECTION}|{introduction}|{signs.SOFTENER}", words)
        if rest != words:
            reminder = reminder or opens_with(f"{introduction}|{signs.SAID_BEFORE}", words)
            softened = softened or opens_with(signs.SOFTENER, words)
        words = rest
    start = len(sentence) - len(words)
    words = re.split(signs.NEXT_REQUEST, words, maxsplit=1)[0]
    setting = _setting(words)
    main = after(rf"(?:{POLITE} |{signs.REMINDER})*", words[len(setting) :])
    return Clause(start, words, setting, re.split(signs.REASON, main, maxsplit=1)[0], softened, reminder)


def _setting(words: str) -> str:
    if not opens_with(signs.SETTING, words):
        return ""
    end = re.match(rf"(?:{signs.FROM_NOW_ON}|(?:in|for) {signs.PROJECT})[,:]? ", words)
    end = end or re.match(rf"(?:{signs.OCCASIONS}) (?:an? \w+ )?(?={signs.CHORE}|we )", words)
    # People leave out the comma, so the main part is also known by its first word.
    end = end or re.search(
        rf"[,:] |(?<!you)(?<!we) (?=(?:always|never|{signs.DO_NOT}|please|make sure)\b)", words
    )
    return words[: end.end()] if end else ""

"""Reads a lesson as words, to find others that are alike or that disagree.

Likeness may warn, group, order and propose. It never discards: "use npm" is 95% "use pnpm".
"""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rbank.similar import vocabulary

NOT = "not"
# A fact is a number, flag, path or piece of code. This marks one among the words.
FACT = "="
# Before a token that stood in backticks. No other has a space in it.
CODE = " "

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
OPENERS = "\"'`“‘«([{（「"
CLOSERS = "\"'`”’»)]},;:!?…，。；：！？、）」"


class Wording(NamedTuple):
    words: tuple[str, ...]
    facts: frozenset[str]

    def keywords(self) -> frozenset[str]:
        """Without the short words, which most lessons share."""
        long = frozenset(word for word in self.words if len(word) > 3 or not word.isascii())
        return long | self.facts or frozenset(self.words)


# A lesson is set beside several others in turn.
@lru_cache(256)
def wording_of(content: str) -> Wording:
    words = _words(content)
    return Wording(words, frozenset(word for word in set(words) if word.startswith(FACT)))


def subject_of(content: str) -> tuple[str, ...]:
    """The words, each once, that say what a lesson is about, whichever way it advises."""
    words = set(chain.from_iterable(map(_subject_words, _tokens(content))))
    return tuple(words or set(_words(content)))


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def opposition(one: Wording, other: Wording) -> str | None:
    """How two lessons on one subject give opposite advice, if they do."""
    if one.words.count(NOT) != other.words.count(NOT):
        return "one is negated"
    mine, theirs = POLES.intersection(one.words), POLES.intersection(other.words)
    if any((word, each) in OPPOSITES for word in mine - theirs for each in theirs - mine):
        return "opposite words"
    return None


def _words(text: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(_read_token, _tokens(text)))) or (text.strip(),)


def _tokens(text: str) -> list[str]:
    # This "avoid" gives a reason, and forbids nothing.
    text = text.replace(" to avoid ", " to prevent ")
    if not text.isascii():
        text = re.sub(vocabulary.NEGATIVE_ENDINGS, " not ", text)
        text = " ".join(re.split(f"([{UNSPACED}—])", text))
    if "`" not in text:
        return text.split()
    tokens: list[str] = []
    # Every other piece is code in backticks.
    for at, piece in enumerate(re.split(r"`([^`\n]{1,200})`", text)):
        tokens += [CODE + piece] if at % 2 else piece.split()
    return tokens


@lru_cache(1 << 16)
def _subject_words(token: str) -> tuple[str, ...]:
    return tuple([word for word in _read_token(token) if word not in STANCES and not word.startswith(FACT)])


@lru_cache(1 << 16)
def _read_token(token: str) -> tuple[str, ...]:
    """The words that a token stands for."""
    if token.startswith(CODE):
        return (FACT + token.removeprefix(CODE),)
    if plain_word := re.fullmatch(r"([A-Za-z][a-z]{3,40})[.,]?", token):
        return (_word(plain_word[1].lower()),)
    if re.fullmatch(r"\(?(?:e\.g|i\.e|etc|vs)\.[,)]*|[-–—•.,;:)]+", token) and token not in ("--", ".."):
        return ()
    if token.startswith("**") and token.strip("*"):
        token = token.lstrip("*")
    core = re.sub(r"(?<=[^\s./*])(?:\*\*|[.\"'`)])++\Z", "", token.lstrip(OPENERS).rstrip(CLOSERS)[:500])
    core = core.rstrip(CLOSERS) or (token.rstrip(",.") if token[0] in "[{" else "")
    plain = re.sub("['’]s$|['’]", "", core.casefold())
    if not plain:
        return ()
    parts = plain.split("-")
    if not all(part.isalpha() for part in parts) or re.match("[a-z]+[A-Z]", core):
        return (FACT + core,)
    return tuple(map(_word, parts))


def _word(word: str) -> str:
    """Every negation reads the same, and a plural as its singular."""
    if word in vocabulary.NEGATIONS:
        return NOT
    return word[:-1] if len(word) > 4 and word.endswith("s") and not word.endswith("ss") else word


_PAIRS = [pair.split("/") for pair in vocabulary.OPPOSITES.split()]
OPPOSITES = frozenset((one, other) for one, other in _PAIRS) | {(other, one) for one, other in _PAIRS}
POLES = frozenset(word for word, _ in OPPOSITES)
# The words that say which way a lesson advises.
STANCES = POLES | {NOT}

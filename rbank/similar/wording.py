"""Reads a lesson as words, to find others that are alike or that disagree.

Likeness may warn, group, order and propose. It never discards: "use npm" is 95% "use pnpm".
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rbank.similar import vocabulary

NOT = "not"
# A fact is a number, flag, path or piece of code. This marks one among the words.
FACT = "="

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

    def subject(self) -> frozenset[str]:
        """What a lesson is about, whichever way it advises."""
        return frozenset(self.words).difference(POLES, self.facts, [NOT]) or frozenset(self.words)


def wording_of(content: str) -> Wording:
    words = _words(content) or (content.strip(),)
    return Wording(words, frozenset(word for word in words if word.startswith(FACT)))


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
    # This "avoid" gives a reason, and forbids nothing.
    text = text.replace(" to avoid ", " to prevent ")
    if not text.isascii():
        text = re.sub(f"([{UNSPACED}—])", r" \1 ", re.sub(vocabulary.NEGATIVE_ENDINGS, " not ", text))
    words: list[str] = []
    # Every other piece is code in backticks.
    for at, piece in enumerate(re.split(r"`([^`\n]{1,200})`", text) if "`" in text else [text]):
        if at % 2:
            words.append(FACT + piece)
        else:
            words += [word for token in piece.split() for word in _read_token(token)]
    return tuple(words)


@lru_cache(1 << 18)
def _read_token(token: str) -> tuple[str, ...]:
    """The words that a token stands for."""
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
    return tuple(NOT if part in vocabulary.NEGATIONS else _stem(part) for part in parts)


def _stem(word: str) -> str:
    """Only the plural goes."""
    return word[:-1] if len(word) > 4 and word.endswith("s") and not word.endswith("ss") else word


_PAIRS = [pair.split("/") for pair in vocabulary.OPPOSITES.split()]
OPPOSITES = frozenset((one, other) for one, other in _PAIRS) | {(other, one) for one, other in _PAIRS}
POLES = frozenset(word for word, _ in OPPOSITES)

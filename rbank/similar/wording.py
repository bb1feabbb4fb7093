"""Compares lessons word by word.

A ratio of characters cannot tell a rewording from another lesson: "use npm" is 95% "use pnpm". So a
repeat may differ in case, punctuation, fillers, word endings, common synonyms, a typo or the odd added word,
and in nothing else. When in doubt, both lessons are kept.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from rbank.similar import vocabulary

NOT = "not"
DIFFERENT_FACTS = "a different number, flag or path"
# One word may be added for each so many that two lessons share.
WORDS_PER_ADDITION = 10
# A content with fewer words may lean on its title for its meaning.
SELF_CONTAINED = 8

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
OPENERS = "\"'`“‘«([{（「"
CLOSERS = "\"'`”’»)]},;:!?…，。；：！？、）」"


class Wording(NamedTuple):
    title: frozenset[str]
    words: tuple[str, ...]
    # Numbers, flags, paths and code: what must be the same to the letter.
    facts: tuple[str, ...]
    # Negations and qualifiers.
    turns: tuple[str, ...]

    def distinct_words(self) -> frozenset[str]:
        return frozenset(self.words)


def wording_of(title: str, content: str) -> Wording:
    # A title that only repeats the opening may have been cut in mid-word.
    heading = () if content.lstrip().startswith(title.removesuffix("…")) else _words(title)
    words = _words(content) or (content.strip(),)
    extra = tuple(word for word in heading if word not in words)
    facts = tuple(word for word in extra + words if word[:1] == "=")
    return Wording(frozenset(heading), words, facts, tuple(word for word in extra + words if word in TURNS))


def is_repeat(one: Wording, other: Wording) -> bool:
    if one.facts != other.facts or one.turns != other.turns or not _titles_agree(one, other):
        return False
    shorter, longer = sorted((one.words, other.words), key=len)
    # Joined, so that "set up" is "setup".
    if "".join(shorter) == "".join(longer):
        return True
    most = min(len(shorter) // 3, 100) + 2
    if Indel.distance(shorter, longer, score_cutoff=most) > most:
        return False
    edits = Indel.editops(shorter, longer)
    lost = [shorter[edit.src_pos] for edit in edits if edit.tag == "delete"]
    added = [longer[edit.dest_pos] for edit in edits if edit.tag == "insert"]
    if not all(any(_is_typo(word, each) for each in added) for word in lost):
        return False
    mild = min(sum(word in MILD for word in added), len(shorter) // 3)
    return len(added) - len(lost) - mild <= len(shorter) // WORDS_PER_ADDITION


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def disagreement(one: Wording, other: Wording) -> str | None:
    """How two lessons on one subject differ in a way that no merge may blur, if they do."""
    mine, theirs = one.distinct_words() | one.title, other.distinct_words() | other.title
    if one.turns.count(NOT) != other.turns.count(NOT):
        return "one is negated"
    if any((word, each) in OPPOSITES for word in (mine - theirs) & POLES for each in (theirs - mine) & POLES):
        return "opposite words"
    return DIFFERENT_FACTS if set(one.facts) != set(other.facts) else None


def subject_of(wording: Wording) -> frozenset[str]:
    """What a lesson is about, whichever way it advises."""
    words = wording.distinct_words()
    return words.difference(POLES, wording.facts, wording.turns) or words


def _titles_agree(one: Wording, other: Wording) -> bool:
    mine, theirs = one.title - other.title, other.title - one.title
    mine, theirs = mine.difference(other.words), theirs.difference(one.words)
    if not mine or not theirs:
        return True
    # Titles that differ in just one word, such as a tool's name, set two lessons apart.
    contrast = len(mine) == len(theirs) == 1 and bool(one.title & other.title)
    return not contrast and len(one.words) >= SELF_CONTAINED and not disagreement(one, other)


def _is_typo(word: str, other: str) -> bool:
    # A changed letter is left out: it turns "insert" into "invert".
    slip = len(word) != len(other) or sorted(word) == sorted(other)
    return slip and min(len(word), len(other)) >= 6 and word[0] == other[0] and OSA.distance(word, other) == 1


def _words(text: str) -> tuple[str, ...]:
    # This "avoid" gives a reason, and forbids nothing.
    text = text.replace(" to avoid ", " to prevent ")
    if not text.isascii():
        text = re.sub(f"([{UNSPACED}—])", r" \1 ", re.sub(vocabulary.NEGATIVE_ENDINGS, " not ", text))
    words: list[str] = []
    # Every other piece is code in backticks.
    for at, piece in enumerate(re.split(r"`([^`\n]{1,200})`", text) if "`" in text else [text]):
        words += [f"={piece}"] if at % 2 else [word for token in piece.split() for word in _read_token(token)]
    return tuple(words)


@lru_cache(1 << 18)
def _read_token(token: str) -> tuple[str, ...]:
    """The words that a token stands for. A fact is marked by a leading "="."""
    if re.fullmatch(r"\(?(?:e\.g|i\.e|etc|vs)\.[,)]*|[-–—•.,;:)]+", token) and token not in ("--", ".."):
        return ()
    if token.startswith("**") and token.strip("*"):
        token = token.lstrip("*")
    core = re.sub(r"(?<=[^\s./*])(?:\*\*|[.\"'`)])++\Z", "", token.lstrip(OPENERS).rstrip(CLOSERS)[:500])
    core = core.rstrip(CLOSERS) or (token.rstrip(",.") if token[0] in "[{" else "")
    plain = re.sub("['’]s$|['’]", "", core.casefold())
    if not plain or plain in vocabulary.FILLERS:
        return ()
    if plain in vocabulary.NUMBERS:
        return (f"={vocabulary.NUMBERS[plain]}",)
    parts = plain.split("-")
    if not all(part.isalpha() for part in parts) or re.match("[a-z]+[A-Z]", core):
        return (f"={core}",)
    stems = (NOT if part in vocabulary.NEGATIONS else _stem(part) for part in parts)
    return tuple(STANDS_FOR.get(stem, stem) for stem in stems)


def _stem(word: str) -> str:
    if word in vocabulary.QUALIFIERS or word.endswith("ss") or not re.search("[aeiouy]", word):
        return word
    stem = re.sub(r"(?<=\w\w)(?:ies|ied|ing|ed|es|e|y)$|(?<=\w\w\w)s$", "", word.replace("iz", "is"))
    # "noted" must not become a negation.
    return word if stem == NOT or stem in vocabulary.QUALIFIERS else re.sub(r"([bdgmnpt])\1$", r"\1", stem)


STANDS_FOR = {_stem(word): _stem(group[0]) for group in vocabulary.SYNONYMS for word in group}
MILD = frozenset(map(_stem, vocabulary.MILD))
TURNS = frozenset({NOT, *vocabulary.QUALIFIERS})
OPPOSITES = frozenset(
    pair
    for words in vocabulary.OPPOSITES
    for one, other in [(STANDS_FOR.get(_stem(word), _stem(word)) for word in words)]
    for pair in ((one, other), (other, one))
)
POLES = frozenset(word for word, _ in OPPOSITES)

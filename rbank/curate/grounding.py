"""Checks a lesson that a model wrote against the lessons that it names as its sources."""

import re
from collections.abc import Sequence

from rbank.curate.clusters import find_likenesses
from rbank.pool.items import StoredLesson
from rbank.retrieve.tokens import RARE, rarity
from rbank.text.redact import redact
from rbank.text.risk import risk_in
from rbank.text.words import UNSPACED, stem, words_in

LETTER = rf"[^\W{UNSPACED}]"
# A word with whatever makes it a flag, a path or a variable.
TOKEN = rf"(?:(?<![\w-])(?:--?|[~.]{{0,2}}/|[.$]))?{LETTER}+(?:[./@:=+-]+{LETTER}+)*"
SENTENCE_END = r"(?<=[.!?:;])\s+|\n"
NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS, 2)}
# A short word that is rare in English is taken for a program's name, such as pnpm.
LONGEST_NAME = 6
# The share of a source's longer words that the lessons in its place must have.
LEAST_SHARED = 0.1


def fault_in(text: str, sources: Sequence[StoredLesson]) -> str:
    """Why the text cannot stand for these lessons, or ""."""
    known = redact("\n".join(f"{each.title}\n{each.description}\n{each.content}" for each in sources))
    if added := _risks(text) - _risks(known):
        return f"it {min(added)}, which its sources do not"
    if invented := _invented(text, known):
        return f"its sources lack {', '.join(invented[:5])}"
    new = sources[0]._replace(content=text)
    if any(find_likenesses([source, new]).contradictions for source in sources):
        return "it contradicts one of its sources"
    return ""


def covers(texts: Sequence[str], source: StoredLesson) -> bool:
    """Naming a source is not enough: something of it must be there."""
    wanted = _longer_words(source.content)
    return len(wanted & _longer_words(" ".join(texts))) >= LEAST_SHARED * len(wanted)


def _risks(text: str) -> set[str]:
    clauses = re.split(r"[.;,]\s|\n| and | then ", text)
    # The whole text decides first, since a prohibition may reach over several clauses.
    return {risk_in(text), *map(risk_in, clauses)} - {""} if risk_in(text) else set()


def _invented(text: str, known: str) -> list[str]:
    tokens = set(_tokens(known))
    # A source's `src/app.py` or `--jobs=4` bears out each of its pieces too.
    pieces = {piece for token in tokens for piece in re.split("[/=:@]", token)}
    forms = {_form(token) for token in tokens | pieces}
    forms |= {_form(word) for word in re.findall(rf"[^\W\d_{UNSPACED}]+", known)}
    return list(dict.fromkeys(token for token in _specifics(text) if _form(token) not in forms))


def _specifics(text: str) -> list[str]:
    """Its numbers, flags, paths, names and code."""
    found = [token for code in re.findall(r"`([^`]+)`", text) for token in _tokens(code)]
    for sentence in re.split(SENTENCE_END, text):
        for at, token in enumerate(_tokens(sentence)):
            # Any word has a capital at the start of a sentence.
            if _is_specific(token if at else token[0].lower() + token[1:]):
                found.append(token)
    return found


def _is_specific(token: str) -> bool:
    if not token.isalpha() or token != token.lower() or token in DIGITS:
        return True
    is_rare = all(rarity(form) >= RARE for form in (token, stem(token), stem(token) + "e"))
    return token.isascii() and len(token) <= LONGEST_NAME and is_rare


def _tokens(text: str) -> list[str]:
    """Words that only a hyphen joins come apart, so that "24-hour" agrees with "24 hours"."""
    text = re.sub(r"(?i)\b(?:e\.g|i\.e)\.|n['’]t\b|(?<=\w)['’](?:s|re|ll|ve)\b", "", text)
    text = re.sub(r"(?<=\d),(?=\d{3})|\$(?=\d)", "", text)
    tokens: list[str] = []
    for token in re.findall(TOKEN, text):
        tokens += token.split("-") if re.fullmatch(r"\w+(?:-\w+)+", token) else [token]
    return tokens


def _form(token: str) -> str:
    """The form in which tokens are compared. Only in a flag does case matter."""
    if token.startswith("-"):
        return token
    return DIGITS.get(token.lower()) or stem(token.lower())


def _longer_words(text: str) -> set[str]:
    return {stem(word) for word in words_in(text) if len(word) > 3 or not word.isascii()}

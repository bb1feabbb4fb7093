"""Splits an agent's sentence into what it orders, why, and the rest."""

import re
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from rbank.text.rules import signs
from rbank.text.words import own_words

TROUBLE = (
    r"\b(?:fails?|breaks?|hangs?|errors|rejects|refuses|raises|complains|times out|missing|cannot|can't"
    r"|(?:is|are|does|will)(?: not|n't)|there(?: is|'s) no)\b"
)
# Quoted code stays with the words that introduce it.
BREAK = (
    r"[,;](?= )|:(?= [^X])|\((?!X)|[—–]|(?<!e\.g)(?<!i\.e)\. | -+ "
    rf"| (?=(?:and(?! \w+ing\b| {TROUBLE})|then|but|so|because|since|otherwise)\b)"
)
JOINING = r"(?:(?:and|then|but|also|so|or|always|only|first|please)\b ?)*"
WISH = r"(?:the )?user (?:\w+ly |does not |doesn't |never |always )?(?:wants?|prefers?|expects?|likes?)\b"
DUTY = r"\b(?:should|must|ha(?:s|ve) to|(?:fine|ok|okay|safe) to|you (?:can|may|need))\b"
# "Not npm" and "never floats" only name what was passed over.
ALTERNATIVE = r"(?:not|never) (?:\S+(?: or)? )?\S+$"
# "New branches have no upstream" opens with no verb, though "ensure tests are run" does.
STATEMENT = rf"(?!ensure|assume|check|never|do|the user|user)\S+ \S+ (?:{signs.FINITE}|need\b)"
GIVES_A_REASON = r"(?:because|since|as|otherwise|which|e\.g|so that|so (?:i|we|it|they|you|the))\b"


class Role(Enum):
    ORDER = "order"
    # An order that is given as following from the rest, or as another way to do it.
    CONSEQUENCE = "consequence"
    REASON = "reason"
    # A fact, an occasion or an alternative.
    OTHER = "other"


class Part(NamedTuple):
    # As written, with the punctuation that follows it.
    text: str
    role: Role

    @property
    def head(self) -> str:
        """Without what it only passes over."""
        return re.split(r"\b(?:rather than|instead of)\b", self.text)[0]

    @property
    def directs(self) -> bool:
        return self.role in (Role.ORDER, Role.CONSEQUENCE)


def parts_of(text: str) -> list[Part]:
    """Joined again, they are the text."""
    cuts = [0, *(cut.end() for cut in re.finditer(BREAK, own_words(text))), len(text)]
    parts: list[Part] = []
    for start, end in pairwise(cuts):
        words = own_words(text[start:end]).strip(" ,;:.()—–")
        if words:
            parts.append(Part(text[start:end], _role(words, parts[-1] if parts else None)))
        elif parts:
            parts[-1] = parts[-1]._replace(text=parts[-1].text + text[start:end])
    return parts


def _role(words: str, previous: Part | None) -> Role:
    if signs.opens_with(GIVES_A_REASON, words) and not signs.has(r"\byou (?:should|must|can|may)\b", words):
        return Role.REASON
    if signs.opens_with(r"or\b", words) and signs.has(TROUBLE, words):
        return Role.REASON
    goes_on = previous.role if previous and signs.opens_with(r"(?:and|not)\b", words) else None
    is_an_alternative = previous and signs.opens_with(ALTERNATIVE, signs.after(JOINING, words))
    if _is_order(words) and not is_an_alternative:
        follows = goes_on is Role.CONSEQUENCE or signs.has(r"^so\b|\binstead$", words)
        return Role.CONSEQUENCE if follows else Role.ORDER
    return Role.REASON if goes_on is Role.REASON else Role.OTHER


def _is_order(words: str) -> bool:
    """Whether these `own_words` tell the reader to do something, or not to."""
    words = signs.after(JOINING, words)
    if signs.opens_with(rf"{signs.SETTING}|{STATEMENT}", words):
        return signs.has(DUTY, words)
    opening = rf"never |{signs.VERB} \S|{signs.PROHIBITION}|{WISH}|(?:push|deploy|publish|merge|commit)$"
    return signs.opens_with(opening, words) or signs.has(DUTY, words)

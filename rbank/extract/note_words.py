"""Whether an agent's note is rooted in what the user typed, and does not go against it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.text.prose import Sentence, is_pasted, sentences
from rbank.text.rules import signs
from rbank.text.rules.find import find_rules
from rbank.text.rules.gist import Gist, gist_of
from rbank.text.rules.grade import Grade
from rbank.text.rules.parts import Part, Role
from rbank.text.rules.terms import EVERYDAY_TERMS, subjects_in, term
from rbank.text.words import POLITE, is_question, lowered, own_words
from rbank.transcripts.user_turns import UserTurn

# A note rewords, so only this share of a part's subjects need be the user's.
SHARE = 0.5
NEGATIVE_QUESTION = r"(?:(?:did|does|is|are)n'?t|don'?t (?:we|you)|(?:did|do|are) (?:we|you|i) not)\b"
# A complaint asks for the opposite of what it names. Each phrase, and what it comes to.
TURNED = (
    (r"\b(?:why (?:did|do|are|would)n'?t (?:you|we)|you (?:didn'?t|did not|never|forgot to))\b", ""),
    (rf"^{NEGATIVE_QUESTION}", ""),
    (r"\bwhy (?:did|do|are|would) you\b", "never"),
    (
        r"\byou(?:'ve|'re| have| are| just| keep)* (?=(?:\w+[^\We]ed|\w+ing|ran|put|left|wrote|made)\b)",
        ", never ",
    ),
    (r"\b(?:(?:lose|drop|remove|cut|ditch)(?: the| all)|too (?:many|much)|dropped|hate|nobody)\b", "never"),
    (r"\bwithout ([^,;]{1,60}) (?:does|is|will|wo)(?:n't| not)\b", r"with \1"),
    (r"([^,;]{1,60}) (?:is|are) (?:banned|forbidden|frozen|off.limits|a no.go)\b", r" never \1"),
)
# A question that reminds the agent of something, and asks nothing.
REPROACH = rf"why \S+ (?:you|we|i)\b|{NEGATIVE_QUESTION}"
# An order about one thing, or a bare "commit and push", asks for a piece of work, which is done once.
WORK = (
    rf"(?:now |then |next )?(?!{signs.MANNER}|never|always|lose|ensure|make sure){signs.VERB}"
    rf"(?:(?: up| out)? (?:an?|the|some|me|it|this|that|these|those|and)\b|, {signs.VERB}"
    r"|(?: (?!first|only)\w+)?\W*$)"
)
ASSENT = r"(?:(?:that )?(?:looks|sounds) \w+|lgtm|go ahead(?: and)?)\b"
# A report of how things are just now.
REPORT = r"(?:the|this|that|it|my)\b[^,;]{0,40} (?:is|are|keeps?) (?:\w+ing|broken)\b[^,;]*$"
NUMBER = r"\d[\d.]*"
IN_GENERAL = rf"{signs.OCCASIONS}|{signs.EVERYWHERE}|{signs.FROM_NOW_ON}"


class Statement(NamedTuple):
    sentence: str
    subjects: set[str]
    gist: Gist
    # The patterns for rules find an order in it.
    binds: bool


class NoteSource(NamedTuple):
    """The turn that a note is rooted in."""

    at: int
    # Its sentences that have a share in the note.
    sentences: tuple[str, ...]
    # The subjects of all its sentences.
    subjects: set[str]


class UsersWords:
    """What the user had typed when the note was written."""

    def __init__(self, turns: list[UserTurn]) -> None:
        self._turns = [(turn, _own_sentences(turn)) for turn in turns]
        self._statements = [(turn.at, list(_statements(turn, own))) for turn, own in self._turns]

    def lasting(self, *, before: int) -> str:
        """All that they said which may outlast the moment."""
        turns = (statements for at, statements in self._statements if at <= before)
        return "\n".join(each.sentence for statements in turns for each in statements)

    def own(self, *, before: int) -> str:
        """All that they wrote themselves."""
        return "\n".join(text for turn, own in self._turns if turn.at <= before for text in own)

    def source_of(self, parts: list[Part], *, before: int) -> NoteSource | None:
        """The latest turn that a part of the note is rooted in, unless it says the opposite."""
        note = "".join(part.text for part in parts)
        subjects = subjects_in(note)
        for at, statements in reversed(self._statements):
            near = [each for each in statements if each.subjects & subjects]
            if at > before or not _is_rooted(parts, near):
                continue
            if _contradicts(gist_of(_turned(note)), [each.gist for each in near]):
                return None
            whole = " ".join(text for turn, own in self._turns if turn.at == at for text in own)
            return NoteSource(at, tuple(each.sentence for each in near), subjects_in(whole))
        return None


def is_mostly(subjects: set[str], known: set[str]) -> bool:
    return len(subjects & known) >= SHARE * len(subjects)


def _is_rooted(parts: list[Part], statements: list[Statement]) -> bool:
    """Whether some part, and no mere reason, is mostly the user's or holds most of an order of theirs."""
    said = set[str]().union(*(each.subjects for each in statements))
    shared = said & subjects_in("".join(part.text for part in parts))
    claims = [subjects_in(part.head) for part in parts if part.role is not Role.REASON]
    for subjects in filter(None, claims):
        if any(
            each.binds and len(each.subjects & subjects) > SHARE * len(each.subjects) for each in statements
        ):
            return True
        # One word in common proves little, unless it is all that the part has.
        if subjects <= said or (len(shared) > 1 and is_mostly(subjects, said)):
            return True
    return False


def _contradicts(noted: Gist, said: list[Gist]) -> bool:
    wanted = frozenset[str]().union(*(gist.wanted for gist in said))
    unwanted = frozenset[str]().union(*(gist.unwanted for gist in said))
    for one, other in (("before", "after"), ("after", "before")):
        if term(one) in noted.words - wanted - unwanted and term(other) in wanted | unwanted:
            return True
    numbers, users_numbers = _numbers(noted.words), _numbers(wanted | unwanted)
    if numbers and users_numbers and not numbers & users_numbers:
        return True
    # A word on both sides says nothing: "don't use floats for money, use cents for money".
    asks = noted.wanted - noted.unwanted - EVERYDAY_TERMS
    forbids = noted.unwanted - noted.wanted - EVERYDAY_TERMS
    asks_the_unwanted = asks & (unwanted - wanted)
    forbids_the_wanted = forbids & (wanted - unwanted)
    if asks_the_unwanted and forbids_the_wanted:
        return True
    if noted.chosen & asks_the_unwanted and not noted.chosen & (wanted - unwanted):
        return True
    if forbids & unwanted:
        return False
    chosen = frozenset[str]().union(*(gist.chosen for gist in said))
    if forbids_the_wanted & chosen and not asks & chosen:
        return True
    # To name the same occasion is not yet to agree.
    agreed = (asks & wanted).difference(unwanted, *(gist.scope for gist in said))
    clashes = len(asks_the_unwanted | (forbids_the_wanted - noted.scope))
    return clashes > 0 and clashes >= len(agreed)


def _numbers(words: frozenset[str]) -> set[str]:
    return {word for word in words if re.fullmatch(NUMBER, word)}


def _own_sentences(turn: UserTurn) -> list[str]:
    return [each.text for each in sentences(turn.typed) if not _is_brought_along(each, turn.typed)]


def _is_brought_along(sentence: Sentence, message: str) -> bool:
    is_in_a_tag = f"<{sentence.heading}>" in message
    is_all_quoted = not signs.has(r"[^\WX]", own_words(sentence.text))
    return is_in_a_tag or is_all_quoted or is_pasted(sentence, message)


def _statements(turn: UserTurn, own: list[str]) -> Iterator[Statement]:
    """The sentences, less those that are plainly about one moment or one piece of work."""
    grades = {rule.sentence: rule.grade for rule in find_rules(turn.typed)}
    for sentence in own:
        words = signs.after(rf"(?:(?:{POLITE}\b|{signs.OBJECTION})\W*)*", own_words(sentence))
        text = sentence[len(sentence) - len(words) :]
        # In "we work on branches, can you move it?" only the first half may last.
        first, *request = re.split(signs.NEXT_REQUEST, words, maxsplit=1)
        asks = not request and is_question(text)
        if grades.get(sentence, Grade.NONE) >= Grade.PERHAPS_LASTING or _may_last(first, turn, asks=asks):
            gist = gist_of(_turned(text), with_reason=True)
            yield Statement(sentence, subjects_in(text), gist, binds=sentence in grades)


def _may_last(words: str, turn: UserTurn, *, asks: bool) -> bool:
    if asks and not signs.opens_with(rf"{REPROACH}|{signs.SOFTENER}", words):
        return False
    if signs.has(signs.ONLY_NOW, words):
        return False
    if signs.has(IN_GENERAL, words):
        return True
    # Neither "we still support 3.9" nor a closing "you missed it in this one" limits a rule.
    rule = words.replace("we still ", "we ").partition(", you ")[0]
    if signs.has(signs.MOMENT, rule) or signs.opens_with(REPORT, words):
        return False
    order = signs.after(signs.SOFTENER, signs.after(ASSENT, words))
    if turn.is_opening and signs.opens_with(rf"(?!{signs.MANNER}){signs.VERB}", order):
        return False
    return turn.stopped_agent or not signs.opens_with(WORK, order)


def _turned(text: str) -> str:
    text = lowered(text)
    for phrase, replacement in TURNED:
        text = re.sub(phrase, replacement, text)
    return text

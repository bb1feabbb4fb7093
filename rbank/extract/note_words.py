"""Whether the user said what an agent's note says."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbank.text.prose import is_pasted, sentences
from rbank.text.rules import signs
from rbank.text.rules.find import find_rules
from rbank.text.rules.gist import Gist, gist_of
from rbank.text.words import POLITE, is_question, lowered, own_words, stem, words_in
from rbank.transcripts.user_turns import UserTurn

# A note rewords, so only this share of its words need be the user's.
SHARE = 0.5
# To name what the agent did, or failed to do, is to ask for the opposite. Each phrase, and what it comes to.
TURNED = (
    (r"\b(?:why (?:did|do|are|would)n'?t you|you (?:didn'?t|did not|never|forgot to))\b", ""),
    (r"\bwhy (?:did|do|are|would) you\b", "never"),
    (
        r"\byou(?:'ve|'re| have| are| just| keep)* (?=(?:\w+[^\We]ed|\w+ing|ran|put|left|wrote|made)\b)",
        ", never ",
    ),
    (r"\b(?:(?:lose|drop|remove|cut|ditch)(?: the| all)|too (?:many|much))\b", "never"),
)
# A request for a piece of work, which is done once.
WORK = (
    r"(?:now |then |next )?(?:add|fix|implement|create|build|refactor|rename|remove|delete|move|update|change"
    r"|make(?! sure)|write|explain|investigate|find|review|migrate|upgrade) (?:an?|the|some|me|it|this)\b"
)


class Statement(NamedTuple):
    sentence: str
    gist: Gist


class Source(NamedTuple):
    """The turn that bears a note out."""

    at: int
    # Its sentences that have a share in the note.
    sentences: tuple[str, ...]
    # All its sentences that may last, and their words.
    turn: tuple[str, ...]
    words: frozenset[str]

    def covers(self, part: str, provoked_by: Sequence[str]) -> bool:
        """Whether it holds this part of a note. `provoked_by` are the commands that it answered."""
        gist = gist_of(_turned(part))
        # "Not on main!" forbids what the agent has just done, without naming it.
        for command in () if gist.wanted else provoked_by:
            done = {stem(word) for word in words_in(command)}
            is_named = gist.words & self.words or gist.words.intersection(words_in(command)[:1])
            if is_named and len(gist.words & (done | self.words)) > SHARE * len(gist.words):
                return True
        # Of a choice, only the things chosen between need be the user's.
        words = (gist.chosen | gist.rejected) or gist.words
        return len(words & self.words) >= SHARE * len(words)


class UsersWords:
    def __init__(self, turns: list[UserTurn]) -> None:
        self._turns = [(turn.at, _statements(turn)) for turn in turns]

    def source_of(self, note: str, *, before: int) -> Source | None:
        """The latest turn that holds the note's substance, unless it says the opposite."""
        noted = gist_of(_turned(note))
        # An agent often adds the alternative: "in cents, not floats".
        substance = noted.wanted or noted.unwanted
        for at, statements in reversed(self._turns):
            near = [each for each in statements if each.gist.words & noted.words]
            words = frozenset[str]().union(*(each.gist.words for each in near))
            if at > before or not _shares_enough(substance, noted, words):
                continue
            if _contradicts(noted, [each.gist for each in near]):
                return None
            turn = tuple(each.sentence for each in statements)
            return Source(at, tuple(each.sentence for each in near), turn, words)
        return None


def _shares_enough(substance: frozenset[str], noted: Gist, words: frozenset[str]) -> bool:
    # Both sides of a choice say more than any share of the words round them.
    if noted.chosen & words and noted.rejected & words:
        return True
    if noted.chosen and not noted.chosen & words:
        return False
    shared = len(substance & words)
    return shared >= max(SHARE * len(substance), min(2, len(substance)), 1)


def _contradicts(noted: Gist, said: list[Gist]) -> bool:
    wanted = frozenset[str]().union(*(gist.wanted for gist in said))
    unwanted = frozenset[str]().union(*(gist.unwanted for gist in said))
    asks_the_unwanted = (noted.wanted - noted.unwanted) & (unwanted - wanted)
    forbids_the_wanted = (noted.unwanted - noted.wanted) & (wanted - unwanted)
    if asks_the_unwanted and forbids_the_wanted:
        return True
    for one, other in (("before", "after"), ("after", "before")):
        if stem(one) in noted.words - wanted - unwanted and stem(other) in wanted | unwanted:
            return True
    if noted.unwanted & unwanted:
        return bool(noted.chosen & asks_the_unwanted)
    # "Don't use floats for money, use cents" is about money on both sides.
    if noted.chosen and noted.chosen <= wanted - unwanted:
        return False
    return bool(asks_the_unwanted or forbids_the_wanted - noted.scope)


def _statements(turn: UserTurn) -> list[Statement]:
    """The user's own sentences, less those that are plainly about one moment or one piece of work."""
    rules = {rule.sentence for rule in find_rules(turn.typed)}
    statements = []
    for sentence in sentences(turn.typed):
        words = signs.after(rf"(?:(?:{POLITE}\b|{signs.OBJECTION})\W*)*", own_words(sentence.text))
        text = sentence.text[len(sentence.text) - len(words) :]
        complaint = signs.opens_with(r"why \S+ you\b", words)
        asks = is_question(text) and not complaint and not signs.opens_with(signs.SOFTENER, words)
        is_work = signs.opens_with(WORK, signs.after(signs.SOFTENER, words)) and sentence.text not in rules
        is_passing = signs.has(signs.MOMENT, re.split(signs.NEXT_REQUEST, words)[0])
        is_quoted = is_pasted(sentence, turn.typed) or not signs.has(r"[^\WX]", words)
        if asks or is_work or is_passing or is_quoted:
            continue
        statements.append(Statement(sentence.text, gist_of(_turned(text), with_reason=True)))
    return statements


def _turned(text: str) -> str:
    text = lowered(text)
    for phrase, replacement in TURNED:
        text = re.sub(phrase, replacement, text)
    return text

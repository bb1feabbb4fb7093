"""What a rule asks for and what it rules out, and so whether two rules are about one subject.

Rules that share words are mostly different rules, so each test here says no when in doubt.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rbank.text.rules.parts import TROUBLE, Part, Role, parts_of
from rbank.text.rules.signs import DO_NOT, FROM_NOW_ON, LEAVE, PROJECT, REASON
from rbank.text.rules.terms import CHOOSING, GRAMMAR, NARROWING, NEGATIONS, ORDERING, rivals_of, term
from rbank.text.words import lowered, own_words, words_in

# Set phrases, and the one word or none that each comes to.
PHRASES = (
    (rf"(?:{DO_NOT}|never) forget(?: to)?|make sure|{FROM_NOW_ON}|(?:(?:in|for|on) )?{PROJECT}", ""),
    (rf"\byou (?:no longer|{DO_NOT}) (?:need|have) to\b", "not"),
    (rf"\b{LEAVE}|\bany ?more\b", ""),
    (r"\b(?:instead of|rather than)\b", ", not"),
    (r"(\bprefers? .{1,60}) over\b", r"\1, not"),
    (r"(\buse \S+) not\b", r"\1, not"),
    (r"\b(is|are|should|must)n't", r"\1 not"),
    (r"\b\w+n't\b|\bdont\b", "not"),
    (r"\bcheck(?:ing)? with\b", "ask"),
    (r"\bpull request", "pr"),
    # "Don't push without asking" is "ask before you push".
    (
        r"\b(?:do )?(?:not|never) ([^,;]{1,80}) (?:without|until|unless) "
        r"([^,;]{1,80}?)(?: first)?(?=[,;]|\.?$)",
        r"\2 before \1",
    ),
    (r"\bwithout\b", ", not"),
    (r"; avoid\b", ", not"),
    (r"\bby hand\b|\bhand-(?=edit)|\bmanually\b", ""),
    (r"(?:\bkeep )?([^,;]{1,60}) (?:free of|kept out of)\b|\bkeep ([^,;]{1,60}) out of\b", r" not \1\2"),
    (r"\binstead\b|(?<=\bno) longer\b", ""),
    (r"(?<![\w./-])([a-z]+)-([a-z]+)(?![\w/-]|\.\w)", r"\1 \2"),
    # A purpose narrows nothing.
    (r"\bfor (\w+ing)\b", r"to \1"),
    (r"不要|不得|禁止|别", " not "),
)
PART_BREAK = r"[,;:!()，。；、]|\.(?= |$)| [-–—] |—| (?=(?:and|but) (?:not|never|always)\b)"
POINT_BREAK = r"[;。；]|\. | (?=(?:and|but) (?:do )?(?:not|never|always)\b)"
# One wording has these and the next does not: "add a test for each fix", "each fix needs a test".
LIGHT = frozenset(map(term, ("make", "work", "new", "first", "file", "project", "code")))
# With fewer words in common, one more makes another rule.
ENOUGH_IN_COMMON = 3


class Gist(NamedTuple):
    """Sets of terms."""

    wanted: frozenset[str]
    unwanted: frozenset[str]
    # What it says to use, and what not to. They are among the above.
    chosen: frozenset[str]
    rejected: frozenset[str]
    # The words, from either side, that say where or when.
    scope: frozenset[str]
    # The words of a further rule, joined on by "and".
    further: frozenset[str]
    # The words of each thing that it asks for or rules out.
    points: tuple[frozenset[str], ...]
    # The commands that it names, outside its reason.
    commands: frozenset[str]

    @property
    def words(self) -> frozenset[str]:
        return self.wanted | self.unwanted


def _without_reason(text: str) -> str:
    parts = parts_of(text)
    text = "".join(part.text for part in parts if not _explains(part, parts)) or text
    reason = re.search(REASON, own_words(text))
    return text[: reason.start()] if reason and not parts[-1].directs else text


def _explains(part: Part, parts: list[Part]) -> bool:
    """A reason, a report of what goes wrong, or what plainly follows from an order."""
    if part.role is Role.CONSEQUENCE:
        return parts[0].role is Role.ORDER and "`" not in part.text
    if part.role is Role.OTHER and re.search(TROUBLE, own_words(part.text)):
        return any(each.directs for each in parts)
    return part.role is Role.REASON


# Each rule of a run or a project is set beside many others.
@lru_cache(4096)
def gist_of(rule: str, *, with_reason: bool = False) -> Gist:
    text = lowered(rule if with_reason else _without_reason(rule))
    commands = frozenset(code for code in re.findall("`([^`]*)`", text) if " " in code)
    # In code every word counts: `just test` is not `test`.
    code = set(words_in(" ".join(re.findall("`[^`]*`", text))))
    for phrase, replacement in PHRASES:
        text = re.sub(phrase, replacement, text)
    names_an_alternative = ", not " in text
    wanted, unwanted, chosen, rejected, scope, further = (set[str]() for _ in range(6))
    for number, part in enumerate(re.split(PART_BREAK, text)):
        words = words_in(part)
        # "Generated files must not be edited" rules out its subject too.
        negated = re.search(r"\b(?:is|are|should|must) (?:not|never)\b", part) is not None
        narrowed = joined = False
        # Whether the words that follow name a choice, as after "use" or ", not".
        choosing = number > 0 and words[:1] == ["not"] and len(words) <= 3
        for word in words:
            if word in NEGATIONS:
                negated = True
            elif word in CHOOSING:
                choosing, narrowed = True, False
            elif word in NARROWING or word in ORDERING:
                choosing, narrowed = False, True
            elif word == "and":
                choosing, joined = False, True
            elif word in ("to", "with", "as"):
                choosing = word == "with" and names_an_alternative and not narrowed
            if word in GRAMMAR and word not in code:
                continue
            if narrowed and term(word) not in wanted | unwanted:
                scope.add(term(word))
            (unwanted if negated else wanted).add(term(word))
            if choosing:
                (rejected if negated else chosen).add(term(word))
            if joined:
                further.add(term(word))
    kept = (wanted | unwanted) - rejected
    points = tuple(frozenset(map(term, words_in(point))) & kept for point in re.split(POINT_BREAK, text))
    return Gist(
        frozenset(wanted),
        frozenset(unwanted),
        frozenset(chosen),
        frozenset(rejected),
        frozenset(scope),
        frozenset(further),
        points,
        commands,
    )


def repeats(one: Gist, other: Gist) -> bool:
    """Whether two rules say the same, in the same or nearly the same words."""
    return _covers(one, other) or _covers(other, one)


def supersedes(newer: Gist, older: Gist) -> bool:
    """Whether the newer rule says all that the older does, or goes against it."""
    if not older.words:
        return False
    # The same words, turned round: "never squash" after "always squash".
    if newer.words - {term("before")} == older.words - {term("before")}:
        return True
    if _covers(newer, older) or includes(newer, older):
        return True
    return _chooses_again(newer, older) or _changes_a_number(newer, older)


def includes(one: Gist, other: Gist) -> bool:
    """Whether the one rule makes the other's point in its own words, and perhaps further points."""
    if one.commands and one.commands == other.commands and not _forbids(one) and not _forbids(other):
        # The words round a command are mostly its purpose, which each agent puts in its own way.
        return _occasion(other) | other.further <= one.words
    wanted, unwanted = other.wanted - LIGHT, other.unwanted - other.rejected - LIGHT
    if not (wanted <= one.wanted and unwanted <= one.unwanted and (wanted or unwanted)):
        return False
    if _occasion(other) and not _occasion(other) <= one.scope:
        return False
    # Each of its points on that subject must be no narrower: "never force push" does not hold "never push".
    covered: set[str] = set()
    for point in one.points:
        extra = point - other.words - LIGHT
        is_a_detail = (
            len(extra) == 1
            and len(point & wanted) >= ENOUGH_IN_COMMON
            and not extra & (one.scope | one.unwanted)
        )
        if not extra or is_a_detail:
            covered |= point
    return wanted | unwanted <= covered


def _forbids(gist: Gist) -> bool:
    return bool(gist.unwanted - gist.rejected)


def _occasion(gist: Gist) -> frozenset[str]:
    """When it holds, if that is before or after something."""
    return gist.scope if gist.scope & {term(word) for word in ORDERING} else frozenset()


def _covers(one: Gist, other: Gist) -> bool:
    """Whether to follow the one rule is to follow the other, with hardly a word between them."""
    if not other.words or one.scope != other.scope:
        return False
    if one.wanted and one.wanted == other.wanted:
        # Naming the alternative adds nothing: "use pnpm" is "use pnpm, not npm".
        return one.unwanted - one.rejected == other.unwanted - other.rejected
    if len(one.words ^ other.words) > 1:
        return False
    if one.words != other.words and len(one.words & other.words) < ENOUGH_IN_COMMON:
        return False
    # One more word asks for more in an order, and for less in a prohibition.
    return (
        one.wanted >= other.wanted
        and one.unwanted <= other.unwanted
        and bool(one.unwanted) == bool(other.unwanted)
    )


def _chooses_again(newer: Gist, older: Gist) -> bool:
    """Whether both choose a thing for one job, as "use pnpm, not yarn" does after "use yarn"."""
    options = newer.chosen | newer.rejected | older.chosen | older.rejected
    mine, theirs = newer.words - options, older.words - options
    if not newer.rejected and not older.rejected:
        return mine == theirs and bool(older.chosen) and older.chosen <= rivals_of(newer.chosen)
    if mine and theirs and not (mine <= theirs or theirs <= mine):
        return False
    if newer.rejected and newer.rejected <= older.wanted and not older.chosen:
        # "Store dates in local time, not UTC" after "store dates in UTC".
        return bool(theirs) and theirs <= mine and bool(newer.scope) == bool(older.scope)
    if newer.scope - options != older.scope - options:
        return False
    if newer.rejected and newer.rejected == older.chosen:
        return True
    # Short of that, the older rule must say nothing besides its choice.
    if not newer.chosen or (older.further | older.unwanted) - older.rejected - newer.words:
        return False
    if newer.chosen in (older.chosen, older.rejected):
        return True
    return bool(newer.rejected) and newer.rejected == older.rejected


def _changes_a_number(newer: Gist, older: Gist) -> bool:
    """As "use Node 22" does after "use Node 20". Two prohibitions of numbers may both hold."""
    added, dropped = newer.wanted - older.wanted, older.wanted - newer.wanted
    if (
        len(added) != 1
        or len(dropped) != 1
        or len(newer.wanted) < 2
        or newer.unwanted - dropped != older.unwanted
    ):
        return False
    return all(re.fullmatch(r"v?\d[\d.]*", word) for word in added | dropped)

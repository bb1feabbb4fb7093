"""Whether two lessons on one subject cannot both be followed."""

import re
from itertools import pairwise

from rbank.similar.wording import NOT, POLES, Wording, opposition, wording_of

# An opening clause that says when the advice holds.
SITUATION = r"(?i)\s*(?:for|if|when|whenever|to|on|in)\b[^,:\n]{1,200}[,:]"


def contradiction(one: str, other: str) -> str | None:
    """How they disagree, if they do."""
    if _situations_differ(one, other):
        return None
    mine, theirs = wording_of(one), wording_of(other)
    reason = opposition(mine, theirs)
    if reason is None:
        return "a different value" if _swaps_one_value(mine, theirs) else None
    if mine.words.count(NOT) == theirs.words.count(NOT):
        return reason
    return reason if _forbids(mine, theirs) or _forbids(theirs, mine) else None


def _situations_differ(one: str, other: str) -> bool:
    """Advice for the most of something may well be the opposite of that for the least."""
    first, second = re.match(SITUATION, one), re.match(SITUATION, other)
    if not first or not second:
        return False
    mine, theirs = wording_of(first[0]), wording_of(second[0])
    only_mine, only_theirs = set(mine.words) - set(theirs.words), set(theirs.words) - set(mine.words)
    telling = {NOT, *POLES, *mine.facts, *theirs.facts}
    is_one_swap = len(only_mine) == len(only_theirs) == 1
    return is_one_swap or bool((only_mine | only_theirs) & telling)


def _forbids(one: Wording, other: Wording) -> bool:
    """Whether one negates what the other advises. "Use pnpm, not npm" agrees with "Use pnpm"."""
    advised = set(other.words) - _negated(other)
    # As in "turn the cache off", where the negation follows its object.
    ends_negated = one.words[-1] == NOT
    return ends_negated or bool(_negated(one) & advised)


def _negated(wording: Wording) -> set[str]:
    return {word for before, word in pairwise(wording.words) if before == NOT}


def _swaps_one_value(one: Wording, other: Wording) -> bool:
    """A setting has one value, but two packages or files may both be needed.

    Where more than one value differs, so does the situation.
    """
    mine = [word for word in one.words if word in one.facts and word not in other.facts]
    theirs = [word for word in other.words if word in other.facts and word not in one.facts]
    return len(mine) == len(theirs) == 1 and _setting(mine[0]) == _setting(theirs[0])


def _setting(fact: str) -> str:
    """A fact without its numbers, and without what it assigns."""
    return re.sub(r"(?<=\w)=\S*|\d[\d.,]*", "", fact)

"""How many other lessons make much the same point in other words."""

from collections.abc import Sequence

from rbank.similar.wording import wording_of

# The share of their words that two lessons on one theme have in common.
SAME_THEME = 0.3
# All pairs are compared, so only so many are, by their openings.
MOST, LONGEST = 600, 1000


def count_echoes(lessons: Sequence[str]) -> list[int]:
    """For each content, the lessons that echo it; -1 where a more central one has its theme."""
    bits: dict[str, int] = {}
    sets = [wording_of(content[:LONGEST]).keywords() for content in lessons[:MOST]]
    masks = [(sum(bits.setdefault(word, 1 << len(bits)) for word in words), len(words)) for words in sets]
    alike: list[list[int]] = [[] for _ in masks]
    for at, (mask, size) in enumerate(masks):
        for other, (other_mask, other_size) in enumerate(masks[:at]):
            shared = (mask & other_mask).bit_count()
            if shared >= SAME_THEME * (size + other_size - shared):
                alike[at].append(other)
                alike[other].append(at)
    echoes = [len(others) for others in alike]
    for at in sorted(range(len(alike)), key=lambda at: -len(alike[at])):
        for other in alike[at] if echoes[at] >= 0 else ():
            echoes[other] = -1
    return echoes + [0] * (len(lessons) - len(echoes))

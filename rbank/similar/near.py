"""Lessons that read almost the same, which a person may want to make one."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process

# The share of their characters that such lessons have in common, in percent.
NEAR = 80
# Comparing takes time by the square of the length, so only the openings are compared.
LONGEST = 1000


def is_near(one: str, other: str) -> bool:
    return bool(fuzz.ratio(one, other, processor=_opening, score_cutoff=NEAR))


def nearest(text: str, others: Sequence[str]) -> int | None:
    """The place of the text that is most like this one, if any is near."""
    match = process.extractOne(text, others, scorer=fuzz.ratio, processor=_opening, score_cutoff=NEAR)
    return match[2] if match else None


def _opening(text: str) -> str:
    return text[:LONGEST].casefold()

"""How alike two texts are. Most runs never ask, so RapidFuzz is imported only when one does."""


def likeness(one: str, other: str) -> float:
    """Of 100."""
    from rapidfuzz import fuzz

    return fuzz.ratio(one, other)


def partial_likeness(one: str, other: str) -> float:
    """Of 100: how much of the shorter is found in the longer."""
    from rapidfuzz import fuzz

    return fuzz.partial_ratio(one, other)


def is_one_slip_apart(one: str, other: str) -> bool:
    """One letter was added, dropped or changed, or two were swapped."""
    from rapidfuzz.distance import OSA

    return OSA.distance(one, other, score_cutoff=1) == 1

"""Whether a new value lies beyond what earlier ones make plausible, even if their tails are heavy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbank.reflect.stats.distributions import Floats, t_tail
from rbank.reflect.stats.estimates import median

# A group's spread is blended with that of all groups, as if this many more values had shown it.
BORROWED = 20
# In logarithms: differences of a few percent are never remarkable, however steady the past.
LEAST_SPREAD = 0.02
# An outlier lies at least this many times as far out as anything in the baseline.
PRECEDENT = 1.15
# The tails that are weighed, from Cauchy's to nearly the normal, which starts with half of the weight.
FREEDOMS = (1, 2, 3, 4, 6, 10, 20, 100)
PRIOR = np.array([1, 1, 1, 1, 1, 1, 1, 7])
# Their widths, in spreads.
SCALES = np.geomspace(0.2, 8, 80)


class Outlier(NamedTuple):
    group: int
    position: int
    p_value: float


def prediction_p(baseline: Floats, value: float) -> float:
    """The chance of a new value this far out on either side, if all are normal: Student's prediction."""
    error = max(float(baseline.std(ddof=1)), LEAST_SPREAD) * math.sqrt(1 + 1 / len(baseline))
    return 2 * t_tail(abs(value - float(baseline.mean())) / error, len(baseline) - 1)


class Tails:
    """Distances from a centre, as a blend of Student curves, each weighted by how well it fits."""

    def __init__(self, distances: Floats) -> None:
        # Rounded to a hundredth, so that the work does not grow with the baseline.
        levels, counts = np.unique(np.log(distances).round(2), return_counts=True)
        squares = (np.exp(levels) / SCALES[:, None]) ** 2
        fits = np.array([_log_density(squares, freedom) @ counts for freedom in FREEDOMS])
        weights = np.exp(fits - fits.max()) * PRIOR[:, None]
        self.weights = weights / weights.sum()

    def beyond(self, distance: float) -> float:
        """The chance that a new value falls this far out."""
        tails = (
            float(self.weights[row, column]) * t_tail(distance / float(SCALES[column]), FREEDOMS[row])
            for row, column in np.argwhere(self.weights > 1e-6).tolist()
        )
        return 2 * sum(tails)


def find_outliers(groups: Sequence[tuple[Floats, Floats]], level: float, limit: int) -> list[Outlier]:
    """In groups of (baseline, new) logarithms, the new ones with a two-sided p-value within `level`.

    The p-value is the larger of two: Student's prediction in the value's own group, and a tail fitted to all
    groups together. One group is too small to show that one run in twenty is far out; together they do.
    """
    past, scores = _standardise(groups)
    places = [(group, position) for group, (_, new) in enumerate(groups) for position in range(len(new))]
    far = np.flatnonzero(scores > PRECEDENT * past.max(initial=1))
    tails = Tails(past[past > 1e-9]) if len(far) and past.max() > 1e-9 else None
    found = []
    for at in far[np.argsort(-scores[far])][:limit].tolist():
        group, position = places[at]
        own = prediction_p(groups[group][0], float(groups[group][1][position]))
        if (p_value := max(own, tails.beyond(float(scores[at])) if tails else 0)) <= level:
            found.append(Outlier(group, position, p_value))
    return found


def _standardise(groups: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """All baseline values and all new ones, in spreads from their group's median."""
    centres = [median(baseline) for baseline, _ in groups]
    gaps = [np.abs(baseline - centre) for (baseline, _), centre in zip(groups, centres, strict=True)]
    common = median(np.concatenate(gaps))
    past, scores = [], []
    for (_, new), centre, gap in zip(groups, centres, gaps, strict=True):
        spread = max((len(gap) * median(gap) + BORROWED * common) / (len(gap) + BORROWED), LEAST_SPREAD)
        past.append(gap / spread)
        scores.append(np.abs(new - centre) / spread)
    return np.concatenate(past), np.concatenate(scores)


def _log_density(squares: Floats, freedom: int) -> Floats:
    constant = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom) / 2
    return constant - np.log(SCALES[:, None]) - (freedom + 1) / 2 * np.log1p(squares / freedom)

"""Whether a new value lies beyond what earlier ones make plausible, even if their tails are heavy."""

import math
from collections.abc import Sequence

import numpy as np

from rbank.ops.reflect.stats.distributions import Floats, t_tail
from rbank.ops.reflect.stats.estimates import median

# A group's spread is blended with that of all groups, as if this many more values had shown it.
BORROWED = 10
# In logarithms: differences of a few percent are never remarkable, however steady the past.
LEAST_SPREAD = 0.02
LEAST_TAIL = 8


def prediction_p(baseline: Floats, value: float) -> float:
    """The chance of a new value this far out on its side, if all are normal: Student's prediction."""
    error = max(float(baseline.std(ddof=1)), LEAST_SPREAD) * math.sqrt(1 + 1 / len(baseline))
    return t_tail(abs(value - float(baseline.mean())) / error, len(baseline) - 1)


def tail_p(baseline: Floats, values: Floats) -> Floats:
    """The chance of each new value or a higher one, if the baseline's top falls away exponentially.

    On logarithms that is a Pareto tail. The formula is exact for one, with its index unknown.
    """
    count = min(max(round(1.5 * math.sqrt(len(baseline))), LEAST_TAIL), len(baseline) - 1)
    top = np.sort(baseline)[-count - 1 :]
    excess = max(float((top[1:] - top[0]).sum()), 1e-9)
    share = (count + 1) / (len(baseline) + 1)
    return np.where(values > top[0], share * (1 + np.maximum(values - top[0], 0) / excess) ** -count, 1.0)


def outlier_p(groups: Sequence[tuple[Floats, Floats]], below: float) -> list[Floats]:
    """For groups of (baseline, new) logarithms, a two-sided p-value for each new one.

    It is the larger of two: Student's prediction in the value's own group, and a Pareto tail fitted to all
    groups together. One group is too small to show that one run in twenty is far out; together they do.
    A p-value over `below` is only a lower bound.
    """
    centres = [median(baseline) for baseline, _ in groups]
    gaps = [baseline - centre for (baseline, _), centre in zip(groups, centres, strict=True)]
    common = median(np.abs(np.concatenate(gaps)))
    blends = ((len(gap) * median(np.abs(gap)) + BORROWED * common) / (len(gap) + BORROWED) for gap in gaps)
    spreads = [max(blend, LEAST_SPREAD) for blend in blends]
    past = np.concatenate([gap / spread for gap, spread in zip(gaps, spreads, strict=True)])
    scores = np.concatenate(
        [(new - centre) / spread for (_, new), centre, spread in zip(groups, centres, spreads, strict=True)]
    )
    tails = np.minimum(2 * np.minimum(tail_p(past, scores), tail_p(-past, -scores)), 1.0)
    by_group = np.split(tails, np.cumsum([len(new) for _, new in groups])[:-1])
    for (baseline, new), p_values in zip(groups, by_group, strict=True):
        for at in np.flatnonzero(p_values <= below):
            p_values[at] = max(p_values[at], 2 * prediction_p(baseline, float(new[at])))
    return by_group

"""Estimates with 95% intervals, and the correction for testing many things."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbank.reflect.stats.distributions import Z95, Floats, normal_tail, t95

# Up to this many differences, a sign-flip test counts every arrangement.
EXACT_PAIRS = 200
# Differences of rates are counted in these steps, which is exact for up to six trials a task.
STEPS = 120


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def median(values: Floats) -> float:
    # np.median would import masked arrays.
    middle = [(len(values) - 1) // 2, len(values) // 2]
    return float(np.partition(values, middle)[middle].mean())


def wilson(rate: float, runs: float) -> Estimate:
    """`runs` is the effective number, so it need not be whole."""
    pull = Z95**2 / runs
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(max(rate * (1 - rate), 0) * pull + pull**2 / 4) / (1 + pull)
    return Estimate(rate, max(centre - reach, 0.0), min(centre + reach, 1.0))


def newcombe(first: Estimate, second: Estimate) -> Estimate:
    """The first rate less the second, from their Wilson intervals. It stays sound at 0% and 100%."""
    difference = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(difference, difference - below, difference + above)


def ratio(first: Floats, second: Floats) -> Estimate:
    """The ratio of geometric means, from logarithms, with Welch's interval. Each side needs two values."""
    parts = [(float(side.var(ddof=1)) / len(side), len(side) - 1) for side in (first, second)]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / count for part, count in parts) if variance > 1e-20 else 1
    gap, reach = float(first.mean() - second.mean()), t95(max(int(freedom), 1)) * math.sqrt(variance)
    return Estimate(math.exp(gap), math.exp(gap - reach), math.exp(gap + reach))


def paired(differences: Floats) -> Estimate:
    """The mean of differences between two rates, with Student's interval."""
    count, mean = len(differences), float(differences.mean())
    if np.ptp(differences) < 1e-12:
        # Agreement gives no spread to go by, yet this share of tasks could differ and go unseen.
        unseen = 1 - 0.025 ** (1 / count)
        return Estimate(mean, mean - unseen * (1 + mean), mean + unseen * (1 - mean))
    _, low, high = student(differences)
    return Estimate(mean, max(low, -1.0), min(high, 1.0))


def student(values: Floats) -> Estimate:
    """The mean of two or more values, with Student's interval."""
    mean = float(values.mean())
    reach = t95(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, mean - reach, mean + reach)


def sign_flip(differences: Floats) -> float:
    """The two-sided p-value of a paired permutation test. With one trial a task it is McNemar's."""
    steps = np.rint(differences * STEPS).astype(np.int64)
    sizes, total = np.abs(steps[steps != 0]), abs(int(steps.sum()))
    if len(sizes) > EXACT_PAIRS:
        return min(2 * normal_tail((total - np.gcd.reduce(sizes)) / math.sqrt((sizes**2).sum())), 1.0)
    # The chance of each sum of those differences that came out positive.
    chances = np.zeros(sizes.sum() + 1)
    chances[0] = 1
    for size in sizes:
        chances = (chances + np.roll(chances, size)) / 2
    return min(2 * float(chances[(sizes.sum() + total) // 2 :].sum()), 1.0)


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """For each test, the least false discovery rate at which it counts as a discovery."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, dtype=float)[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return [float(value) for value in adjusted]

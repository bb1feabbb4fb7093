"""The few tail areas that the tests need. Importing SciPy would take longer than the whole report."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Z95 = 1.959963984540054


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def t_tail(t: float, freedom: int) -> float:
    half = _beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2
    return half if t >= 0 else 1 - half


@lru_cache
def t95(freedom: int) -> float:
    """How many standard errors a 95% interval reaches each way."""
    low, high = Z95, 13.0
    while high - low > 1e-8:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tail(middle, freedom) > 0.025 else (low, middle)
    return high


def binomial_tail(count: int, trials: int, chance: float) -> float:
    """The chance of at least this count."""
    return _beta(count, trials - count + 1, chance) if count else 1.0


def hypergeometric_sum(tables: Iterable[tuple[int, int, int]]) -> tuple[int, Floats]:
    """Hits drawn in all from tables of (size, hits, draws): the least total, and each chance from there."""
    least, chances = 0, np.ones(1)
    for table, repeats in Counter(tables).items():
        start, each = _hypergeometric(*table)
        for _ in range(repeats):
            least, chances = least + start, np.convolve(chances, each)
    return least, chances


@lru_cache(maxsize=1024)
def _hypergeometric(size: int, hits: int, draws: int) -> tuple[int, Floats]:
    least = max(0, hits + draws - size)
    drawn = np.arange(least, min(hits, draws), dtype=float)
    steps = (hits - drawn) * (draws - drawn) / ((drawn + 1) * (size - hits - draws + drawn + 1))
    logs = np.concatenate(([0.0], np.cumsum(np.log(steps))))
    chances = np.exp(logs - logs.max())
    return least, chances / chances.sum()


def _beta(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function, by its continued fraction (Lentz's method)."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta(b, a, 1 - x)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 10_000):
        m = step // 2
        term = (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) * x / ((a + step - 1) * (a + step))
        upper, lower = (1 + term / upper) or 1e-300, 1 / ((1 + term * lower) or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-14:
            break
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    return math.exp(scale) / (a * fraction)

"""Comparisons of a yes-or-no result that are made within strata, and allow for runs that share a task.

Runs of one task tend to end alike, so they say less than as many separate tasks would. Where a task's runs
sit in a wider stratum, each variance is multiplied by the design effect that this causes (Moulton's factor).
"""

import math
from typing import NamedTuple

import numpy as np

from rbank.reflect.stats.distributions import Z95, Flags, Floats, Ints, hypergeometric_sum, normal_tail
from rbank.reflect.stats.estimates import Estimate, newcombe, wilson

# Above this variance the normal curve is as good as counting every table.
EXACT_VARIANCE = 100
# One-sided at 10%: to miss that something follows the task is the worse mistake.
FOLLOWS_TASK_Z = 1.28


def dense(codes: Ints) -> Ints:
    """The same groups, numbered from 0 with no gaps. No code may be negative."""
    if len(codes) and codes.max() < 8 * len(codes):
        return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return np.unique(codes, return_inverse=True)[1]


def crossed(first: Ints, second: Ints) -> Ints:
    """A group for each pair of codes that occurs."""
    return dense(first * (second.max(initial=0) + 1) + second)


class Contrast(NamedTuple):
    """Members against the other runs. Each array has an entry for each stratum that holds both."""

    sizes: Floats
    hits: Floats
    members: Floats
    member_hits: Floats
    # Of the members' hits, if they are runs like any other.
    variance: float
    design_effect: float

    def sides(self) -> tuple[int, int]:
        """How many members and how many others were compared."""
        return int(self.members.sum()), int((self.sizes - self.members).sum())

    def rates(self) -> tuple[float, float]:
        """The rates of members and of others, on one mix of strata (Mantel-Haenszel weights)."""
        first, second = self._rates()
        return first.value, second.value

    def difference(self) -> Estimate:
        return newcombe(*self._rates())

    def p_value(self, *, upward: bool = False) -> float:
        """The exact conditional test (Fisher's, in one stratum): two-sided, or for more member hits."""
        if not self.variance:
            return 1.0
        excess = float((self.member_hits - self.members * self.hits / self.sizes).sum())
        z = ((excess if upward else abs(excess)) - 0.5) / math.sqrt(self.variance * self.design_effect)
        normal = min(normal_tail(z) * (1 if upward else 2), 1.0)
        if self.variance > EXACT_VARIANCE:
            return normal
        return max(self._exact(upward), normal) if self.design_effect > 1 else self._exact(upward)

    def _exact(self, upward: bool) -> float:
        mixed = (self.hits > 0) & (self.hits < self.sizes)
        columns = (column[mixed].astype(int).tolist() for column in (self.sizes, self.hits, self.members))
        least, chances = hypergeometric_sum(zip(*columns, strict=True))
        seen = int(self.member_hits[mixed].sum()) - least
        tail = chances[seen:] if upward else chances[chances <= chances[seen] * (1 + 1e-7)]
        return min(float(tail.sum()), 1.0)

    def _rates(self) -> tuple[Estimate, Estimate]:
        others = self.sizes - self.members
        weights = self.members * others / self.sizes
        total = float(weights.sum())
        overall = float((weights * self.hits / self.sizes).sum()) / total
        # What the strata explain is not noise, so it must not widen the interval.
        left = min(self.variance / (total * overall * (1 - overall)), 1.0) if self.variance else 1.0

        def side(hits: Floats, runs: Floats) -> Estimate:
            effective = total**2 / float((weights**2 / runs).sum()) / (left * self.design_effect)
            return wilson(float((weights * hits / runs).sum()) / total, effective)

        return side(self.member_hits, self.members), side(self.hits - self.member_hits, others)


class Slope(NamedTuple):
    """How the rate moves from a value's lower quartile to its upper."""

    change: Estimate
    p_value: float


class Sample:
    """Some runs, given as ascending `rows`. The other arrays have an entry for each of those."""

    def __init__(self, rows: Ints, result: Flags, tasks: Ints, strata: Ints | None = None) -> None:
        self.rows, self.result = rows, result
        self.strata = np.zeros(len(rows), dtype=np.int64) if strata is None else dense(strata)
        self.sizes = np.bincount(self.strata).astype(float)
        self.hits = np.bincount(self.strata, result).astype(float)
        self.spread = self.hits * (self.sizes - self.hits) / np.maximum(self.sizes * (self.sizes - 1), 1)
        self.clusters = crossed(tasks, self.strata)
        self.cluster_sizes = np.bincount(self.clusters).astype(float)
        self.cluster_strata = np.zeros(len(self.cluster_sizes), dtype=np.int64)
        self.cluster_strata[self.clusters] = self.strata
        self.squared_sizes = self._by_stratum(self.cluster_sizes**2)
        self.correlation, self.task_spread = self._likeness()

    def design_effect(self) -> float:
        """How many runs it takes to say as much about the rate as one independent run."""
        return 1 + self.correlation * (float(self.squared_sizes.sum()) / len(self.rows) - 1)

    def rate(self) -> Estimate:
        """The share of hits."""
        runs, share = len(self.rows), float(self.hits.sum()) / len(self.rows)
        if share in (0, 1) and len(self.cluster_sizes) > 1:
            # Runs that all end alike cannot show that a task's trials are independent, so tasks are counted.
            return wilson(share, runs**2 / float(self.squared_sizes.sum()))
        return wilson(share, runs / self.design_effect())

    def follows_task(self) -> bool:
        """Whether hits gather in some tasks more than chance would have them."""
        pairs = (float(self.squared_sizes.sum()) - len(self.rows)) / 2
        return self.correlation * math.sqrt(pairs) > FOLLOWS_TASK_Z

    def contrast(self, rows: Ints) -> Contrast | None:
        """These rows against the rest, or None if no stratum holds both."""
        at = np.searchsorted(self.rows, rows)
        inside = at < len(self.rows)
        at = at[inside][self.rows[at[inside]] == rows[inside]]
        strata, count = self.strata[at], len(self.sizes)
        members = np.bincount(strata, minlength=count).astype(float)
        both = (members > 0) & (members < self.sizes)
        if not both.any():
            return None
        share = members / self.sizes
        squares = members * (1 - share)
        task_squares = squares
        if self.correlation:
            # The square of each task's total of (member - share), expanded so that only members are visited.
            clusters = self.clusters[at]
            cross = np.bincount(clusters)[clusters] - 2 * share[strata] * self.cluster_sizes[clusters]
            task_squares = np.bincount(strata, cross, count) + share**2 * self.squared_sizes
        member_hits = np.bincount(strata, self.result[at], count).astype(float)
        tables = (column[both] for column in (self.sizes, self.hits, members, member_hits))
        return Contrast._make((*tables, *self._variance(squares, task_squares)))

    def slope(self, values: Floats) -> Slope | None:
        """Van Elteren's rank test, two-sided, or None if the values never differ within a stratum."""
        scores = self._centred_ranks(values) / (self.sizes + 1)[self.strata]
        squares = np.bincount(self.strata, scores**2)
        if not squares.any():
            return None
        task_squares = self._by_stratum(np.bincount(self.clusters, scores) ** 2)
        variance, design_effect = self._variance(squares.astype(float), task_squares)
        if not variance:
            return Slope(Estimate(0.0, -1.0, 1.0), 1.0)
        total, error = float(scores[self.result].sum()), math.sqrt(variance * design_effect)
        # A score is a percentile, shrunk by n / (n + 1). The quartiles lie half of the range apart.
        scale = 0.5 / float((squares * (1 + 1 / self.sizes)).sum())
        change = (min(max((total + side * Z95 * error) * scale, -1.0), 1.0) for side in (0, -1, 1))
        return Slope(Estimate(*change), 2 * normal_tail(abs(total) / error))

    def _centred_ranks(self, values: Floats) -> Floats:
        """Each value's rank in its stratum, less the mean rank. Ties share theirs."""
        ties = crossed(self.strata, np.unique(values, return_inverse=True)[1])
        counts = np.bincount(ties)
        middles = (np.cumsum(counts) - counts / 2)[ties]
        centred: Floats = middles - (np.cumsum(self.sizes) - self.sizes / 2)[self.strata]
        return centred

    def _variance(self, squares: Floats, task_squares: Floats) -> tuple[float, float]:
        """Of a sum of scores over hits: its variance if runs are independent, and the design effect."""
        variance = float((self.spread * squares).sum())
        if not (variance and self.correlation):
            return variance, 1.0
        blend = (1 - self.correlation) * squares + self.correlation * task_squares
        clustered = np.where(self.task_spread > 0, self.task_spread * blend, self.spread * squares)
        return variance, max(float(clustered.sum()) / variance, 1.0)

    def _likeness(self) -> tuple[float, Floats]:
        """The correlation within tasks, and the variance between them in each stratum.

        Both come from how often two runs end differently: within a task, against between two tasks.
        """
        hits = np.bincount(self.clusters, self.result)
        split_within = self._by_stratum(hits * (self.cluster_sizes - hits))
        pairs_between = self.sizes**2 - self.squared_sizes
        spread = (self.hits * (self.sizes - self.hits) - split_within) / np.maximum(pairs_between, 1)
        expected = float((spread * (self.squared_sizes - self.sizes)).sum())
        seen = float(split_within[pairs_between > 0].sum())
        return (max(1 - seen / expected, 0.0) if expected else 0.0), spread

    def _by_stratum(self, by_cluster: Floats | Ints) -> Floats:
        return np.bincount(self.cluster_strata, by_cluster, len(self.sizes)).astype(float)

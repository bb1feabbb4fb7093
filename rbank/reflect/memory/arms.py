"""Runs with something against like runs without it: how large the difference is, and how sure."""

import math
from functools import cached_property

import numpy as np

from rbank.reflect.findings import HELPS, HURTS, Size
from rbank.reflect.stats.distributions import Z95, Ints
from rbank.reflect.stats.estimates import Estimate, paired
from rbank.reflect.stats.sample import Contrast, Sample

# A difference in success rate that is smaller than this is of no use, and does no harm.
NEGLIGIBLE = 0.05
# A difference of so many standard errors earns a verdict about four times in five.
CLEAR = 3.2


class Arms:
    """The runs of a sample with something, against the sample's other runs."""

    def __init__(self, sample: Sample, given: Ints) -> None:
        self.rows, self.given, self.contrast = sample.rows, given, sample.contrast(given)
        self.successes = int(sample.hits.sum())
        self.size = self.contrast and Size(
            "success rate with, less without", "points", *_difference(self.contrast)
        )

    @cached_property
    def p_value(self) -> float:
        return self.contrast.p_value() if self.contrast else 1.0

    @property
    def direction(self) -> str:
        return HELPS if self.size and self.size.value > 0 else HURTS

    @property
    def is_negligible(self) -> bool:
        return self.size is not None and self.size.low >= -NEGLIGIBLE and self.size.high <= NEGLIGIBLE

    def runs_needed(self) -> int | None:
        """About how many more runs would give a verdict, if the difference stays as it is."""
        if not self.size or not self.contrast:
            return None
        difference, error = abs(self.size.value), (self.size.high - self.size.low) / 2 / Z95
        # The standard error at which it would stand out, or else be seen to be negligible.
        enough = max(difference / CLEAR, (NEGLIGIBLE - difference) / Z95)
        runs = sum(self.contrast.sides())
        more = max(runs * ((error / enough) ** 2 - 1), runs / 10, 10)
        # Two figures are more than such a guess deserves.
        return int(round(more, 1 - math.floor(math.log10(more))))


def _difference(contrast: Contrast) -> Estimate:
    """Like runs that nearly always end alike show little spread, yet a rare difference could go unseen."""
    value, low, high = contrast.difference()
    unseen = paired(np.zeros(min(contrast.sides()))).high
    if not contrast.variance:
        return Estimate(value, -unseen, unseen)
    return Estimate(value, max(min(low, value - unseen), -1.0), min(max(high, value + unseen), 1.0))

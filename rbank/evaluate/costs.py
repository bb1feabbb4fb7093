"""What a run costs with memory and without: its tokens, steps and time."""

import math

import numpy as np
from msgspec import Struct

from rbank.reflect.findings import Size
from rbank.reflect.runs import RunColumns
from rbank.reflect.stats.distributions import Flags, Floats
from rbank.reflect.stats.estimates import student

# Each cost's column in RunColumns.
COLUMNS = {"tokens": "tokens", "steps": "actions", "seconds": "duration"}


class Cost(Struct, rename={"with_": "with"}):
    # The mean of a run, on the tasks that have it on both sides.
    with_: float
    without: float
    # With over without, paired by task. It takes two tasks.
    ratio: Size | None


def compare_costs(runs: RunColumns, given: Flags, withheld: Flags) -> dict[str, Cost]:
    costs = {}
    for name, column in COLUMNS.items():
        first, second = (_mean_by_task(runs, runs.values[column], side) for side in (given, withheld))
        shared = ~np.isnan(first + second)
        if shared.any():
            first, second = first[shared], second[shared]
            costs[name] = Cost(float(first.mean()), float(second.mean()), _ratio(name, first, second))
    return costs


def _mean_by_task(runs: RunColumns, values: Floats, side: Flags) -> Floats:
    """NaN for a task with no value on this side."""
    rows = np.flatnonzero(side & runs.judged & ~np.isnan(values))
    counts = np.bincount(runs.task[rows], minlength=len(runs.task_ids))
    return np.bincount(runs.task[rows], values[rows], len(counts)) / np.where(counts, counts, np.nan)


def _ratio(name: str, first: Floats, second: Floats) -> Size | None:
    both = (first > 0) & (second > 0)
    if both.sum() < 2:
        return None
    estimate = student(np.log(first[both] / second[both]))
    return Size(f"{name} with, over without", "ratio", *map(math.exp, estimate))

"""The headline figures: outcomes, pass^k and success over time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rbank.pool.document import Pool
from rbank.pool.episodes import OUTCOMES
from rbank.reflect.findings import Overview, Period, Size
from rbank.reflect.runs import RunColumns, when
from rbank.reflect.selection import DAY, HOUR
from rbank.reflect.stats.distributions import Ints
from rbank.reflect.stats.estimates import wilson
from rbank.reflect.stats.sample import crossed

LARGEST_K = 10
MOST_PERIODS = 32
PERIODS = {"hour": HOUR, "6 hours": 6 * HOUR, "day": DAY, "week": 7 * DAY, "4 weeks": 28 * DAY}
# 1970 began on a Thursday.
FIRST_MONDAY = 4 * DAY


def overview(runs: RunColumns, pass_k_tasks: dict[str, int]) -> Overview:
    outcomes, seen = runs.tally(runs.all), runs.seen(runs.all)
    return Overview(
        "episodes",
        outcomes.pop("runs"),
        outcomes,
        runs.success_rate(runs.all),
        len(runs.task_ids),
        pass_k_tasks,
        seen["first_seen"],
        seen["last_seen"],
        *_timeline(runs),
    )


def overview_of_experiences(pools: Sequence[Pool]) -> Overview:
    first: dict[str, str] = {}
    for source in (source for pool in pools for lesson in pool.lessons() for source in lesson.sources):
        first.setdefault(source.task_id, source.outcome)
    counts = Counter(first.values())
    judged = len(first) - counts["unknown"]
    success = Size("success rate", "share", *wilson(counts["success"] / judged, judged)) if judged else None
    return Overview("experiences", len(first), {name: counts[name] for name in OUTCOMES}, success, len(first))


def pass_k(runs: RunColumns, rows: Ints) -> tuple[dict[str, float], dict[str, int]]:
    """The chance that k trials of a task by one agent all succeed, and how many tasks have k trials."""
    _, trials, successes = runs.trials(rows[runs.judged[rows]], crossed(runs.task, runs.agent))
    chances, tasks, all_pass = {}, {}, np.ones(len(trials))
    for k in range(1, min(int(trials.max(initial=0)), LARGEST_K) + 1):
        enough = trials >= k
        trials, successes = trials[enough], successes[enough]
        all_pass = all_pass[enough] * np.maximum(successes - k + 1, 0) / (trials - k + 1)
        chances[str(k)], tasks[str(k)] = float(all_pass.mean()), len(trials)
    return chances, tasks


def _timeline(runs: RunColumns) -> tuple[str | None, list[Period]]:
    rows = runs.all[runs.dated]
    if not len(rows):
        return None, []
    times = runs.time[rows]
    span = times[-1] - times[0]
    weeks = int(span / (MOST_PERIODS - 1) / PERIODS["week"]) + 1
    fitting = (period for period in PERIODS.items() if span <= period[1] * (MOST_PERIODS - 1))
    name, length = next(fitting, (f"{weeks} weeks", weeks * PERIODS["week"]))
    starts = np.arange(times[0] - (times[0] - FIRST_MONDAY) % length, times[-1] + 1, length)
    parts = np.split(rows, np.searchsorted(times, starts[1:]))
    return name, [
        Period(when(start), len(part), runs.success_rate(part))
        for start, part in zip(starts.tolist(), parts, strict=True)
    ]

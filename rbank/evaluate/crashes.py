"""A run that crashes or times out is in no success rate, so a lesson that causes that is looked for here."""

from collections import defaultdict
from collections.abc import Sequence

from rbank.pool.episodes import PER_LESSON, WITH, Episode
from rbank.reflect.stats.distributions import hypergeometric_sum

# The chance of blaming any lesson falsely.
LEVEL = 0.05


def blamed_for_crashes(episodes: Sequence[Episode]) -> list[str]:
    """A sentence for memory as a whole or, where lessons were drawn one by one, for each of them."""
    # By what is judged: the runs that had it, and those that were denied it.
    sides: dict[str, tuple[list[Episode], list[Episode]]] = defaultdict(lambda: ([], []))
    for run in episodes:
        if run["arm"] != PER_LESSON:
            sides["memory"][0 if run["arm"] == WITH else 1].append(run)
            continue
        for name in run["lessons_used"] or ():
            sides[name][0].append(run)
        for name in run["lessons_withheld"] or ():
            sides[name][1].append(run)
    return [
        f"With {name}, {_faults(given):,} of {len(given):,} runs crashed or timed out, "
        f"against {_faults(denied):,} of {len(denied):,} without."
        for name, (given, denied) in sides.items()
        if _faults(given) and _chance(given, denied) < LEVEL / len(sides)
    ]


def _faults(runs: list[Episode]) -> int:
    return sum(bool(run.get("fault")) for run in runs)


def _chance(given: list[Episode], denied: list[Episode]) -> float:
    """That so many of the faults fall on this side by luck. Each task is set against itself."""
    tasks: dict[str | None, tuple[list[Episode], list[Episode]]] = defaultdict(lambda: ([], []))
    for side, runs in enumerate((given, denied)):
        for run in runs:
            tasks[run["task_id"]][side].append(run)
    tables = ((len(had + lacked), _faults(had + lacked), len(had)) for had, lacked in tasks.values())
    least, chances = hypergeometric_sum(tables)
    return float(chances[_faults(given) - least :].sum())

"""Whether new runs did worse than the runs before them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rbank.reflect.findings import percent
from rbank.reflect.inputs import RunFacts, name_key
from rbank.reflect.stats.distributions import hypergeometric_sum
from rbank.text.plain import plural

# An agent that has not changed fails at most this share of builds.
LEVEL = 0.01
# Only the latest runs are the baseline, so that a poor start does not excuse a relapse for ever.
LATEST_OF_A_TASK, LATEST_OF_OTHER_TASKS = 10, 200


class Verdict(NamedTuple):
    worse: bool
    message: str


class Group(NamedTuple):
    """Runs that can fairly be set side by side."""

    new: list[RunFacts]
    earlier: list[RunFacts]


def _is_judged(run: RunFacts) -> bool:
    return run.outcome in ("success", "failure")


def judge(new: Sequence[RunFacts], banked: Sequence[RunFacts]) -> Verdict:
    """By an exact one-sided test within groups of like runs. `banked` is in the order of banking."""
    new_ids = {run.id for run in new}
    earlier = [run for run in banked if _is_judged(run) and run.id not in new_ids]
    groups = _like_with_like(list(filter(_is_judged, new)), earlier)
    if not groups:
        return Verdict(False, "The pool has no earlier runs to compare these with.")
    runs = sum(len(group.new) for group in groups)
    successes = sum(_successes(group.new) for group in groups)
    expected = sum(len(group.new) * _successes(group.earlier) / len(group.earlier) for group in groups)
    least, chances = hypergeometric_sum(
        (len(group.new + group.earlier), _successes(group.new + group.earlier), len(group.new))
        for group in groups
    )
    worse = float(chances[: successes - least + 1].sum()) <= LEVEL
    if worse:
        finding = "worse than chance explains"
    else:
        finding = "no worse" if successes >= expected else "within what chance explains"
    return Verdict(
        worse,
        f"Success is {percent(successes / runs)} in {plural(runs, 'new run')}, against"
        f" {percent(expected / runs)} in earlier runs like them: {finding}.",
    )


def _like_with_like(new: list[RunFacts], earlier: list[RunFacts]) -> list[Group]:
    """By task where both sides ran it, then by task type, and then all that is left."""
    by_task, rest = _match(Group(new, earlier), lambda run: run.task_id or run.id)
    # Trials of one task tend to end alike, so between different tasks they count once.
    rest = Group(_last_of_each_task(rest.new), _last_of_each_task(rest.earlier))
    by_type, rest = _match(rest, lambda run: name_key(run.task_type or ""))
    others, _ = _match(rest, lambda run: "")
    groups = [Group(group.new, group.earlier[-LATEST_OF_A_TASK:]) for group in by_task]
    return groups + [Group(group.new, group.earlier[-LATEST_OF_OTHER_TASKS:]) for group in by_type + others]


def _match(runs: Group, name_of: Callable[[RunFacts], str]) -> tuple[list[Group], Group]:
    """A group for each name that both sides have, and the runs that are in none."""
    shared = set(map(name_of, runs.new)) & set(map(name_of, runs.earlier))
    groups: dict[str, Group] = defaultdict(lambda: Group([], []))
    rest = Group([], [])
    for run in runs.new:
        (groups[name_of(run)] if name_of(run) in shared else rest).new.append(run)
    for run in runs.earlier:
        (groups[name_of(run)] if name_of(run) in shared else rest).earlier.append(run)
    return list(groups.values()), rest


def _last_of_each_task(runs: list[RunFacts]) -> list[RunFacts]:
    last = {run.task_id or run.id: run.id for run in runs}
    return [run for run in runs if last[run.task_id or run.id] == run.id]


def _successes(runs: list[RunFacts]) -> int:
    return sum(run.outcome == "success" for run in runs)

"""Two agents side by side, paired by task."""

from typing import Any

import numpy as np

from rbank.errors import RbankError
from rbank.reflect.findings import Finding, MissingDataError, Size, percent, shown
from rbank.reflect.overview import pass_k
from rbank.reflect.runs import RunColumns
from rbank.reflect.selection import no_such, spellings
from rbank.reflect.stats.distributions import Floats, Ints
from rbank.reflect.stats.estimates import paired, sign_flip
from rbank.text.plain import plural

# The user asked this one question, so there is nothing to correct for.
LEVEL = 0.05


def compare_agents(runs: RunColumns, names: tuple[str, str]) -> Finding:
    """The first agent's success rate less the second's. Each task that both ran counts once."""
    sides = [_rows_of(runs, name) for name in names]
    if np.array_equal(sides[0], sides[1]):
        raise RbankError("a comparison needs two different agents")
    runs.need_outcomes()
    first, second = (_rate_by_task(runs, rows) for rows in sides)
    shared = ~np.isnan(first + second)
    if not shared.any():
        raise MissingDataError("the two agents have no task_id with a known outcome in common")
    differences = (first - second)[shared]
    size = Size("difference in success rate", "points", *paired(differences))
    p_value = sign_flip(differences)
    agents = [
        _side(runs, rows[shared[runs.task[rows]] & runs.judged[rows]], rates[shared])
        for rows, rates in zip(sides, (first, second), strict=True)
    ]
    a, b = (agent["name"] for agent in agents)
    kind, verdict = "agent_comparison", f"No difference between {a} and {b} beyond chance"
    if p_value <= LEVEL:
        kind, word = ("agent_better", "better") if size.value > 0 else ("agent_worse", "worse")
        verdict = f"{a} does {word} than {b}"
    rates = " against ".join(percent(agent["success_rate"]) for agent in agents)
    message = f"{verdict}: {rates} on the {plural(len(differences), 'task')} that both ran, {size}."
    counts = {
        "tasks": len(differences),
        "first_better": int((differences > 0).sum()),
        "second_better": int((differences < 0).sum()),
        "unpaired_tasks": int((np.isnan(first) != np.isnan(second)).sum()),
    }
    # The examples are runs of the tasks on which the two differ most.
    gaps = np.nan_to_num(np.abs(first - second), nan=-1)
    both = np.sort(np.concatenate(sides))
    widest = runs.seen(both[gaps[runs.task[both]] == gaps.max()])["examples"]
    fields = {"counts": counts, "size": size, "p_value": p_value, "details": {"agents": agents}}
    return runs.finding(kind, f"{a} against {b}", message, both, examples=widest, **fields)


def _rows_of(runs: RunColumns, name: str) -> Ints:
    if not (found := spellings(name, runs.agents)):
        raise RbankError(f"cannot compare: {no_such('agent', name, runs.agents)}")
    return np.flatnonzero(runs.agent == runs.agents.index(found.pop()))


def _rate_by_task(runs: RunColumns, rows: Ints) -> Floats:
    """NaN for a task that these rows did not try."""
    rows = rows[runs.judged[rows]]
    trials = np.bincount(runs.task[rows], minlength=len(runs.task_ids))
    return np.bincount(runs.task[rows], runs.success[rows], len(trials)) / np.where(trials, trials, np.nan)


def _side(runs: RunColumns, rows: Ints, rates: Floats) -> dict[str, Any]:
    chances, tasks = pass_k(runs, rows)
    return {
        "name": shown(runs.agents[runs.agent[rows[0]]]),
        "runs": len(rows),
        "success_rate": float(rates.mean()),
        "pass_k": chances,
        "pass_k_tasks": tasks,
        "median_duration": runs.median_of("duration", rows),
        "median_tokens": runs.median_of("tokens", rows),
        "median_actions": runs.median_of("actions", rows),
    }

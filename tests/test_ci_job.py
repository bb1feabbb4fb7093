"""The CI job of docs/recipes.md, as it is written there, and its gate."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rbank.reflect.inputs import RunFacts
from rbank.reflect.regression import judge
from tests.pools import ROOT, load

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


def trials(trial, rewards):
    """Runs as tau-bench writes them, one for each task."""
    runs = []
    for task, reward in enumerate(rewards):
        messages = [
            {"role": "user", "content": f"Change booking {task}, attempt {trial}."},
            {"role": "assistant", "content": "Done."},
        ]
        runs.append({"task_id": task, "trial": trial, "reward": reward, "info": {}, "traj": messages})
    return runs


def job(runs):
    folder = Path("sample_pools/runs")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "runs.json").write_text(json.dumps(runs))
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    script = re.search(r"(?ms)^## Gate CI$.*?^```sh\n(.*?)^```", page)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    return subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)


@needs_bash
def test_the_job_passes_at_first_and_on_noise_and_fails_on_a_drop():
    first = job([run for trial in range(4) for run in trials(trial, [(n + trial) % 2 for n in range(25)])])
    assert first.returncode == 0 and "no earlier runs" in first.stderr
    assert job(trials(4, [1] * 10 + [0] * 15)).returncode == 0
    worse = job(trials(5, [0] * 25))
    assert worse.returncode == 1 and "Success is 0% in 25 new runs" in worse.stderr
    assert "worse than chance explains" in Path("summary.md").read_text("utf-8")
    assert len(load()["episodes"]) == 125


@needs_bash
def test_the_job_fails_when_the_airline_runs_all_fail(corpus):
    runs = json.loads((corpus / "runs/tau-bench-airline.json").read_bytes())
    assert job(runs).returncode == 0
    assert job([{**run, "trial": 9, "reward": 0} for run in runs[:25]]).returncode == 1


def test_the_gate_needs_new_runs_with_outcomes(rbank):
    assert "name their files" in rbank("reflect", "--fail-on", "regression").err
    unjudged = json.dumps({"id": "a", "outcome": "unknown"})
    assert rbank("reflect", "-", "--fail-on", "regression", stdin=unjudged).code == 2


def draw(rng, name, rates, repeats):
    return [
        RunFacts(f"{name}-{task}-{trial}", "success" if rng.random() < rate else "failure", task)
        for task, rate in rates.items()
        for trial in range(repeats)
    ]


@pytest.mark.parametrize("tasks", ["the same", "the hardest", "others"])
def test_an_unchanged_agent_seldom_fails(tasks):
    rng, alarms = random.Random(0), 0
    for _ in range(300):
        rates = {f"t{n}": rng.betavariate(0.6, 0.6) for n in range(25)}
        new = {
            "the same": rates,
            "the hardest": {task: rate for task, rate in rates.items() if rate < 0.4},
            "others": {f"u{n}": rng.betavariate(0.6, 0.6) for n in range(25)},
        }[tasks]
        alarms += judge(draw(rng, "new", new, 3), draw(rng, "old", rates, 4)).worse
    assert alarms <= 6


def test_runs_with_no_task_are_compared_and_not_with_themselves():
    old = [RunFacts(f"old{n}", "success" if n % 2 else "failure") for n in range(100)]
    new = [RunFacts(f"new{n}", "failure") for n in range(25)]
    assert judge(new, old).worse
    assert judge(new, old + new) == judge(new, old)
    assert not judge(old, new).worse

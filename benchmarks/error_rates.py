"""How often `rbank reflect` raises a false alarm, and how often it finds what was planted.

    python benchmarks/error_rates.py [--trials 500] [--seed 0] [--only WORD]

Prints a Markdown table that marks each missed target. A figure with no target is there to be read.
"""

import argparse
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from rbank.reflect.findings import HELPS, HURTS, ReflectSettings, Report
from rbank.reflect.inputs import Inputs, RunFacts
from rbank.reflect.report import reflect

END = datetime(2027, 1, 31, tzinfo=UTC)
TOOLS = ("Read", "Edit", "Bash", "Grep", "Glob", "Write", "Fetch", "Test", "Plan", "Search")
TAILS: dict[str, Callable[[random.Random], float]] = {
    "lognormal": lambda draw: draw.lognormvariate(0, 0.5),
    "exponential": lambda draw: draw.expovariate(1),
    "Pareto": lambda draw: draw.paretovariate(1.1),
    "log-t2": lambda draw: math.exp(min(0.4 * draw.gauss() / math.sqrt(draw.expovariate(1)), 25)),
    "log-t3": lambda draw: math.exp(0.4 * draw.gauss() / math.sqrt(draw.gammavariate(1.5, 2 / 3))),
    "1 in 20 at 30x": lambda draw: draw.lognormvariate(0, 0.3) * (30 if draw.random() < 0.05 else 1),
    "tied": lambda draw: draw.choice((1, 1, 1, 2, 2, 3)),
}


@dataclass(frozen=True)
class World:
    """A week of runs in which nothing bears on success but what is named here."""

    runs: int
    # By task type: its success rate, and its share of the tasks.
    success: tuple[float, ...] = (0.7,) * 4
    shares: tuple[float, ...] = (1,) * 4
    tail: str = "lognormal"
    # Trials of each task; whether they run together; and how far tasks lie from their type's success rate.
    trials: int = 1
    together: bool = False
    task_spread: float = 0
    # The standard deviation, in logarithms, of how long and costly a task is. Its trials then vary little.
    task_scale: float = 0
    agents: int = 1
    # The chance that a run uses the tool Suspect, given its task's success rate, and what that costs.
    suspect: Callable[[float], float] = lambda success: 0
    cost: float = 0
    # What is added to the success rate on the last day.
    last_day: float = 0
    # The last run's duration over its type's usual one, if it is planted.
    outlier: float = 0


@dataclass(frozen=True)
class Bank:
    """Runs that are given a block of lessons, or have it withheld."""

    runs: int
    lessons: int = 50
    block: int = 3
    success: float = 0.65
    # What lesson 0 costs, and how many more runs have it in their block.
    cost: float = 0
    planted: int = 0
    # By chance of a holdout, what is added to the success rate of such runs.
    holdouts: dict[float, float] = field(default_factory=lambda: {0.5: 0})
    # Trials of each task, which all get one block and one draw, as with `inject --seed`.
    trials: int = 1
    task_spread: float = 0
    # The chance that lesson 1 is in a block with lesson 0.
    companion: float = 0


def simulate(world: World, draw: random.Random) -> list[RunFacts]:
    runs: list[RunFacts] = []
    tail, steadiness = TAILS[world.tail], 0.2 if world.task_scale else 1
    for task in range(math.ceil(world.runs / world.trials)):
        kind = draw.choices(range(len(world.shares)), world.shares)[0]
        usual = world.success[kind] + draw.choice((-1, 1)) * world.task_spread
        # Harder tasks are longer too, which makes every measure a suspect.
        scale, age, context = (kind + 1) * (1.7 - usual), draw.uniform(0, 7), 500 * tail(draw)
        scale *= draw.lognormvariate(0, world.task_scale)
        for _ in range(world.trials):
            age = age if world.together else draw.uniform(0, 7)
            suspect = draw.random() < world.suspect(usual)
            success = usual - suspect * world.cost + (age < 1) * world.last_day
            run = RunFacts(
                id=str(len(runs)),
                outcome="success" if draw.random() < success else "failure",
                task_id=f"task-{task}",
                task_type=f"type-{kind}",
                agent=f"agent-{len(runs) % world.agents}",
                occurred_at=END - timedelta(days=age),
                duration_seconds=60 * scale * tail(draw) ** steadiness,
                tokens_used=round(9000 * scale * tail(draw) ** steadiness),
                context_chars=round(context * scale),
                actions=(*draw.choices(TOOLS, k=draw.randint(2, 12)), *["Suspect"] * suspect),
            )
            runs.append(run)
    if world.outlier:
        runs[-1].occurred_at, runs[-1].duration_seconds = END, 60 * scale * world.outlier
    return runs


def simulate_bank(bank: Bank, draw: random.Random) -> list[RunFacts]:
    runs: list[RunFacts] = []
    for task in range((bank.runs + bank.planted) // bank.trials):
        planted = len(runs) < bank.planted
        block = set(draw.sample(range(bool(bank.cost), bank.lessons), bank.block - planted))
        if planted:
            block |= {0, 1} if draw.random() < bank.companion else {0}
        holdout = draw.choice(list(bank.holdouts))
        withheld = task % 2 if planted and holdout == 0.5 else draw.random() < holdout
        usual = bank.success + bank.holdouts[holdout] + draw.choice((-1, 1)) * bank.task_spread
        ids = {
            "lessons_withheld" if withheld else "lessons_used": tuple(f"lesson-{n}#0" for n in sorted(block))
        }
        for _ in range(bank.trials):
            won = draw.random() < usual - (planted and not withheld) * bank.cost
            outcome = "success" if won else "failure"
            runs.append(RunFacts(str(len(runs)), outcome, f"task-{task}", holdout=holdout, **ids))
    return runs


def _verdict(report: Report, lesson: int) -> str:
    return next(each.verdict for each in report.lessons if each.memory_id == f"lesson-{lesson}#0")


def _misses(report: Report, truth: float) -> bool:
    size = next(each.size for each in report.lessons if each.memory_id == "lesson-0#0")
    return not size.low <= truth <= size.high


CHECKS: dict[str, Callable[[Report], object]] = {
    "any factor": lambda report: report.factors,
    "any anomaly": lambda report: report.anomalies,
    "any insight but health": lambda report: [each for each in report.insights if each.type != "trend"],
    "any trend": lambda report: report.trend and report.trend.type != "steady_trend",
    "tool is a factor": lambda report: any(each.name == "Suspect" for each in report.factors),
    "tool is an association": lambda report: any(each.name == "Suspect" for each in report.associations),
    "spike": lambda report: any(each.type == "failure_spike" for each in report.anomalies),
    "outlier": lambda report: any(each.type == "unusual_duration" for each in report.anomalies),
    "agents differ": lambda report: report.comparison.type != "agent_comparison",
    "helps or hurts": lambda report: any(
        each.verdict in (HELPS, HURTS) for each in (report.memory, *report.lessons)
    ),
    "lesson hurts": lambda report: _verdict(report, 0) == "hurts",
    "companion hurts": lambda report: _verdict(report, 1) == "hurts",
    "interval misses": lambda report: _misses(report, -0.25),
}

# For each check, the range in which its rate must lie, or None.
Targets = dict[str, tuple[float, float] | None]
QUIET: Targets = {"any factor": (0, 0.08), "any anomaly": (0, 0.08), "any insight but health": None}
HARMLESS: Targets = {"tool is a factor": (0, 0.02), "tool is an association": None}
NO_VERDICT: Targets = {"helps or hurts": (0, 0.08)}

UNEQUAL = World(100, success=(0.9, 0.75, 0.7, 0.65), shares=(70, 20, 7, 3))
REPEATED = World(200, trials=4, task_spread=0.25)
BAD_TOOL = World(300, suspect=lambda success: 0.25, cost=0.3)
HARD_TOOL = World(300, success=(0.9, 0.85, 0.4, 0.3), suspect=lambda success: 0.8 if success < 0.6 else 0.1)
FAINT_TRAP = World(300, (0.55,) * 4, trials=10, task_spread=0.35, suspect=lambda success: 0.33 - success / 7)
SPIKE = World(100, success=(0.8,) * 4, last_day=-0.5)
BAD_LESSON = Bank(2000, cost=0.25, planted=400)

SCENARIOS: list[tuple[str, World | Bank, Targets]] = [
    *(
        (f"noise, {runs:,} runs, {success:.0%} success", World(runs, success=(success,) * 4), QUIET)
        for runs in (30, 100, 1000)
        for success in (0.7, 0.9)
    ),
    *(
        (f"noise, {runs:,} runs, {tail} durations and tokens", World(runs, tail=tail), QUIET)
        for tail in list(TAILS)[1:]
        for runs in (30, 100, 1000)
        if runs == 100 or tail in ("log-t2", "log-t3", "1 in 20 at 30x")
    ),
    ("noise, 100 runs, unequal types", UNEQUAL, QUIET),
    ("noise, 1,000 runs, unequal types, Pareto", replace(UNEQUAL, runs=1000, tail="Pareto"), QUIET),
    ("noise, 50 unlike tasks × 4 trials", REPEATED, QUIET),
    ("noise, 50 unlike tasks × 4 trials run together", replace(REPEATED, together=True), QUIET),
    (
        "noise, 20 unlike tasks × 10 trials run together",
        replace(REPEATED, trials=10, together=True),
        {**QUIET, "any trend": None},
    ),
    (
        "noise, 100 unlike tasks × 2 agents",
        replace(REPEATED, trials=2, agents=2),
        {**QUIET, "agents differ": (0, 0.08)},
    ),
    ("noise, 20 tasks of unlike length × 10 trials", replace(REPEATED, trials=10, task_scale=1), QUIET),
    (
        "noise, 20 tasks of unlike length × 10 trials run together",
        replace(REPEATED, trials=10, task_scale=1, together=True),
        QUIET,
    ),
    (
        "noise, 50 tasks of unlike length × 4 trials run together",
        replace(REPEATED, task_scale=1, together=True),
        QUIET,
    ),
    ("bad tool, 300 runs", BAD_TOOL, {"tool is a factor": (0.85, 1)}),
    ("bad tool, 1,000 runs", replace(BAD_TOOL, runs=1000), {"tool is a factor": (0.99, 1)}),
    (
        "bad tool, 300 runs, unequal types",
        replace(BAD_TOOL, shares=UNEQUAL.shares),
        {"tool is a factor": (0.85, 1)},
    ),
    *(
        (
            f"bad tool, {300 // trials} tasks × {trials} trials",
            replace(BAD_TOOL, trials=trials),
            {"tool is a factor": None},
        )
        for trials in (10, 4, 2)
    ),
    ("harmless tool on hard types, 300 runs", HARD_TOOL, HARMLESS),
    ("harmless tool on hard types, 1,000 runs", replace(HARD_TOOL, runs=1000), HARMLESS),
    (
        "harmless tool on hard tasks, 50 tasks × 4 trials",
        replace(REPEATED, suspect=HARD_TOOL.suspect),
        HARMLESS,
    ),
    ("harmless tool a little commoner on hard tasks, 30 tasks × 10 trials", FAINT_TRAP, HARMLESS),
    ("spike, 100 runs", SPIKE, {"spike": (0.7, 1)}),
    ("spike, 100 runs, unequal types", replace(SPIKE, shares=UNEQUAL.shares), {"spike": (0.7, 1)}),
    ("spike, 25 tasks × 4 trials", replace(SPIKE, trials=4), {"spike": (0.7, 1)}),
    *(
        (f"one run {times}× as long, {runs:,} runs", World(runs, outlier=times), {"outlier": None})
        for runs, times in ((30, 50), (100, 10), (100, 20), (100, 50), (1000, 20))
    ),
    ("50 useless lessons, 400 runs", Bank(400), NO_VERDICT),
    ("50 useless lessons, 4,000 runs", Bank(4000), NO_VERDICT),
    ("50 useless lessons, one a block, 4,000 runs", Bank(4000, block=1), NO_VERDICT),
    (
        "50 useless lessons, holdout 0.1 on easy runs and 0.5 on hard",
        Bank(2000, holdouts={0.1: 0.25, 0.5: -0.25}),
        NO_VERDICT,
    ),
    (
        "50 useless lessons, one draw for 10 trials of a task",
        Bank(2000, trials=10, task_spread=0.3),
        NO_VERDICT,
    ),
    (
        "bad lesson alone, 200 runs a side",
        Bank(0, block=1, cost=0.25, planted=400),
        {"lesson hurts": (0.9, 1)},
    ),
    ("bad lesson among 50, 200 runs a side", BAD_LESSON, {"lesson hurts": (0.9, 1), "interval misses": None}),
    (
        "bad lesson, a useless one in 60% of its blocks",
        replace(BAD_LESSON, companion=0.6),
        {"lesson hurts": (0.9, 1), "companion hurts": None},
    ),
]


def measure(world: World | Bank, checks: list[str], trials: int, seed: str) -> dict[str, float]:
    """For each check, the share of reports that meet it."""
    settings = ReflectSettings(compare=("agent-0", "agent-1") if "agents differ" in checks else None)
    met = dict.fromkeys(checks, 0)
    for trial in range(trials):
        draw = random.Random(f"{seed}/{trial}")
        runs = simulate(world, draw) if isinstance(world, World) else simulate_bank(world, draw)
        report = reflect(Inputs("simulation", runs), settings)
        for check in checks:
            met[check] += bool(CHECKS[check](report))
    return {check: count / trials for check, count in met.items()}


def describe(check: str, rate: float, target: tuple[float, float] | None) -> str:
    if not target:
        return f"{check} {rate:.1%}"
    bound = f"at least {target[0]:.0%}" if target[0] else f"at most {target[1]:.0%}"
    return f"{check} **{rate:.1%}** ({bound}{'' if target[0] <= rate <= target[1] else ', MISSED'})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=500, help="reports for each row")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    options = parser.parse_args()
    print("| simulation | share of reports (target) |\n| --- | --- |")
    for name, world, targets in SCENARIOS:
        if options.only in name:
            rates = measure(world, list(targets), options.trials, f"{options.seed}/{name}")
            results = "; ".join(describe(check, rate, targets[check]) for check, rate in rates.items())
            print(f"| {name} | {results} |", flush=True)


if __name__ == "__main__":
    main()

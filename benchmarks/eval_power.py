"""How often `rbank eval` finds the lessons that matter, and how often it is wrong.

It uses the real plan and the real verdicts. Only the agent is simulated.
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable
from random import Random

from rbank.evaluate.plan import plan_runs
from rbank.evaluate.result import Evaluation, judge
from rbank.evaluate.run import drawn_episode
from rbank.evaluate.tasks import Task
from rbank.inject.block import Injection
from rbank.pool.items import StoredLesson

TASKS = [Task(f"task-{number}", "A prompt.") for number in range(40)]
LESSONS = [StoredLesson(f"key-{n}", f"lesson-{n}#0", "", "", f"Lesson {n}.", (), True) for n in range(8)]
BLOCK = Injection("", LESSONS, [], [])
RUNS = 300
GOOD, BAD = "lesson-0#0", "lesson-1#0"

# A task's chance of success with no lesson. Past 25% to 75%, a task has no room for the whole effect.
SPREADS: dict[str, Callable[[Random], float]] = {
    "all 50%": lambda random: 0.5,
    "40% to 60%": lambda random: random.uniform(0.4, 0.6),
    "25% to 75%": lambda random: random.uniform(0.25, 0.75),
    "25% or 75%": lambda random: random.choice((0.25, 0.75)),
    "10% to 90%": lambda random: random.uniform(0.1, 0.9),
    "0% to 100%": lambda random: random.random(),
}


def simulate(
    random: Random, spread: str, effects: dict[str, float], *, per_lesson: bool = True
) -> Evaluation:
    usual = {task: SPREADS[spread](random) for task in TASKS}
    lessons = dict.fromkeys(TASKS, LESSONS)
    seed = str(random.random())
    episodes = []
    for run in plan_runs("e", lessons, {}, trials=4, per_lesson=per_lesson, max_runs=RUNS, seed=seed):
        chance = usual[run.task] + sum(effects.get(lesson.memory_id, 0) for lesson in run.given)
        outcome = "success" if random.random() < chance else "failure"
        episodes.append({**drawn_episode("e", run, BLOCK), "outcome": outcome})
    return judge(episodes, [], RUNS)


def claims(result: Evaluation) -> dict[str, str]:
    entries = [result.memory, *result.lessons]
    return {each.name: each.verdict for each in entries if each and each.verdict in ("helps", "hurts")}


def trial(random: Random, spread: str) -> dict[str, bool]:
    planted = claims(simulate(random, spread, {GOOD: 0.25, BAD: -0.25}))
    return {
        "both found": planted.get(GOOD) == "helps" and planted.get(BAD) == "hurts",
        "an idle one said to hurt": any(
            planted[name] == "hurts" for name in planted.keys() - {BAD, "memory"}
        ),
        "no effect: any claim, per lesson": bool(claims(simulate(random, spread, {}))),
        "as a whole": bool(claims(simulate(random, spread, {}, per_lesson=False))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", default=os.urandom(4).hex())
    arguments = parser.parse_args()
    print(f"Percent of {arguments.trials:,} trials of {RUNS} runs; seed {arguments.seed}")
    for spread in SPREADS:
        random = Random(f"{arguments.seed} {spread}")
        counts: Counter[str] = Counter()
        for _ in range(arguments.trials):
            counts.update({name: int(happened) for name, happened in trial(random, spread).items()})
        shares = (f"{name} {100 * count / arguments.trials:.1f}" for name, count in counts.items())
        print(f"{spread}: {'; '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()

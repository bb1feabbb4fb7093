"""Which runs to make, in what order, and with which lessons."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from rbank.evaluate.tasks import Task
from rbank.pool.episodes import PER_LESSON, WITH, WITHOUT, Episode
from rbank.pool.items import StoredLesson
from rbank.text.plain import digest


class PlannedRun(NamedTuple):
    id: str
    task: Task
    # From 1. Each trial is a pair of runs.
    trial: int
    arm: str
    given: list[StoredLesson]


def plan_runs(
    evaluation: str,
    lessons: Mapping[Task, Sequence[StoredLesson]],
    done: Mapping[str, Episode],
    *,
    trials: int,
    per_lesson: bool,
    max_runs: int | None,
    seed: str,
) -> list[PlannedRun]:
    """The runs that are not done yet. Every task has one trial before any has the next."""
    random = Random(seed)
    runs = []
    for trial in range(1, trials + 1):
        for task in random.sample(list(lessons), len(lessons)):
            for side in random.sample((WITH, WITHOUT), 2):
                name = digest(evaluation, task.id, str(trial), side, length=16)
                given = list(lessons[task]) if side == WITH and not per_lesson else []
                runs.append(PlannedRun(name, task, trial, PER_LESSON if per_lesson else side, given))
    if max_runs is not None:
        # Half of a pair says nothing.
        runs = runs[: max_runs - max_runs % 2]
    if per_lesson:
        by_task = defaultdict(list)
        for run in runs:
            by_task[run.task].append(run)
        for task, its_runs in by_task.items():
            for lesson in lessons[task]:
                _deal(lesson, its_runs, done, random)
    return [run for run in runs if run.id not in done]


def _deal(lesson: StoredLesson, runs: list[PlannedRun], done: Mapping[str, Episode], random: Random) -> None:
    """Give the lesson to a random half of one task's runs, counting those that have had it.

    Equal halves waste no run. They are drawn anew for each lesson, and not as mirror images within a pair,
    which would let one lesson's effect pass for another's more often than the test allows for.
    """
    waiting = [run for run in runs if run.id not in done]
    had_it = sum(lesson.key in _keys_given(done[run.id]) for run in runs if run.id in done)
    owed = min(max(len(runs) // 2 - had_it, 0), len(waiting))
    for run in random.sample(waiting, owed):
        run.given.append(lesson)


def _keys_given(episode: Episode) -> list[str]:
    keys = episode.get("lesson_keys") or {}
    return [keys[label] for label in episode.get("lessons_used") or ()]

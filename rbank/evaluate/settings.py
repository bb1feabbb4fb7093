"""What an evaluation is asked to do, and how many runs that comes to."""

from collections.abc import Sequence
from typing import NamedTuple

from rbank.inject.block import BUDGET

GATES = ("hurts", "memory_hurts", "lesson_hurts", "no_effect", "not_enough_evidence", "errors")


class EvalSettings(NamedTuple):
    agent_command: str
    check_command: str | None = None
    trials: int = 4
    per_lesson: bool = False
    max_runs: int | None = None
    jobs: int = 1
    timeout: float = 1800
    seed: object = None
    restart: bool = False
    fail_on: Sequence[str] = ()
    # As for `inject`.
    k: int = 1
    all: bool = False
    min_score: float | None = None
    budget: int = BUDGET
    task_type: str | None = None


class Plan(NamedTuple):
    tasks: int
    # These run too, alike on both sides.
    tasks_without_lessons: int
    lessons: int
    # The runs of the whole evaluation, those that an earlier call made, and those that this one will.
    planned: int
    done: int
    to_make: int
    # An unfinished evaluation cannot go on, because its lessons are no longer as they were.
    lessons_changed: bool

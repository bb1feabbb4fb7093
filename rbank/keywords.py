"""The keywords of `Bank`'s larger methods, for type checkers. Most are a command's flag of that name."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import TypedDict

from rbank.inject.block import Injection


class Labels(TypedDict, total=False):
    query: str | None
    task_id: str | None
    outcome: str | None
    namespace: str | None


class Learn(Labels, total=False):
    task_type: str | None
    agent: str | None
    max_items: int | None
    trust_user: bool
    budget: int
    jobs: int
    max_calls: int


class Extract(Learn, total=False):
    only: Sequence[str | int]
    contrast: bool
    # What the caller knows of a single run.
    id: str | int | None
    trial: str | int | None
    time: datetime | str | float | None
    duration: float | timedelta | None
    tokens: int | None
    reward: float | None
    injected: Injection | str | Sequence[Injection | str] | None


class Inject(TypedDict, total=False):
    min_score: float | None
    exclude_task: str | Collection[str]
    budget: int
    standing: bool | None
    standing_budget: int | None
    task_type: str | None
    invite: bool
    error: str | None
    command: str | None
    tool: str | None


class Reflect(TypedDict, total=False):
    since: str | None
    until: str | None
    now: str | None
    task_type: str | None
    agent: str | None
    compare: tuple[str, str] | None
    recent_hours: float
    baseline_days: float
    min_samples: int
    min_baseline: int
    min_rate: float
    limit: int
    max_insights: int


class Eval(TypedDict, total=False):
    check_command: str | None
    trials: int
    per_lesson: bool
    max_runs: int | None
    jobs: int
    timeout: float
    seed: object
    restart: bool
    fail_on: Sequence[str]
    k: int
    all: bool
    min_score: float | None
    budget: int
    task_type: str | None


class Distill(TypedDict, total=False):
    budget: int
    keep_last: int | None
    through: str | None


class Filters(TypedDict, total=False):
    task_id: str | None
    outcome: str | None
    state: str | None
    since: str | None


class Changes(TypedDict, total=False):
    title: str | None
    description: str | None
    query: str | None
    always: bool | None
    on_error: str | Sequence[str] | None

"""What an evaluation's runs show. The verdicts are those that `reflect` would give on the same runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, to_builtins

from rbank.evaluate.agent import TIMED_OUT
from rbank.evaluate.costs import Cost, compare_costs
from rbank.evaluate.crashes import blamed_for_crashes
from rbank.pool.document import Pool
from rbank.pool.episodes import PER_LESSON, WITH, WITHOUT, Episode
from rbank.reflect.findings import UNDECIDED, Evidence, LessonEvidence, ReflectSettings
from rbank.reflect.inputs import Inputs
from rbank.reflect.memory.evidence import Memory
from rbank.reflect.runs import RunColumns


class Side(Struct):
    runs: int
    successes: int
    failures: int
    # These have no outcome, and are in no rate.
    crashes: int
    timeouts: int


class Evaluation(Struct, kw_only=True):
    id: str
    tasks: int
    runs: int
    # More than `runs` if `max_runs` cut it short.
    planned: int
    per_lesson: bool
    # By arm: with and without, or per-lesson.
    sides: dict[str, Side]
    # None if no run so far has had a lesson to draw.
    memory: Evidence | None
    lessons: list[LessonEvidence]
    costs: dict[str, Cost]
    # How many runs ended with no outcome in each way, the commonest first.
    faults: dict[str, int]
    # A sentence for each thing with which they were more common than chance explains.
    blamed_for_faults: list[str]
    # Why each gate that tripped did so.
    failed_on: list[str] = []

    @property
    def has_outcomes(self) -> bool:
        return self.runs > sum(self.faults.values())

    @property
    def has_comparison(self) -> bool:
        """Whether anything had enough runs on both sides for a test."""
        return any(each and each.p_value is not None for each in (self.memory, *self.lessons))

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = to_builtins(self)
        del record["memory"]
        record["lessons"] = [_lesson_json(lesson) for lesson in self.lessons]
        return {**_figures(self.memory), **record}


def judge(episodes: Sequence[Episode], pools: Sequence[Pool], planned: int) -> Evaluation:
    inputs = Inputs("the evaluation")
    inputs.add_records(episodes, inputs.name)
    runs = RunColumns(inputs.runs)
    memory = Memory(runs, pools, ReflectSettings())
    given, withheld = (runs.column([run.arm == arm for run in inputs.runs]) > 0 for arm in (WITH, WITHOUT))
    per_lesson = episodes[0]["arm"] == PER_LESSON
    arms = (PER_LESSON,) if per_lesson else (WITH, WITHOUT)
    return Evaluation(
        id=episodes[0]["evaluation"] or "",
        tasks=len(runs.task_ids),
        runs=len(episodes),
        planned=planned,
        per_lesson=per_lesson,
        sides={arm: _side([run for run in episodes if run["arm"] == arm]) for arm in arms},
        memory=memory.whole,
        lessons=memory.lessons,
        costs=compare_costs(runs, given, withheld),
        faults=dict(Counter(filter(None, (run.get("fault") for run in episodes))).most_common()),
        blamed_for_faults=blamed_for_crashes(episodes),
    )


def _side(episodes: list[Episode]) -> Side:
    outcomes = Counter(run["outcome"] for run in episodes)
    timeouts = sum((run.get("fault") or "").startswith(TIMED_OUT) for run in episodes)
    crashes = outcomes["unknown"] - timeouts
    return Side(len(episodes), outcomes["success"], outcomes["failure"], crashes, timeouts)


def _figures(evidence: Evidence | None) -> dict[str, Any]:
    size = evidence.size if evidence else None
    return {
        "with": evidence.details["success_with"] if evidence else None,
        "without": evidence.details["success_without"] if evidence else None,
        "difference": size.value if size else None,
        "interval": [size.low, size.high] if size else [-1.0, 1.0],
        "verdict": evidence.verdict if evidence else UNDECIDED,
        "p_value": evidence.p_value if evidence else None,
        "runs_needed": evidence.runs_needed if evidence else None,
    }


def _lesson_json(lesson: LessonEvidence) -> dict[str, Any]:
    return {
        "memory_id": lesson.memory_id,
        "title": lesson.title,
        **_figures(lesson),
        "runs_with": lesson.counts["runs_with"],
        "runs_without": lesson.counts["runs_without"],
        "is_its_own": lesson.is_its_own,
        "shared_with": lesson.shared_with,
    }

"""What a report is made of, and the settings that shape it."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct, to_builtins

from rbank.text.plain import clip, one_line, printable
from rbank.text.redact import redact

HELPS, HURTS, NO_EFFECT, UNDECIDED = "helps", "hurts", "no effect", "not enough evidence"
RANDOMISED, OBSERVED = "randomised", "observed"
CRITICAL, WARNING, NOTE = "critical", "warning", "note"

# Each analysis, and the types of finding that it can give. A gate names one of those.
ANALYSES = {
    "success rate": ("success_rate",),
    "task types": ("recurring_failure", "recurring_success"),
    "repeated tasks": ("failing_tasks", "flaky_tasks"),
    "openings": ("common_opening",),
    "peak hours": ("peak_hour",),
    "slow failures": ("slow_failures",),
    "cheap successes": ("cheap_successes",),
    "tool errors": ("recurring_error",),
    "tool factors": ("tool_factor",),
    "context factor": ("context_factor",),
    "duration factor": ("duration_factor",),
    "token factor": ("token_factor",),
    "action factor": ("action_factor",),
    "associations": ("association",),
    "failure spike": ("failure_spike",),
    "unexpected failures": ("unexpected_failure",),
    "unusual duration": ("unusual_duration",),
    "unusual tokens": ("unusual_tokens",),
    "trend": ("declining_trend", "improving_trend"),
    "memory verdict": ("memory_hurts", "memory_helps"),
    "lesson verdicts": ("lesson_hurts", "lesson_helps"),
    "leakage": ("leakage",),
    "comparison": ("agent_worse", "agent_better"),
}


class ReflectSettings(NamedTuple):
    since: str | None = None
    until: str | None = None
    now: str | None = None
    task_type: str | None = None
    agent: str | None = None
    compare: tuple[str, str] | None = None
    recent_hours: float = 24
    baseline_days: float = 30
    min_samples: int = 3
    min_baseline: int = 5
    min_rate: float = 0.6
    limit: int = 20
    max_insights: int = 10


class MissingDataError(Exception):
    """An analysis lacks the data that it needs. The message says what is missing."""


class Size(Struct):
    """How large a finding is, with a 95% interval. Shares and their differences are fractions."""

    measure: str
    unit: Literal["share", "points", "ratio"]
    value: float
    low: float
    high: float

    def number(self, value: float) -> str:
        if self.unit == "ratio":
            if value >= 10:
                return f"{value:,.0f}×"
            return f"{value:.1f}×" if value >= 1 else f"{value:.2f}×"
        if self.unit == "share":
            return percent(value)
        # An end that is close to zero must show which side it is on.
        decimals = 1 if self.high - self.low < 0.05 or abs(value) < 0.005 else 0
        return f"{value * 100:+.{decimals}f}" if abs(value) > 1e-9 else "0"

    def point(self) -> str:
        return self.number(self.value) + (" points" if self.unit == "points" else "")

    def interval(self) -> str:
        return f"{self.number(self.low)} to {self.number(self.high)}"

    def __str__(self) -> str:
        return f"{self.point()} ({self.interval()})"


class Finding(Struct, kw_only=True):
    type: str
    name: str
    message: str
    counts: dict[str, int]
    size: Size | None
    # The ids of its newest episodes.
    examples: list[str]
    first_seen: str | None
    last_seen: str | None
    # A description has none. `q_value` allows for the other things that were tested with it.
    p_value: float | None = None
    q_value: float | None = None
    severity: str | None = None
    details: dict[str, Any] = {}


class Evidence(Finding, kw_only=True):
    """The runs with and without a lesson, or with and without memory as a whole."""

    verdict: str
    basis: str
    # With too little evidence, about how many more runs like these would give a verdict.
    runs_needed: int | None = None
    # Figures from runs with no holdout, where the verdict rests on others.
    observed: Finding | None = None


class LessonEvidence(Evidence, kw_only=True):
    memory_id: str
    key: str
    title: str
    # live, blocked (by feedback), set aside (such as pruned), forgotten, or unknown to the pool.
    state: str
    # Lessons that always travel together have one group, and one verdict.
    group: int
    shared_with: list[str]
    # The runs tell it apart from the lessons that it came with.
    is_its_own: bool
    command: str | None


class Insight(Struct):
    type: str
    name: str
    message: str
    next_step: str
    findings: list[dict[str, str]]
    severity: str | None = None
    # The episodes that the next step names.
    examples: list[str] = []


class Frequency(Struct):
    """Of so many runs, those that met an obstacle."""

    met: int
    runs: int


class MistakeLesson(Struct):
    memory_id: str
    # live, proposed, outdated, stale, blocked or forgotten.
    state: str


class Mistake(Struct, kw_only=True):
    """An obstacle that several runs met."""

    type: str = "repeated_mistake"
    name: str
    # None if the runs are of several projects, or of none.
    project: str | None
    # The command or tool that failed, and what it said in one of the runs.
    call: str
    error: str
    runs: int
    # The failed tries and the search for a way past, in all.
    steps: int
    # What its lesson says or, if it has none in the pool, what the runs show.
    remedy: str | None = None
    # The remedy is risky, and nobody has accepted it.
    needs_review: bool = False
    lesson: MistakeLesson | None = None
    # The runs up to the one that first gave grounds for the remedy, and the runs since.
    before: Frequency | None = None
    after: Frequency | None = None
    # Those since that were given the lesson.
    given: Frequency | None = None
    # The ids of its newest runs.
    examples: list[str]


class Skip(Struct):
    analysis: str
    reason: str


class Example(Struct):
    """Enough to find a run again."""

    outcome: str
    task_id: str | None
    occurred_at: str | None
    file: str | None


class Period(Struct):
    start: str
    runs: int
    success: Size | None


class Overview(Struct):
    # "episodes", or "experiences" for a pool that has lessons alone.
    source: str
    runs: int
    outcomes: dict[str, int]
    success: Size | None
    tasks: int
    # How many tasks stand behind each pass^k.
    pass_k_tasks: dict[str, int] = {}
    first_seen: str | None = None
    last_seen: str | None = None
    period: str | None = None
    timeline: list[Period] = []


class Report(Struct, kw_only=True):
    source: str
    episodes_analyzed: int
    success_rate: float | None
    pass_k: dict[str, float]
    health: int | None
    now: str | None
    overview: Overview
    trend: Finding | None
    comparison: Finding | None
    insights: list[Insight]
    repeated_mistakes: list[Mistake]
    patterns: list[Finding]
    factors: list[Finding]
    associations: list[Finding]
    anomalies: list[Finding]
    # Recent failures that chance can explain.
    notes: list[Finding]
    memory: Evidence | None
    lessons: list[LessonEvidence]
    leakage: list[Finding]
    # By id, the runs that the insights name.
    examples: dict[str, Example]
    skipped: list[Skip]
    # How many findings of each type the limit cut.
    left_out: dict[str, int]
    settings: dict[str, Any]

    def findings(self) -> list[Finding]:
        single = [finding for finding in (self.trend, self.comparison, self.memory) if finding]
        tested = [*self.factors, *self.associations, *self.anomalies, *self.lessons]
        return [*single, *self.patterns, *tested, *self.leakage]

    def other_errors(self) -> list[Finding]:
        """The recurring errors that are not among the repeated mistakes."""
        errors = [finding for finding in self.patterns if finding.type == "recurring_error"]
        return [finding for finding in errors if not finding.details["is_repeated_mistake"]]

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = to_builtins(self)
        return record


def shown(text: str, limit: int = 200) -> str:
    """Text from an episode as a report may hold it."""
    return clip(one_line(redact(printable(text))), limit)


def percent(share: float) -> str:
    """Never rounded to all or none."""
    is_partial = 0 < share < 1 - 1e-9
    if is_partial and share < 0.0005:
        return "<0.1%"
    if is_partial and share >= 0.9995:
        return ">99.9%"
    if is_partial and not 0.01 <= share <= 0.99:
        return f"{share:.1%}"
    return f"{share:.0%}"


def amount(field: str, value: float) -> str:
    """A duration or a count, as a person would write it."""
    if field != "duration":
        return f"{value:,.0f}"
    for unit, seconds in (("h", 3600), ("min", 60)):
        if value >= 2 * seconds:
            return f"{value / seconds:,.1f} {unit}"
    return f"{value:.0f} s" if value >= 10 else f"{value:.1f} s"

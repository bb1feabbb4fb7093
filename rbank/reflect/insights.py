"""What to do about the findings, the most urgent first.

An insight rests on a test that passed or on a plain count. A pattern that chance could make gives none.
"""

from collections.abc import Iterator, Sequence

from rbank.reflect.findings import (
    CRITICAL,
    HELPS,
    HURTS,
    WARNING,
    Finding,
    Insight,
    LessonEvidence,
    Report,
    percent,
)
from rbank.text.plain import plural
from rbank.transcripts.failure import Cause, Failure
from rbank.transcripts.tools import ToolKind, guess_kind

TYPES = ("warning", "learning", "optimisation", "recommendation", "trend")
# What a pattern's own test must reach.
LEVEL = 0.01
# No one kind of finding may crowd out the rest.
EACH = 3
# A recurring error is worth an insight from this share of runs.
ERROR_SHARE = 0.02

# By a factor's type and whether more of it goes with success. A factor is not a cause, and these may well
# run the other way: a run that is going badly runs on.
MEASURE_STEPS = {
    ("context_factor", False): "Read the task text of {}; try splitting such tasks or giving the goal first.",
    ("context_factor", True): "See what detail the task text of {} gives that shorter ones lack.",
    ("duration_factor", False): "The delay may be a symptom. See where {} stalled; consider a time limit.",
    ("duration_factor", True): "Failures end sooner. See whether they give up, or skip work that {} did.",
    ("token_factor", False): "The spending may be a symptom. See what {} spent on; consider a token budget.",
    ("token_factor", True): "Failures spend less. See whether they stop early or are cut off, unlike {}.",
    ("action_factor", False): "The extra calls may be a symptom. Look for loops in {}; consider a cap.",
    ("action_factor", True): "Failures make fewer calls. See which steps of {} they leave out.",
}


def insights(report: Report, limit: int) -> list[Insight]:
    sources = (_anomalies, _memory, _comparison, _failing, _factors, _errors)
    found = [insight for source in sources for insight in source(report)]
    found.sort(key=lambda insight: (insight.severity != CRITICAL, TYPES.index(insight.type)))
    last = list(_trend(report)) if limit > 1 or not found else []
    return found[: limit - len(last)] + last


def _anomalies(report: Report) -> Iterator[Insight]:
    for spike in _of(report.anomalies, "failure_spike"):
        first = (spike.first_seen or "")[:16].replace("T", " ")
        step = f"Read {_examples(spike)}, and check what changed before {first} UTC: model, prompt or tools."
        yield _insight("warning", "failure spike", step, [spike])
    for finding in _of(report.anomalies, "unexpected_failure")[:EACH]:
        step = f"Compare {_examples(finding)} with an earlier {finding.name} run that succeeded."
        yield _insight("warning", f"unexpected failures in {finding.name}", step, [finding])
    for field, causes in (("duration", "a hang or a retry loop"), ("tokens", "a loop or a huge tool result")):
        if found := _of(report.anomalies, f"unusual_{field}"):
            cause = causes if found[0].size and found[0].size.value > 1 else "an early stop"
            insight = _insight(
                "warning", f"unusual {field}", f"Look in {_examples(found[0])} for {cause}.", found
            )
            if len(found) > 1:
                insight.message += f" {plural(len(found) - 1, 'more finding')} of this kind."
            yield insight


def _memory(report: Report) -> Iterator[Insight]:
    whole = report.memory
    for group in _travelling_together([lesson for lesson in report.lessons if lesson.command])[:EACH]:
        commands = ", ".join(f"`{lesson.command}`" for lesson in group[:EACH])
        step = f"Keep it out of prompts: {commands}"
        if len(group) > 1:
            step = f"Any of them may be the cause. Read them, and block the likely one: {commands}"
        yield _insight("warning", f"{group[0].name} hurts", step, group)
    if whole and whole.verdict == HURTS:
        step = "Block the lessons that hurt, tidy the rest with `rbank consolidate`, and keep the holdout on."
        yield _insight("warning", "memory hurts", step, [whole])
    if whole and whole.verdict == HELPS:
        step = "Keep injecting. A smaller `--holdout` now costs fewer runs and still keeps watch."
        yield _insight("learning", "memory helps", step, [whole])
    for group in _travelling_together([each for each in report.lessons if each.verdict == HELPS])[:EACH]:
        step = f"Keep {group[0].name}, and consider adding it to the agent's standing instructions."
        yield _insight("learning", f"{group[0].name} helps", step, group)
    if leaks := report.leakage[:EACH]:
        step = "Such runs are left out of every verdict. To measure, pass `--exclude-task` to `rbank inject`."
        yield _insight("recommendation", "leakage", step, leaks)


def _comparison(report: Report) -> Iterator[Insight]:
    if (finding := report.comparison) and finding.type != "agent_comparison":
        first, second = finding.details["agents"]
        better = second["name"] if finding.type == "agent_worse" else first["name"]
        step = f"Prefer {better} for such tasks; {_examples(finding)} show where the two differ most."
        yield _insight("learning", f"{better} does better", step, [finding])


def _failing(report: Report) -> Iterator[Insight]:
    types = [each for each in _of(report.patterns, "recurring_failure") if (each.q_value or 0) <= LEVEL]
    for finding in types[:EACH]:
        step = f"Read {_examples(finding)}, and bank what they teach with `rbank extract`."
        yield _insight("warning", f"{finding.name} keeps failing", step, [finding])
    for finding in _of(report.patterns, "failing_tasks"):
        if (finding.p_value or 0) <= LEVEL:
            tasks = ", ".join(finding.details["tasks"][:EACH])
            step = f"Retries are unlikely to help. Look for a missing tool, rule or fact, first in {tasks}."
            insight = _insight("warning", "tasks that never pass", step, [finding])
            insight.message += f" Bad luck alone would give {finding.details['expected_tasks']:.1f}."
            yield insight


def _factors(report: Report) -> Iterator[Insight]:
    tools = _of(report.factors, "tool_factor")
    for finding in [each for each in tools if not _is_good(each)][:EACH]:
        step = (
            f"{finding.name} may cause trouble, or be called once a run is in trouble. "
            f"Read {_examples(finding)} to tell which, then try runs without it."
        )
        yield _insight("warning", f"{finding.name} goes with failure", step, [finding])
    for finding in [each for each in tools if _is_good(each)][:EACH]:
        step = (
            f"{finding.name} may help, or be reached only by runs that are going well. "
            f"Read {_examples(finding)}, then try prompting for it."
        )
        yield _insight("learning", f"{finding.name} goes with success", step, [finding])
    for finding in report.factors:
        if step := MEASURE_STEPS.get((finding.type, _is_good(finding)), "").format(_examples(finding)):
            kind, outcome = ("learning", "success") if _is_good(finding) else ("optimisation", "failure")
            slow = _of(report.patterns, "slow_failures") if finding.type == "duration_factor" else []
            yield _insight(kind, f"{finding.name} and {outcome}", step, [finding, *slow])


def _errors(report: Report) -> Iterator[Insight]:
    errors = [each for each in report.other_errors() if not _is_ordinary(each)]
    for finding in errors[:EACH]:
        if finding.size and finding.size.value >= ERROR_SHARE:
            tool = finding.details["tool"] or "the tool"
            step = f"See how {_examples(finding)} called {tool}. Fix it, or bank the rule with `rbank add`."
            yield _insight("recommendation", f"recurring error in {tool}", step, [finding])


def _is_ordinary(error: Finding) -> bool:
    """A typo leaves nothing to fix, and a command that finds a bug has done its job."""
    cause = Failure(error.details["example"]).cause
    return cause is Cause.SLIP or (cause is Cause.BUG and guess_kind(error.details["tool"]) is ToolKind.SHELL)


def _trend(report: Report) -> Iterator[Insight]:
    if report.health is None or report.success_rate is None:
        return
    score = f"Health is {report.health} of 100, with {percent(report.success_rate)} of runs succeeding."
    trend, floor = report.trend, report.overview.success.low if report.overview.success else 0
    step = f"To hold this level in CI, use `--fail-on success-rate={int(floor * 100) / 100:g}`."
    if floor < 0.1:
        step = "Record more runs with their outcomes, and read the failures first."
    if not trend:
        yield Insight("trend", "health", score, step, [{"type": "success_rate", "name": "success rate"}])
        return
    if trend.type == "declining_trend":
        first_day = (trend.first_seen or "")[:10]
        step = f"Compare the newest runs, such as {_examples(trend)}, with those of {first_day}."
    insight = _insight("trend", "health", step, [trend])
    insight.message = f"{score} {trend.message}"
    yield insight


def _insight(kind: str, name: str, step: str, findings: Sequence[Finding]) -> Insight:
    first = findings[0]
    severity = first.severity or (WARNING if kind == "warning" else None)
    named = [{"type": finding.type, "name": finding.name} for finding in findings]
    examples = first.examples[:2] if f" {_examples(first)}" in step else []
    return Insight(kind, name, first.message, step, named, severity, examples)


def _travelling_together(lessons: list[LessonEvidence]) -> list[list[LessonEvidence]]:
    groups: dict[int, list[LessonEvidence]] = {}
    for lesson in lessons:
        groups.setdefault(lesson.group, []).append(lesson)
    return list(groups.values())


def _of(findings: list[Finding], kind: str) -> list[Finding]:
    return [finding for finding in findings if finding.type == kind]


def _is_good(finding: Finding) -> bool:
    return finding.size is not None and finding.size.value > 0


def _examples(finding: Finding) -> str:
    return " and ".join(finding.examples[:2])

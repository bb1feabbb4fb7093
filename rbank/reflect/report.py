"""Runs every analysis that the episodes allow, and gathers the report."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rbank.pool.episodes import PER_LESSON, WITHOUT
from rbank.reflect import health, overview
from rbank.reflect.agents import compare_agents
from rbank.reflect.anomalies import Anomalies
from rbank.reflect.error_groups import ErrorGroup, group_errors
from rbank.reflect.errors import recurring_errors
from rbank.reflect.factors import MEASURES, Factors
from rbank.reflect.findings import (
    CRITICAL,
    NOTE,
    Example,
    Finding,
    MissingDataError,
    Mistake,
    ReflectSettings,
    Report,
    Skip,
    shown,
)
from rbank.reflect.inputs import Inputs
from rbank.reflect.insights import insights
from rbank.reflect.memory.evidence import Memory
from rbank.reflect.mistakes import Mistakes
from rbank.reflect.patterns import Patterns
from rbank.reflect.runs import RunColumns, when
from rbank.reflect.selection import moment, select, why_none

DEFAULTS = ReflectSettings()


class Analyses:
    """Runs analyses, and keeps why each skipped one was."""

    def __init__(self, nothing: str | None) -> None:
        # Why there are no runs at all, if there are none.
        self.nothing = nothing
        self.skipped: list[Skip] = []

    def run(self, name: str, analysis: Callable[..., Iterable[Finding] | None], *args: Any) -> list[Finding]:
        try:
            if self.nothing:
                raise MissingDataError(self.nothing)
            return list(analysis(*args) or ())
        except MissingDataError as reason:
            self.skipped.append(Skip(name, str(reason)))
            return []


def reflect(inputs: Inputs, settings: ReflectSettings = DEFAULTS) -> Report:
    episodes = inputs.distinct_runs()
    selected = select(episodes, settings)
    # A run that an evaluation denied its lessons says nothing of how the agent does. It only judges memory.
    ordinary = [run for run in selected if run.arm not in (WITHOUT, PER_LESSON)] or selected
    runs = RunColumns(ordinary)
    every_run = runs if len(ordinary) == len(selected) else RunColumns(selected)
    analyses = Analyses(None if runs.episodes else why_none(episodes, settings))
    now = moment("--now", settings.now) if settings.now else runs.newest()

    analyses.run("success rate", runs.need_outcomes)
    pass_k, pass_k_tasks = overview.pass_k(runs, runs.all)
    summary = overview.overview(runs, pass_k_tasks)
    if not episodes and inputs.pools:
        summary = overview.overview_of_experiences(inputs.pools)
    rate = summary.success.value if summary.success else None
    names = settings.compare
    comparison = analyses.run("comparison", lambda: [compare_agents(runs, names)]) if names else []

    errors = group_errors(runs.episodes)
    mistakes = Mistakes(runs.episodes, errors, inputs.pools, among=episodes)
    dearest = mistakes.dearest(settings.limit)
    patterns = Patterns(runs, settings)
    patterns.left_out["repeated_mistake"] = len(mistakes.found) - len(dearest)
    described = _patterns(analyses, patterns, errors, dearest)
    factors, associations = _factors(analyses, Factors(runs, settings))
    unusual = _anomalies(analyses, Anomalies(runs, settings, now or 0))
    anomalies = [finding for finding in unusual if finding.severity != NOTE]
    trend = next(iter(analyses.run("trend", lambda: [health.trend(runs, settings)])), None)
    memory = Memory(every_run, inputs.pools, settings)
    analyses.run("memory verdict", memory.need_trial, [memory.whole])
    analyses.run("lesson verdicts", memory.need_trial, memory.lessons)

    report = Report(
        source=shown(inputs.name),
        episodes_analyzed=len(selected),
        success_rate=rate,
        pass_k=pass_k,
        health=health.health(rate, anomalies, trend) if rate is not None and episodes else None,
        now=None if now is None else when(now),
        overview=summary,
        trend=trend,
        comparison=next(iter(comparison), None),
        insights=[],
        repeated_mistakes=dearest,
        patterns=described,
        factors=factors,
        associations=associations,
        anomalies=anomalies,
        notes=[finding for finding in unusual if finding.severity == NOTE][: settings.limit],
        memory=memory.whole,
        lessons=memory.lessons,
        leakage=analyses.run("leakage", memory.leakage),
        examples={},
        skipped=analyses.skipped,
        left_out={kind: count for kind, count in patterns.left_out.items() if count},
        settings={name: _as_shown(value) for name, value in settings._asdict().items()},
    )
    report.insights = insights(report, settings.max_insights)
    report.examples = _named_runs(report, (runs, every_run), inputs)
    return report


def _patterns(
    analyses: Analyses, patterns: Patterns, errors: list[ErrorGroup], mistakes: list[Mistake]
) -> list[Finding]:
    return [
        *analyses.run("task types", patterns.recurring_outcomes),
        *analyses.run("repeated tasks", patterns.repeated_tasks),
        *analyses.run("tool errors", recurring_errors, patterns, errors, mistakes),
        *analyses.run("slow failures", patterns.slow_failures),
        *analyses.run("cheap successes", patterns.cheap_successes),
        *analyses.run("peak hours", patterns.peak_hours),
        *analyses.run("openings", patterns.openings),
        *patterns.task_types(),
    ]


def _factors(analyses: Analyses, factors: Factors) -> tuple[list[Finding], list[Finding]]:
    analyses.run("tool factors", factors.test_tools)
    for field, (kind, _, _) in MEASURES.items():
        analyses.run(kind.replace("_", " "), factors.test_measure, field)
    analyses.run("associations", factors.need_candidates)
    return factors.findings()


def _anomalies(analyses: Analyses, anomalies: Anomalies) -> list[Finding]:
    found = [
        *analyses.run("failure spike", anomalies.failure_spike),
        *analyses.run("unexpected failures", anomalies.unexpected_failures),
        *analyses.run("unusual duration", anomalies.unusual, "duration"),
        *analyses.run("unusual tokens", anomalies.unusual, "tokens"),
    ]
    return sorted(found, key=lambda finding: finding.severity != CRITICAL)


def _named_runs(report: Report, tables: Sequence[RunColumns], inputs: Inputs) -> dict[str, Example]:
    examples = {}
    for name in (name for insight in report.insights for name in insight.examples):
        runs = next(each for each in tables if name in each.cited)
        row = runs.cited[name]
        run = runs.episode(row)
        examples[name] = Example(
            outcome=run.outcome,
            task_id=shown(run.task_id or "") or None,
            occurred_at=when(runs.time[row]) if runs.dated[row] else None,
            file=shown(inputs.transcripts.get(run.id, "")) or None,
        )
    return examples


def _as_shown(value: object) -> object:
    if isinstance(value, tuple):
        return [shown(name) for name in value]
    return shown(value) if isinstance(value, str) else value

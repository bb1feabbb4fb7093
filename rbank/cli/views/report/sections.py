"""The report as tables, which each format draws in its own way."""

from collections.abc import Iterator, Sequence

from rbank.cli.views.report.headline import usual_ks
from rbank.cli.views.report.mistakes import mistakes_section
from rbank.cli.views.report.parts import BAD, CAUTION, EXAMPLE, GOOD, QUIET, TONES, Cell, Chart, Table, tidy
from rbank.cli.views.terminal import Styled
from rbank.reflect.findings import (
    ANALYSES,
    HURTS,
    RANDOMISED,
    Evidence,
    Finding,
    LessonEvidence,
    Report,
    Size,
    amount,
    percent,
)

MORE_OF = {
    "context length": "has a longer task",
    "duration": "takes longer",
    "tokens": "uses more tokens",
    "number of actions": "makes more calls",
}
# These have a place of their own, whatever they find.
ALWAYS_TOLD = ("success rate", "task types", "trend", "comparison", "memory verdict", "lesson verdicts")
TOLD_IN_WORDS = ("failing_tasks", "flaky_tasks", "slow_failures", "cheap_successes", "peak_hour")


def sections(report: Report) -> list[Table]:
    found = (
        *_comparison(report),
        mistakes_section(report.repeated_mistakes, report.left_out.get("repeated_mistake", 0)),
        _anomalies(report),
        _effects("Factors", report.factors, "Compared between like runs. A factor need not be a cause."),
        _effects("Associations", report.associations, "Only across the mix of tasks; not among like runs."),
        _lessons(report),
        _shares(report, "Leakage", "Lesson", report.leakage, "Used on its own task, so in no verdict."),
        _task_types(report),
        _errors(report),
        _shares(report, "Common openings", "First actions", _of(report, "common_opening"), ""),
        _other_patterns(report),
        _named_runs(report),
        _nothing_found(report),
        _skipped(report),
    )
    return [section for section in found if section.rows]


def _comparison(report: Report) -> Iterator[Table]:
    if not (finding := report.comparison):
        return
    agents = finding.details["agents"]
    rows: list[Sequence[Cell]] = [
        ["Runs", *(f"{agent['runs']:,}" for agent in agents)],
        ["Success", *(percent(agent["success_rate"]) for agent in agents)],
    ]
    for k in min((usual_ks(agent["pass_k_tasks"]) for agent in agents), key=len)[1:]:
        rows.append([f"pass^{k}", *(percent(agent["pass_k"][k]) for agent in agents)])
    for field in ("duration", "tokens", "actions"):
        if any(medians := [_median(agent, field) for agent in agents]):
            rows.append([f"Median {field}", *medians])
    yield Table(
        "Comparison", ["=On shared tasks", *(f">{each['name']}" for each in agents)], rows, finding.message
    )


def _anomalies(report: Report) -> Table:
    rows: list[Sequence[Cell]] = [
        [_toned(finding.severity or ""), finding.message, str(finding.size), _example(finding)]
        for finding in (*report.anomalies, *report.notes)
    ]
    return Table("Anomalies", ["=Severity", "Finding", ">Size (95%)", EXAMPLE], rows)


def _effects(title: str, findings: list[Finding], caption: str) -> Table:
    scale = _scale(findings)
    rows: list[Sequence[Cell]] = []
    for finding in findings:
        is_tool = "runs_with" in finding.counts
        if is_tool:
            name, runs = f"uses {finding.name}", _sides(finding)
        else:
            name, runs = MORE_OF[finding.name], f"all {finding.counts['runs']:,}"
        style = GOOD if finding.size and finding.size.value > 0 else BAD
        rows.append([name, runs, *_difference(finding.size, style, scale), _example(finding)])
    if any("runs" in finding.counts for finding in findings):
        caption += " Amounts compare the upper quartile with the lower."
    return Table(title, ["A run that", ">With/without", ">Success, points", "=", EXAMPLE], rows, caption)


def _lessons(report: Report) -> Table:
    listed = report.lessons[: report.settings["limit"]]
    entries: list[Evidence] = [report.memory, *listed] if report.memory else []
    notes = ["Only runs with a random draw earn a verdict, which allows for how many lessons were tested."]
    told: set[int] = set()
    for lesson in listed:
        if lesson.shared_with and lesson.group not in told:
            told.add(lesson.group)
            others = _some(lesson.shared_with, lesson.counts["shared_with"], 3)
            notes.append(f"{lesson.name} always travels with {others}; they share a verdict.")
        if lesson.details["caution"]:
            notes.append(f"{lesson.name}: {lesson.details['caution']}")
        if lesson.verdict == HURTS:
            block = lesson.command and f"Block {lesson.name}: `{lesson.command}`"
            notes.append(block or f"{lesson.name} is already {lesson.state}.")
    if more := len(report.lessons) - len(listed):
        notes.append(f"--json has {more:,} more.")
    return evidence_table("Does memory help?", entries, notes)


def evidence_table(title: str, entries: list[Evidence], notes: list[str]) -> Table:
    scale = _scale(entries)
    rows: list[Sequence[Cell]] = []
    for entry in entries:
        name = f"{entry.name} {entry.title}" if isinstance(entry, LessonEvidence) else "Memory as a whole"
        verdict = _toned(entry.verdict) if entry.basis == RANDOMISED else Styled("observed only", QUIET)
        difference = _difference(entry.size, verdict.style or QUIET, scale)
        needed = f"~{entry.runs_needed:,}" if entry.runs_needed else ""
        rows.append([name.strip(), verdict, _sides(entry), *difference, needed])
    columns = ["Lesson", "Verdict", ">With/without", ">Success, points", "=", ">More runs"]
    return tidy(Table(title, columns, rows, "\n".join(notes)))


def _task_types(report: Report) -> Table:
    marks = {each.name: TONES[each.type] for each in _of(report, "recurring_success", "recurring_failure")}
    rows: list[Sequence[Cell]] = [
        [
            finding.name,
            f"{finding.counts['runs']:,}",
            *_share(finding.size, marks.get(finding.name, CAUTION)),
            _median(finding.details, "duration"),
            _median(finding.details, "tokens"),
        ]
        for finding in _of(report, "task_type")
    ]
    notes = []
    for kind, verb in (("recurring_failure", "failing"), ("recurring_success", "succeeding")):
        if names := [finding.name for finding in _of(report, kind)]:
            total = len(names) + report.left_out.get(kind, 0)
            notes.append(f"Keeps {verb}: {_some(names, total, 8)}.")
    if any(row[-1] or row[-2] for row in rows):
        notes.append("Time and tokens are medians.")
    columns = ["Task type", ">Runs", ">Success", "=", ">Time", ">Tokens"]
    return tidy(Table("Task types", columns, rows, " ".join([*notes, _cut(report, "task_type")]).strip()))


def _errors(report: Report) -> Table:
    findings = report.other_errors()
    scale = max((finding.size.high for finding in findings if finding.size), default=1)
    rows: list[Sequence[Cell]] = [
        [
            finding.name,
            f"{finding.counts['runs']:,}",
            *_share(finding.size, CAUTION, scale),
            (finding.last_seen or "")[:10],
            _example(finding),
        ]
        for finding in findings
    ]
    columns = ["Tool and error", ">Runs", ">Share of runs", "=", "=Last seen", EXAMPLE]
    caption = f"# stands for a number or an id, and … for a path. {_cut(report, 'recurring_error')}".strip()
    title = "Other recurring errors" if report.repeated_mistakes else "Recurring errors"
    return tidy(Table(title, columns, rows, caption))


def _shares(report: Report, title: str, subject: str, findings: list[Finding], caption: str) -> Table:
    rows: list[Sequence[Cell]] = [
        [
            finding.name,
            f"{finding.counts['runs']:,}",
            *_share(finding.size if finding.counts["unknown"] < finding.counts["runs"] else None, ""),
            _example(finding),
        ]
        for finding in findings[: report.settings["limit"]]
    ]
    return tidy(Table(title, [subject, ">Runs", ">Success", "=", EXAMPLE], rows, caption))


def _other_patterns(report: Report) -> Table:
    rows: list[Sequence[Cell]] = []
    for finding in _of(report, *TOLD_IN_WORDS):
        tasks = finding.details.get("tasks")
        named = f" Tasks: {_some(tasks, finding.counts['tasks'], 3)}." if tasks else ""
        rows.append([finding.message + named, str(finding.size), _example(finding)])
    caption = "These describe the runs; they are not tested against chance."
    return Table("Other patterns", ["Pattern", ">Size (95%)", EXAMPLE], rows, caption)


def _named_runs(report: Report) -> Table:
    rows: list[Sequence[Cell]] = [
        [name, run.outcome, run.task_id or "", (run.occurred_at or "")[:16].replace("T", " "), run.file or ""]
        for name, run in report.examples.items()
    ]
    return tidy(Table("Runs named in the insights", ["Run", "=Outcome", "Task", "=When (UTC)", "File"], rows))


def _nothing_found(report: Report) -> Table:
    seen, skipped = {each.type for each in report.findings()}, {skip.analysis for skip in report.skipped}
    quiet = [name for name, kinds in ANALYSES.items() if name not in skipped and not seen.intersection(kinds)]
    names = ", ".join(name for name in quiet if name not in ALWAYS_TOLD)
    return Table("Checked, with nothing found", [""], [[names]] if names else [])


def _skipped(report: Report) -> Table:
    by_reason: dict[str, list[str]] = {}
    for skip in report.skipped:
        by_reason.setdefault(skip.reason, []).append(skip.analysis)
    rows: list[Sequence[Cell]] = [
        [", ".join(names) if report.episodes_analyzed else "all", reason]
        for reason, names in by_reason.items()
    ]
    return Table("Skipped", ["Analysis", "Why"], rows)


def _of(report: Report, *kinds: str) -> list[Finding]:
    return [finding for finding in report.patterns if finding.type in kinds]


def _share(size: Size | None, style: str, scale: float = 1) -> list[Cell]:
    return [str(size), Chart(size, style, scale)] if size else ["", ""]


def _difference(size: Size | None, style: str, scale: float) -> list[Cell]:
    return [f"{size.number(size.value)} ({size.interval()})", Chart(size, style, scale)] if size else ["", ""]


def _scale(findings: Sequence[Finding]) -> float:
    ends = [abs(end) for each in findings if each.size for end in (each.size.low, each.size.high)]
    return next((scale for scale in (0.1, 0.25, 0.5, 0.75) if max(ends, default=0) <= scale), 1)


def _sides(finding: Finding) -> str:
    return f"{finding.counts['runs_with']:,}/{finding.counts['runs_without']:,}"


def _median(figures: dict[str, float | None], field: str) -> str:
    value = figures[f"median_{field}"]
    return "" if value is None else amount(field, value)


def _toned(word: str) -> Styled:
    return Styled(word, TONES.get(word, ""))


def _example(finding: Finding) -> Styled:
    return Styled("".join(finding.examples[:1]), QUIET)


def _some(names: list[str], total: int, most: int) -> str:
    rest = total - len(names[:most])
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest else "")


def _cut(report: Report, kind: str) -> str:
    return f"Raise --limit for {report.left_out[kind]:,} more." if kind in report.left_out else ""

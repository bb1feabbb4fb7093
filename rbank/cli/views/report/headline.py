"""The top of the report: the main figures, and which runs they are of."""

from rbank.reflect.findings import Report, percent
from rbank.text.plain import plural


def headline(report: Report) -> list[tuple[str, str, str]]:
    """The overview, as a label, a figure and a remark on it."""
    overview = report.overview
    outcomes = ", ".join(f"{count:,} {name}" for name, count in overview.outcomes.items() if count)
    if overview.source == "experiences":
        facts = [("Experiences", f"{overview.runs:,}", f"{outcomes}; the pool has no episodes".lstrip("; "))]
    else:
        facts = [("Runs", f"{overview.runs:,}", outcomes)]
    if overview.success:
        facts.append(("Success", overview.success.point(), f"95% interval {overview.success.interval()}"))
    if len(usual := usual_ks(overview.pass_k_tasks)) > 1:
        k = usual.pop()
        fewer = ", ".join(f"pass^{each} {percent(report.pass_k[each])}" for each in usual)
        tasks = plural(overview.pass_k_tasks[k], "task")
        facts.append((f"pass^{k}", percent(report.pass_k[k]), f"on {tasks}; {fewer}"))
    if report.health is not None:
        trend = report.trend and report.trend.type.replace("steady", "no clear").replace("_", " ")
        facts.append(("Health", str(report.health), f"of 100; {trend}" if trend else "of 100"))
    return facts


def scope(report: Report) -> str:
    """Which runs these are, and the time that stands for now."""
    settings, overview = report.settings, report.overview
    chosen = (name for name in ("task_type", "agent", "since", "until") if settings[name])
    only = ", ".join(f"{name.replace('_', ' ')} {settings[name]}" for name in chosen)
    parts = [
        f"Only {only}." if only else "",
        f"Runs from {_span(overview.first_seen, overview.last_seen)}." if overview.first_seen else "",
        f"Recent runs are counted back from {report.now[:16].replace('T', ' ')} UTC." if report.now else "",
    ]
    return " ".join(filter(None, parts))


def _span(first: str | None, last: str | None) -> str:
    return " to ".join(dict.fromkeys(time[:10] for time in (first, last) if time))


def usual_ks(tasks: dict[str, int]) -> list[str]:
    """Each k that most repeated tasks reach. A larger one rests on a few tasks, which need not be typical."""
    return [k for k, count in tasks.items() if 2 * count > tasks.get("2", 0)]

"""`rbank status`"""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.stock import print_trends
from rbank.cli.views.terminal import print_json, print_text
from rbank.hosts.explain import moved_notice, short_path
from rbank.hosts.hosts import CLAUDE_CODE
from rbank.hosts.status import HostStatus, host_statuses
from rbank.learn.stock import Stock
from rbank.system.projects import Project, current_project
from rbank.text.plain import plural
from rbank.text.redact import redact, redact_all

UNITS = {"day": 86400, "hour": 3600, "minute": 60}


def command(pool: options.PoolPath = None, as_json: options.Json = False) -> None:
    """Show what is set up here, and how it is doing.

    It lists what was learned and given, and which mistakes have stopped.

    Example: `rbank status`
    """
    project, bank = current_project(), open_bank(pool)
    hosts, stock = host_statuses(project), bank.status()
    pools = [store.name for store in bank.pools.searched() if store.local_file()]
    if as_json:
        report = {"project": str(project.root), "pools": pools, "hosts": [each.to_json() for each in hosts]}
        return print_json(redact_all(report) | stock.to_json())
    lines = [*_hooks(project, hosts), "", *_memory(stock, pools), *_waiting(stock, hosts)]
    print_text(redact("\n".join(lines)) + "\n")
    if stock.mistakes:
        print_text("\n")
        print_trends(stock)
    return None


def _hooks(project: Project, hosts: list[HostStatus]) -> list[str]:
    if not hosts:
        advice = "`rbank setup claude-code` (or codex, or gemini) plugs rbank in."
        return [f"No host is set up for {project.root}.", moved_notice(CLAUDE_CODE, Path.cwd()) or advice]
    lines = [f"Hooks for {short_path(project.root)}"]
    for status in hosts:
        problems = "; ".join(problem.message for problem in status.problems)
        lines.append(f"  {status.host.name}: {f'NEEDS ATTENTION: {problems}' if problems else 'ready'}")
        lines += [f"    {line}" for line in _firings(status)]
    return lines


def _firings(status: HostStatus) -> list[str]:
    """The hooks by when they last fired, newest first."""
    times = {event: time for event, time in status.last_fired.items() if time}
    if not times:
        return ["no hook has fired yet"]
    groups: dict[str, list[str]] = defaultdict(list)
    for event in sorted(times, key=lambda event: times[event], reverse=True):
        groups[f"fired {_ago(times[event])}"].append(event)
    groups["not yet"] = [event for event in status.last_fired if event not in times]
    return [f"{when}: {', '.join(events)}" for when, events in groups.items() if events]


def _ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, length in UNITS.items():
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def _memory(stock: Stock, pools: list[str]) -> list[str]:
    if not (stock.runs or stock.lessons):
        return ["Nothing is learned yet. `rbank learn` reads this project's past sessions."]
    kinds = {"at a session's start": len(stock.at_start), "at an error": stock.at_errors}
    kinds["for a similar task"] = stock.for_tasks
    when = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    newest = f", the newest on {stock.latest_run[:10]}" if stock.latest_run else ""
    given = f"{plural(stock.lessons_given, 'lesson')}, in {plural(stock.runs_given, 'run')}"
    return [
        f"Pools    {', '.join(map(short_path, pools))}",
        f"Learned  from {plural(stock.runs, 'run')}{newest}",
        f"In use   {plural(len(stock.lessons), 'lesson')}{when and f' ({when})'}",
        f"Given    {given if stock.runs_given else 'none yet, in the runs learned so far'}",
    ]


def _waiting(stock: Stock, hosts: list[HostStatus]) -> list[str]:
    waits = []
    if stock.proposed:
        waits.append(f"{plural(stock.proposed, 'proposed lesson')}, for `rbank review`")
    if sessions := sum(status.waiting for status in hosts):
        waits.append(f"{plural(sessions, 'session')}, to be learned when the next one starts")
    return [f"Waiting  {'; '.join(waits)}"] if waits else []

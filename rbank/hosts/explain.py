"""What `setup` tells a person: what it did, and what the hooks will store and where."""

import shlex
from pathlib import Path

from rbank.hosts.hosts import CODEX, Host
from rbank.system.projects import Choices, Project, left_behind


def describe_change(changed: bool, remove: bool, dry_run: bool) -> str:
    if not changed:
        return "Not set up" if remove else "Already set up"
    return ("Would remove" if dry_run else "Removed") if remove else ("Would set up" if dry_run else "Set up")


def short_path(path: str | Path) -> str:
    if Path(path).is_relative_to(Path.home()):
        return str("~" / Path(path).relative_to(Path.home()))
    return str(path)


def moved_notice(host: Host, folder: Path) -> str:
    """For the start of a session in a folder that is not set up. Empty unless it seems to have moved."""
    old = left_behind(folder)
    if old is None:
        return ""
    command = shlex.join(["rbank", "setup", host.name, "--moved-from", str(old.root)])
    return f"rbank is off here. If this project was moved, `{command}` brings its memory along."


def explain(host: Host, project: Project, choices: Choices) -> list[str]:
    lines = [f"- They stand in {short_path(choices.settings)}, and act only in projects that you set up."]
    if choices.inject:
        lines.append(f"- They give the agent your own lessons, and the team's in {short_path(choices.pool)}.")
    if choices.compact:
        lines.append("- While a session is compacted, a briefing waits in your cache folder.")
    if choices.learn:
        lines += _learning(project, choices)
    if host is CODEX:
        lines.append("- Codex skips new hooks until you trust them: type /hooks there.")
    return lines


def _learning(project: Project, choices: Choices) -> list[str]:
    how = "- They learn after each turn, offline."
    if model := choices.model_command or (choices.model and f"{choices.model} at {choices.base_url}"):
        how += f" When a session ends, it is sent, redacted, to {model}."
    what = "- Lessons, the requests they came from, and each run's commands and errors go to"
    if choices.shared:
        return [how, f"{what} the team's pool."]
    where = f"  {short_path(project.personal_pool)}. `rbank publish` shares its lessons."
    return [how, f"{what} your personal pool,", where]

"""What `setup` tells a person: what it did, and what the hooks will store and where."""

import shlex
from pathlib import Path

from rbank.hosts.hosts import Host
from rbank.pool.store import PERSONAL
from rbank.system.projects import Choices, Project, left_behind


def describe_change(changed: bool, remove: bool, dry_run: bool) -> str:
    if not changed:
        return "Not set up" if remove else "Already set up"
    return ("Would remove" if dry_run else "Removed") if remove else ("Would set up" if dry_run else "Set up")


def moved_notice(host: Host, folder: Path) -> str:
    """For the start of a session in a folder that is not set up. Empty unless it seems to have moved."""
    old = left_behind(folder)
    if old is None:
        return ""
    command = shlex.join(["rbank", "setup", host.name, "--moved-from", str(old.root)])
    return f"rbank is off here. If this project was moved, `{command}` brings its memory along."


def explain(host: Host, project: Project, choices: Choices) -> list[str]:
    lines = [f"- They stand in {choices.settings}, and act only in projects that you set up."]
    if choices.inject:
        lines.append(f"- Each prompt gets relevant lessons from {choices.pool} and from your personal pool.")
    if choices.compact:
        lines.append(
            "- A briefing and working memory wait in your cache folder while a session is compacted."
        )
    if choices.learn:
        model = choices.model_command or (choices.model and f"{choices.model} at {choices.base_url}")
        where = (
            f"the team's pool, {choices.pool}"
            if choices.shared
            else f"your personal pool, {project.personal_pool}"
        )
        lines += [
            f"- When a session ends, it is {f'sent, redacted, to {model}' if model else 'read offline'}.",
            "- Its lessons, the requests they came from and its episode (tools, errors, tokens) "
            f"are stored in {where}.",
            f"- `rbank list -p {PERSONAL}` shows your personal pool, and `rbank publish` shares its lessons.",
            "- Verdicts on whether lessons help need --holdout and outcomes. Offline, outcomes are unknown.",
        ]
    if host.name == "codex":
        lines.append("- Codex skips new hooks until you trust them: type /hooks there.")
    return [*lines, f"`rbank setup {host.name} --check` tries it all."]

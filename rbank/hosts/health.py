"""Whether a project's hooks will run, and when they last did. It only reads files."""

import json
import os
import re
import shutil
import sys
import tomllib
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

from rbank.errors import RbankError
from rbank.hosts import backlog, fired
from rbank.hosts.command_line import hook_command, interpreter_in
from rbank.hosts.hosts import CLAUDE_CODE, CODEX, Host
from rbank.hosts.session import Session, find_session
from rbank.hosts.settings import Installed, installed_hooks, update_settings
from rbank.system.files import read_text
from rbank.system.projects import Project
from rbank.transcripts.records import as_record, at


class Problem(NamedTuple):
    kind: Literal["missing", "out of date", "interpreter", "disabled", "untrusted"]
    # The cause, and what to do.
    message: str


def problems(host: Host, project: Project, settings: Path | None = None) -> list[Problem]:
    """Why some of this host's hooks will not run here. By default, of the settings that `setup` wrote."""
    advice = f"run `rbank setup {host.name}`"
    choices = project.hosts().get(host.name)
    if choices is None:
        return [Problem("missing", f"{host.name} is not set up for this project; {advice}")]
    settings = settings or Path(choices.settings)
    try:
        hooks = installed_hooks(host, settings)
    except RbankError as error:
        return [Problem("missing", str(error))]
    if not hooks:
        return [Problem("missing", f"{settings} lacks rbank's hooks; {advice}")]
    found = []
    pythons = sorted({interpreter_in(hook.handler["command"]) for hook in hooks})
    if gone := [python for python in pythons if not shutil.which(python)]:
        found.append(Problem("interpreter", f"the hooks start {gone[0]}, which is gone; {advice}"))
    elif any(Path(python).parent != Path(sys.executable).parent for python in pythons):
        found.append(Problem("interpreter", f"the hooks start another installation of rbank; {advice}"))
    elif update_settings(host, settings, install=True, dry_run=True):
        found.append(Problem("out of date", f"{settings} has the hooks of an older set-up; {advice}"))
    if host is CLAUDE_CODE:
        return found + _claude_code_problems(project, settings)
    if host is CODEX:
        return found + _codex_problems(settings, hooks)
    return found + _gemini_problems(host, project, settings)


def last_fired(host: Host, project: Project) -> dict[str, datetime | None]:
    """By the host's name for each event that `setup` installs. None if it has never fired in this project."""
    session = session_in(host, project)
    times = fired.times(session) if session else {}
    return {
        event: datetime.fromtimestamp(times[event], UTC) if event in times else None
        for event in host.events.values()
    }


def sessions_waiting(host: Host, project: Project) -> int:
    """How many wait to be learned."""
    session = session_in(host, project)
    jobs = backlog.waiting(session) if session else []
    return len({path.stem.partition("-")[2] for path in jobs})


def session_in(host: Host, project: Project) -> Session | None:
    """What a hook would act on in this project."""
    return find_session(host, {"cwd": str(project.root)}, None)


def _claude_code_problems(project: Project, settings: Path) -> list[Problem]:
    in_project = [project.root / ".claude" / name for name in ("settings.local.json", "settings.json")]
    path, disabled = _setting([*in_project, settings, CLAUDE_CODE.settings_file()], "disableAllHooks")
    return [Problem("disabled", f"{path} sets disableAllHooks; take that out")] if disabled else []


def _codex_problems(settings: Path, hooks: list[Installed]) -> list[Problem]:
    path = CODEX.settings_file().with_name("config.toml")
    try:
        config = tomllib.loads(read_text(path)) if path.exists() else {}
    except (RbankError, tomllib.TOMLDecodeError) as error:
        return [Problem("untrusted", f"{path} cannot be read, so Codex's trust is unknown ({error})")]
    if False in (at(config, "features", "hooks"), at(config, "features", "codex_hooks")):
        return [Problem("disabled", f"{path} switches the feature `hooks` off; take that out")]
    states = as_record(at(config, "hooks", "state"))
    disabled, untrusted = [], []
    for hook in hooks:
        name = ":".join([_snake_case(hook.event), *map(str, hook.place)])
        state = as_record(states.get(f"{settings}:{name}") or states.get(f"{settings.resolve()}:{name}"))
        if state.get("enabled") is False:
            disabled.append(hook.event)
        elif state.get("trusted_hash") != _codex_hash(hook):
            untrusted.append(hook.event)
    found = []
    if disabled:
        found.append(Problem("disabled", f"Codex has {', '.join(disabled)} switched off; type /hooks there"))
    if untrusted:
        which = "the hooks" if len(untrusted) == len(hooks) else ", ".join(untrusted)
        found.append(Problem("untrusted", f"Codex skips {which} until you trust them; type /hooks there"))
    return found


def _codex_hash(hook: Installed) -> str:
    """What Codex keeps of a hook that it trusts (codex-rs/hooks/src/engine/discovery.rs)."""
    identity = {"event_name": _snake_case(hook.event), "hooks": [{"async": False, **hook.handler}]}
    if hook.matcher is not None:
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _gemini_problems(host: Host, project: Project, settings: Path) -> list[Problem]:
    paths = [project.root / ".gemini/settings.json", settings, host.settings_file()]
    path, enabled = _setting(paths, "hooksConfig", "enabled")
    if enabled is False:
        return [Problem("disabled", f"{path} sets hooksConfig.enabled to false; take that out")]
    for path in paths:
        disabled = at(_json_in(path), "hooksConfig", "disabled")
        if isinstance(disabled, list) and hook_command(host) in disabled:
            return [Problem("disabled", f"{path} lists the hooks in hooksConfig.disabled; take them out")]
    # It asks about a folder that it does not know, so only a refusal goes unnoticed.
    trust = _json_in(host.settings_file().with_name("trustedFolders.json"))
    verdicts = (trust.get(str(folder)) for folder in (project.root, *project.root.parents))
    if next(filter(None, verdicts), None) == "DO_NOT_TRUST":
        return [
            Problem("untrusted", "Gemini CLI runs no hook in an untrusted folder; type /permissions there")
        ]
    return []


def _setting(paths: list[Path], *keys: str) -> tuple[Path | None, Any]:
    """The first of these files that has the setting, and its value."""
    for path in paths:
        if (value := at(_json_in(path), *keys)) is not None:
            return path, value
    return None, None


def _json_in(path: Path) -> dict[str, Any]:
    with suppress(RbankError, ValueError):
        return as_record(json.loads(read_text(path))) if os.path.isfile(path) else {}
    return {}

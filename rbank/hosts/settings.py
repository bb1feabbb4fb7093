"""Puts rbank's hooks into a host's settings file and takes them out, leaving all else there as it is."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.hosts.command_line import hook_command, is_ours
from rbank.hosts.hosts import DEADLINES, Host
from rbank.system import jsonio
from rbank.system.files import read_text, replace_file

# For starting Python. With it, the end of a session stays within the 3 s that Codex allows.
GRACE_SECONDS = 2

# A host's settings have a list of groups for each event, and a group has a matcher and a list of handlers.
Group = dict[str, Any]


class Installed(NamedTuple):
    """One of rbank's hooks in a settings file."""

    event: str
    # Its group's place in the event's list, and its own in the group.
    place: tuple[int, int]
    matcher: str | None
    handler: dict[str, Any]


def update_settings(host: Host, path: Path, *, install: bool, dry_run: bool) -> bool:
    """Returns whether the file needed a change."""
    text, old = _read(host, path)
    hooks = dict(old.get("hooks") or {})
    for kind, event in host.events.items():
        groups = hooks.get(event, [])
        groups = _with_ours(host, kind, groups) if install else _without_ours(host, groups)
        if groups:
            hooks[event] = groups
        elif hooks.get(event):
            del hooks[event]
    if hooks == (old.get("hooks") or {}):
        return False
    new = {**old, "hooks": hooks}
    if not hooks:
        del new["hooks"]
    if not dry_run:
        indent = re.search(r"\n([ \t]+)\S", text)
        written = json.dumps(new, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, written.encode("utf-8", "backslashreplace"))
    return True


def installed_hooks(host: Host, path: Path) -> list[Installed]:
    hooks = _read(host, path)[1].get("hooks") or {}
    return [each for event in host.events.values() for each in _ours(host, event, hooks.get(event, []))]


def _read(host: Host, path: Path) -> tuple[str, dict[str, Any]]:
    """The file's text, and its settings."""
    text = read_text(path) if path.exists() else ""
    try:
        settings = jsonio.loads_exactly(text) if text.strip() else {}
    except RbankError as error:
        raise RbankError(
            f"{path}: {error}\nIt was left as it is; mend it, or take out its comments."
        ) from error
    if not _is_well_formed(host, settings):
        raise RbankError(f"{path}: its hooks are not laid out as {host.name} documents; it was left as it is")
    return text, settings


def _is_well_formed(host: Host, settings: object) -> bool:
    hooks = (settings.get("hooks") or {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        return False
    for event in host.events.values():
        groups = hooks.get(event, [])
        if not _is_list_of_objects(groups):
            return False
        if not all(_is_list_of_objects(group.get("hooks", [])) for group in groups):
            return False
    return True


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _ours(host: Host, event: str, groups: list[Group]) -> list[Installed]:
    found = []
    for group_at, group in enumerate(groups):
        for at, handler in enumerate(group.get("hooks", [])):
            if is_ours(host, str(handler.get("command"))):
                found.append(Installed(event, (group_at, at), group.get("matcher"), handler))
    return found


def _with_ours(host: Host, kind: str, groups: list[Group]) -> list[Group]:
    command, matcher = hook_command(host), host.matchers.get(kind)
    timeout = round(DEADLINES[kind] + GRACE_SECONDS) * host.timeout_unit
    wanted: Group = {"matcher": matcher} if matcher else {}
    wanted["hooks"] = [{"type": "command", "command": command, "timeout": timeout}]
    present = _ours(host, host.events[kind], groups)
    if len(present) == 1:
        if present[0].handler["command"] == command and matcher in (None, present[0].matcher):
            return groups
        at = present[0].place[0]
        # Codex trusts a hook by its place, so the others must keep theirs.
        if len(groups[at]["hooks"]) == 1:
            return [*groups[:at], wanted, *groups[at + 1 :]]
    return [*_without_ours(host, groups), wanted]


def _without_ours(host: Host, groups: list[Group]) -> list[Group]:
    kept = []
    for group in groups:
        handlers = group.get("hooks", [])
        others = [handler for handler in handlers if not is_ours(host, str(handler.get("command")))]
        if len(others) == len(handlers):
            kept.append(group)
        elif others:
            kept.append({**group, "hooks": others})
    return kept

"""Puts rbank's hooks into a host's settings file and takes them out, leaving all else there as it is."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from rbank.errors import RbankError
from rbank.hosts.hosts import DEADLINES, Host
from rbank.system import jsonio
from rbank.system.files import read_text, replace_file
from rbank.system.program import rbank_command

# For starting Python. With it, the end of a session stays within the 3 s that Codex allows.
GRACE_SECONDS = 2


def hook_command(host: Host) -> str:
    words = [*rbank_command(), "hook", host.name]
    return shlex.join(words) if os.name == "posix" else subprocess.list2cmdline(words)


def update_settings(host: Host, path: Path, *, install: bool, dry_run: bool) -> bool:
    """Returns whether the file needed a change."""
    text = read_text(path) if path.exists() else ""
    try:
        old = jsonio.loads_exactly(text) if text.strip() else {}
        new = {**old, "hooks": _updated(host, old.get("hooks") or {}, install)}
    except RbankError as error:
        raise RbankError(
            f"{path}: {error}\nIt was left as it is; mend it, or take out its comments."
        ) from error
    except (TypeError, AttributeError) as error:
        raise RbankError(
            f"{path}: its hooks are not laid out as {host.name} documents; it was left as it is"
        ) from error
    if new["hooks"] == (old.get("hooks") or {}):
        return False
    if not new["hooks"]:
        del new["hooks"]
    if not dry_run:
        indent = re.search(r"\n([ \t]+)\S", text)
        written = json.dumps(new, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, written.encode("utf-8", "backslashreplace"))
    return True


def _updated(host: Host, hooks: dict[str, Any], install: bool) -> dict[str, Any]:
    hooks = {**hooks}
    for kind, event in host.events.items():
        timeout = round(DEADLINES[kind] + GRACE_SECONDS) * host.timeout_unit
        ours = {"type": "command", "command": hook_command(host), "timeout": timeout}
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            raise TypeError(event)
        present = [
            handler for group in groups for handler in group.get("hooks", ()) if _is_ours(host, handler)
        ]
        if [handler["command"] for handler in present] == [ours["command"]] * install:
            continue
        kept = (_without_ours(host, group) for group in groups)
        hooks[event] = [group for group in kept if group is not None] + [{"hooks": [ours]}] * install
        if not hooks[event]:
            del hooks[event]
    return hooks


def _is_ours(host: Host, handler: dict[str, Any]) -> bool:
    """From any installation of rbank. A hook that a person wrote with --pool is theirs."""
    return str(handler.get("command")).endswith(f" -m rbank hook {host.name}")


def _without_ours(host: Host, group: dict[str, Any]) -> dict[str, Any] | None:
    handlers = group.get("hooks", [])
    others = [handler for handler in handlers if not _is_ours(host, handler)]
    if len(others) == len(handlers):
        return group
    return {**group, "hooks": others} if others else None

"""Switches a host's hooks on and off for a project, and tries their whole path."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.hosts import backlog
from rbank.hosts.events import check_pools
from rbank.hosts.hosts import COMPACT, END, PROMPT, Host
from rbank.hosts.log import describe
from rbank.hosts.session import find_session
from rbank.hosts.settings import hook_command, update_settings
from rbank.hosts.worker import chosen_model
from rbank.llm.templates import render
from rbank.pool.local import LocalStore
from rbank.system.folders import shipped
from rbank.system.projects import Choices, Project, others_use

TRIAL_SECONDS = 30


class Check(NamedTuple):
    name: str
    # None if all is well.
    fault: str | None


def set_up(host: Host, project: Project, choices: Choices | None, settings: Path, *, dry_run: bool) -> bool:
    """With no choices, switch the hooks off here. Returns whether anything needed a change.

    The host's settings serve every project of this user, so the hooks stay there while another needs them.
    """
    old = project.hosts()
    new = old | {host.name: choices} if choices else {name: old[name] for name in old if name != host.name}
    changed = False
    if choices or not others_use(settings, project):
        changed = update_settings(host, settings, install=bool(choices), dry_run=dry_run)
    if new != old and not dry_run:
        project.save_hosts(new)
    return changed or new != old


def check(host: Host, project: Project, settings: Path) -> tuple[list[Check], int]:
    """Each check, and how many sessions wait to be learned."""
    session = find_session(host, {"cwd": str(project.root)}, None)
    if not session:
        return [Check("set up for this project", f"it is not; run `rbank setup {host.name}`")], 0
    choices = session.choices

    def installed() -> None:
        if update_settings(host, settings, install=True, dry_run=True):
            raise RbankError(f"{settings} lacks this rbank's hooks; run `rbank setup {host.name}`")

    steps: dict[str, Callable[[], object]] = {
        "hooks are in the host's settings": installed,
        "pools can be read and written": lambda: check_pools(session),
        "a sample session is learned, recalled and briefed": lambda: _replay_sample(host),
    }
    if model := chosen_model(choices):
        steps["the model answers"] = lambda: model.ask(render("ping"))
    return [_tried(name, step) for name, step in steps.items()], len(backlog.waiting(session))


def _tried(name: str, step: Callable[[], object]) -> Check:
    try:
        step()
    except (RbankError, OSError, subprocess.SubprocessError) as fault:
        return Check(name, describe(fault))
    return Check(name, None)


def _replay_sample(host: Host) -> None:
    """Run the very command that the host runs, on a pool and a cache that are thrown away."""
    with tempfile.TemporaryDirectory(prefix="rbank-", ignore_cleanup_errors=True) as folder:
        settings = {**os.environ, "RBANK_CACHE_DIR": f"{folder}/cache", "RBANK_DATA_DIR": f"{folder}/data"}
        transcript = shipped("sample_pools") / "runs/session.jsonl"

        def send(kind: str, prompt: str = "") -> str:
            event = {
                "hook_event_name": host.events[kind],
                "transcript_path": str(transcript),
                "prompt": prompt,
            }
            command = f"{hook_command(host)} --pool pool.json"
            return subprocess.run(
                command, shell=True, input=json.dumps(event), cwd=folder, env=settings, check=True,
                capture_output=True, text=True, timeout=TRIAL_SECONDS,
            ).stdout  # fmt: skip

        send(END)
        store, deadline = LocalStore(Path(folder, "pool.json")), time.monotonic() + TRIAL_SECONDS
        while not (lessons := store.read().lessons()):
            if time.monotonic() > deadline:
                raise RbankError("nothing was learned from it")
            time.sleep(0.05)
        if lessons[0].key not in send(PROMPT, lessons[0].sources[0].query):
            raise RbankError("its lesson was not injected")
        send(COMPACT)
        if not send(PROMPT):
            raise RbankError("its briefing was not given back")

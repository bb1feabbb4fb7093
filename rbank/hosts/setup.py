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
from rbank.hosts import health
from rbank.hosts.command_line import hook_command, in_hosts_shell
from rbank.hosts.giving import Giving
from rbank.hosts.hosts import COMPACT, GEMINI, PROMPT, START, TURN_END, Host
from rbank.hosts.learning import chosen_model
from rbank.hosts.log import describe
from rbank.hosts.session import text_in
from rbank.hosts.settings import update_settings
from rbank.llm.templates import render
from rbank.pool.local import LocalStore
from rbank.system.folders import shipped
from rbank.system.program import require_lasting_installation
from rbank.system.projects import Choices, Project, others_use
from rbank.text.memory_tag import Marker, opening_tag

TRIAL_SECONDS = 30


class Check(NamedTuple):
    name: str
    # None if all is well.
    fault: str | None


def set_up(host: Host, project: Project, choices: Choices | None, settings: Path, *, dry_run: bool) -> bool:
    """With no choices, switch the hooks off here. Returns whether anything needed a change.

    The host's settings serve every project of this user, so the hooks stay there while another needs them.
    """
    if choices:
        require_lasting_installation()
    old = project.hosts()
    new = old | {host.name: choices} if choices else {name: old[name] for name in old if name != host.name}
    changed = False
    if choices or not others_use(settings, project):
        changed = update_settings(host, settings, install=bool(choices), dry_run=dry_run)
    # Even with the same choices, since that renews the mark by which a move is followed.
    if (choices or new != old) and not dry_run:
        project.save_hosts(new)
    return changed or new != old


def check(host: Host, project: Project, settings: Path) -> tuple[list[Check], int]:
    """Each check, and how many sessions wait to be learned."""
    session = health.session_in(host, project)
    if not session:
        return [Check("set up for this project", f"it is not; run `rbank setup {host.name}`")], 0

    def will_run() -> None:
        if problems := health.problems(host, project, settings):
            raise RbankError(". ".join(problem.message for problem in problems))

    steps: dict[str, Callable[[], object]] = {
        "the host will run the hooks": will_run,
        "pools can be read and written": lambda: Giving(session).check_pools(),
        "a sample session is learned, recalled and briefed": lambda: _replay_sample(host),
    }
    if model := chosen_model(session.choices):
        steps["the model answers"] = lambda: model.ask(render("ping"))
    return [_tried(name, step) for name, step in steps.items()], health.sessions_waiting(host, project)


def _tried(name: str, step: Callable[[], object]) -> Check:
    try:
        step()
    except (RbankError, OSError, subprocess.SubprocessError) as fault:
        return Check(name, describe(fault))
    return Check(name, None)


def _replay_sample(host: Host) -> None:
    """Run the very command that the host runs, on a pool and a cache that are thrown away."""
    with tempfile.TemporaryDirectory(prefix="rbank-", ignore_cleanup_errors=True) as folder:
        _send(host, folder, TURN_END, session_id="earlier")
        store, deadline = LocalStore(Path(folder, "pool.json")), time.monotonic() + TRIAL_SECONDS
        while not (lessons := store.read().lessons()):
            if time.monotonic() > deadline:
                raise RbankError("nothing was learned from it")
            time.sleep(0.05)
        given = _send(host, folder, PROMPT, prompt=lessons[0].sources[0].query)
        if not any(lesson.key in given for lesson in lessons):
            raise RbankError("its lesson was not injected")
        _send(host, folder, COMPACT, trigger="manual")
        given = _send(host, folder, PROMPT if host is GEMINI else START, source="compact")
        if not given.startswith(opening_tag(Marker({}, {}))):
            raise RbankError("its briefing was not given back")


def _send(host: Host, folder: str, kind: str, **fields: str) -> str:
    """What the model would be given for this event."""
    transcript = shipped("sample_pools") / "runs/session.jsonl"
    event = {"hook_event_name": host.events[kind], "transcript_path": str(transcript), **fields}
    done = subprocess.run(
        in_hosts_shell(host, f"{hook_command(host)} --pool pool.json"),
        input=json.dumps(event).encode(),
        cwd=folder,
        env={**os.environ, "RBANK_CACHE_DIR": f"{folder}/cache", "RBANK_DATA_DIR": f"{folder}/data"},
        check=True,
        capture_output=True,
        timeout=TRIAL_SECONDS,
    )
    return text_in(json.loads(done.stdout or "{}").get("hookSpecificOutput"), "additionalContext")

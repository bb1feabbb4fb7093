"""`rbank hook HOST`. Exit code 2 would block the agent, so this goes past Typer and always ends in 0."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from rbank.errors import RbankError
from rbank.hosts import fired
from rbank.hosts.hosts import DEADLINES, HOSTS, PROMPT, START, Host
from rbank.hosts.log import log_fault
from rbank.hosts.session import Event, find_session, folder_of
from rbank.system.files import STDIN, read_text
from rbank.system.program import is_silenced

T = TypeVar("T")


def run(arguments: list[str]) -> None:
    if is_silenced():
        return
    if sys.stdin and sys.stdin.isatty():
        print("rbank: a hook reads an agent's event from a pipe; see `rbank hook --help`", file=sys.stderr)
        return
    try:
        if output := _answer(*_parse(arguments)):
            print(json.dumps(output), flush=True)
    except BaseException as fault:
        log_fault(fault)


def _answer(host: Host, pool: str | None) -> dict[str, Any]:
    event = _within(DEADLINES[PROMPT], "reading the event", _read_event)
    name = event.get("hook_event_name")
    kind = next((kind for kind, known in host.events.items() if known == name), None)
    if kind is None:
        return {}
    session = find_session(host, event, pool)
    if session is None:
        return _answer_when_off(host, event) if kind == START else {}
    fired.record(session, host.events[kind])
    # Only now: in a project that was not set up, a hook should cost next to nothing.
    from rbank.hosts.backlog import start_worker
    from rbank.hosts.events import HANDLERS

    context, notice = _within(
        DEADLINES[kind],
        f"{host.name} {name}",
        lambda: HANDLERS[kind](session, event),
        # As a rule it was building an index, which the next hook would begin again.
        if_late=lambda: start_worker(session),
    )
    output: dict[str, Any] = {"systemMessage": notice} if notice else {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    return output


def _answer_when_off(host: Host, event: Event) -> dict[str, Any]:
    from rbank.hosts.explain import moved_notice

    notice = moved_notice(host, folder_of(event))
    return {"systemMessage": notice} if notice else {}


def _parse(arguments: list[str]) -> tuple[Host, str | None]:
    words = [
        part for word in arguments for part in (word.split("=", 1) if word.startswith("--pool=") else [word])
    ]
    match words:
        case [name] if name in HOSTS:
            return HOSTS[name], None
        case [name, "--pool" | "-p", pool] | ["--pool" | "-p", pool, name] if name in HOSTS and pool:
            return HOSTS[name], pool
    raise RbankError(
        f"wrong call `rbank hook {' '.join(arguments)}`; use: hook {'|'.join(HOSTS)} [--pool PATH]"
    )


def _read_event() -> Event:
    with suppress(ValueError):
        if isinstance(event := json.loads(read_text(STDIN)), dict):
            return event
    raise RbankError("the hook's standard input is not a JSON object")


def _within(seconds: float, what: str, work: Callable[[], T], if_late: Callable[[], None] | None = None) -> T:
    """A timer thread and not a signal, which could not interrupt a call that is stuck outside Python."""

    def give_up() -> None:
        log_fault(f"{what}: gave up after {seconds:g} s")
        if if_late:
            with suppress(OSError):
                if_late()
        os._exit(0)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        return work()
    finally:
        timer.cancel()

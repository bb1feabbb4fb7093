"""Reads the event that follows a tool call, in each host's shape, to find the calls that failed."""

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from rbank.hosts.hosts import CODEX, GEMINI, TOOL_FAILED
from rbank.hosts.session import Event, Session, text_in

# The record of a command holds its output, which Codex caps at 1 MiB.
ROLLOUT_TAIL_BYTES = 3_000_000


class Call(NamedTuple):
    tool: str
    command: str
    output: str
    # What the host says. None if it does not.
    failed: bool | None

    def may_have_failed(self) -> bool:
        """A quick first test, since `has_failed` loads much that a call which worked should not wait for."""
        if self.failed:
            return True
        if not self.command or (self.failed is False and not re.search(r"[|;\n]", self.command)):
            return False
        from rbank.transcripts.command import Command
        from rbank.transcripts.results import hides_failure, shows_failure

        if self.failed is None and shows_failure(self.output):
            return True
        return hides_failure(Command(self.command), self.output)

    def has_failed(self) -> bool:
        """As a transcript's reader would judge it: a call that the user refused has not."""
        from rbank.transcripts.step import step_from_event

        arguments = {"command": self.command} if self.command else {}
        return step_from_event(self.tool, arguments, self.output, self.failed).failed


def failed_call(session: Session, event: Event) -> Call | None:
    """The event's call, unless it plainly worked."""
    tool, command = text_in(event, "tool_name"), text_in(event.get("tool_input"), "command")
    if session.host is GEMINI:
        output, failed = _gemini_result(event, tool)
    elif session.host is CODEX:
        output, failed = _codex_result(event, session.transcript)
    else:
        output, failed = _claude_code_result(event, session.host.events[TOOL_FAILED])
    call = Call(tool, command, output, failed)
    return call if call.may_have_failed() else None


def _claude_code_result(event: Event, failure_event: str) -> tuple[str, bool | None]:
    if event.get("is_interrupt"):
        return "", False
    if event.get("hook_event_name") == failure_event:
        return text_in(event, "error"), True
    streams = (text_in(event.get("tool_response"), name) for name in ("stdout", "stderr"))
    return "\n".join(filter(None, streams)), False


def _codex_result(event: Event, rollout: str) -> tuple[str, bool | None]:
    code = _exit_code_in(rollout, text_in(event, "tool_use_id"))
    return _with_exit_code(text_in(event, "tool_response"), code)


def _gemini_result(event: Event, tool: str) -> tuple[str, bool | None]:
    from rbank.transcripts.formats.gemini_wrapping import SHELL, TIMED_OUT, unwrap_result

    if tool != SHELL:
        return "", False
    output, code, _ = unwrap_result(text_in(event.get("tool_response"), "llmContent"), tool)
    return (output, True) if output.startswith(TIMED_OUT) else _with_exit_code(output, code)


def _with_exit_code(output: str, code: int | None) -> tuple[str, bool | None]:
    """Worded as the readers word it, since the code may be all that a lesson is tied to."""
    if code:
        return f"Exit code {code}\n{output}", True
    return output, None if code is None else False


def _exit_code_in(rollout: str, call_id: str) -> int | None:
    """Codex's event has none. By then it has written one near the end of its rollout."""
    if not call_id or not os.path.isfile(rollout):
        return None
    with suppress(OSError), open(rollout, "rb") as file:
        file.seek(max(os.path.getsize(rollout) - ROLLOUT_TAIL_BYTES, 0))
        tail = file.read()
        end, wanted = len(tail), json.dumps(call_id).encode()
        while (at := tail.rfind(wanted, 0, end)) >= 0:
            start = tail.rfind(b"\n", 0, at) + 1
            if (code := _exit_code_of(tail[start:end].partition(b"\n")[0])) is not None:
                return code
            end = start
    return None


def _exit_code_of(line: bytes) -> int | None:
    try:
        record: Any = json.loads(line)
    except ValueError:
        return None
    match record:
        case {"payload": {"item": {"exit_code": int(code)}} | {"exit_code": int(code)}}:
            return code
    return None

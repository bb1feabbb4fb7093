"""Events in each host's shape, and hooks that answer them in this process."""

import io
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from rbank.hosts import backlog, main, worker
from rbank.hosts.hosts import HOSTS, TOOL, TOOL_FAILED
from rbank.hosts.log import recent_faults


class Answer(NamedTuple):
    context: str
    notice: str


def send(host, kind, *, background=worker.work, **fields):
    """The work that a hook leaves to the background is done before this returns."""
    event = {"hook_event_name": HOSTS[host].events[kind], "session_id": "s1", "cwd": os.getcwd()}
    return answer(host, {**event, "transcript_path": "s1.jsonl", **fields}, background)


def answer(host, event, background=worker.work):
    stdin, printed, started = io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())), io.StringIO(), []
    with (
        patch.object(sys, "stdin", stdin),
        patch.object(backlog, "start_worker", started.append),
        redirect_stdout(printed),
    ):
        main.run([host])
    for session in started:
        background(session)
    assert recent_faults(1) == []
    output = json.loads(printed.getvalue() or "{}")
    assert output.keys() <= {"systemMessage", "hookSpecificOutput"}
    context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return Answer(context, output.get("systemMessage", ""))


def ran(host, command, output, code=0, **fields):
    """Tell a hook of a command, as this host would."""
    kind, call = TOOL, {"tool_name": "Bash", "tool_input": {"command": command}}
    if host == "gemini":
        ending = f"\nExit Code: {code}" if code else ""
        text = f"<untrusted_context>\nOutput: {output}{ending}\nProcess Group PGID: 7\n</untrusted_context>"
        call |= {"tool_name": "run_shell_command", "tool_response": {"llmContent": text}}
    elif host == "codex":
        call_id = f"exec-{os.urandom(4).hex()}"
        item = {"type": "CommandExecution", "id": call_id, "exit_code": code}
        append("rollout.jsonl", {"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
        call |= {"tool_response": output, "tool_use_id": call_id, "transcript_path": "rollout.jsonl"}
    elif code:
        kind, call = TOOL_FAILED, call | {"error": f"Exit code {code}\n{output}"}
    else:
        call |= {"tool_response": {"stdout": output, "stderr": ""}}
    return send(host, kind, **call | fields)


def append(path, *records):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


class ClaudeSession:
    """A transcript of Claude Code that grows."""

    def __init__(self, path="s1.jsonl", **fields):
        self.path, self._fields, self._lines = path, fields, 0

    def user(self, content):
        return self._add("user", content)

    def agent(self, content):
        return self._add("assistant", content)

    def run(self, command, output, *, failed=False):
        call_id = f"call{self._lines}"
        self.agent([{"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}])
        return self.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}]
        )

    def get_past_an_obstacle(self):
        self.run("pytest", "Exit code 127\nbash: pytest: command not found", failed=True)
        return self.run("uv run pytest", "3 passed in 0.02s")

    def _add(self, role, content):
        self._lines += 1
        line = {
            "type": role,
            "sessionId": self.path,
            "uuid": f"{self.path}-{self._lines}",
            "cwd": os.getcwd(),
        }
        time = f"2026-09-01T10:{self._lines:02}:00Z"
        append(self.path, {**line, "timestamp": time, "message": {"content": content}, **self._fields})
        return self

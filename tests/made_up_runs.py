"""Builds transcripts for tests, as message lists in Anthropic's shape."""

import json
from itertools import count
from pathlib import Path

_ids = count()


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def tool(name, arguments, output="ok", failed=False):
    call_id = f"call{next(_ids)}"
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}],
        },
        {"role": "user", "content": [result]},
    ]


def ok(command, output="ok"):
    return tool("Bash", {"command": command}, output)


def fail(command, output):
    return tool("Bash", {"command": command}, f"Exit code 1\n{output}", failed=True)


def edit(path="src/app.py"):
    return tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})


def messages(*turns):
    return [message for turn in turns for message in turn]


def save(path, *turns):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(messages(*turns)))
    return path


def trial(task_id, number, reward, *turns):
    """A run in tau-bench's shape."""
    info = {"task": {"instruction": "THE-ANSWER-KEY", "actions": [{"name": "THE-ANSWER-KEY"}]}}
    return {"task_id": task_id, "trial": number, "reward": reward, "info": info, "traj": messages(*turns)}


def session(name, *turns, day=1, project="shop"):
    """Save a session of Claude Code that took place on this day of the month."""
    lines = []
    for at, message in enumerate(messages(*turns)):
        record = {
            "type": message["role"],
            "uuid": f"{name}-{at}",
            "parentUuid": f"{name}-{at - 1}" if at else None,
            "sessionId": name,
            "cwd": f"/home/dev/{project}",
            "timestamp": f"2026-09-{day:02}T10:{at // 60:02}:{at % 60:02}Z",
            "message": message,
        }
        lines.append(json.dumps(record) + "\n")
    Path(f"{name}.jsonl").write_text("".join(lines))
    return f"{name}.jsonl"

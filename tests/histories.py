"""Made-up sessions, saved where each host saves them."""

import json
import re
import subprocess
from pathlib import Path

# Each session fails with the first command, and gets on with the second.
MISSING = ("pytest -q", "bash: pytest: command not found", "uv run pytest -q")


def git(*arguments, cwd="."):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=cwd, check=True, capture_output=True)


def make_repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git("init", cwd=folder)
    git("commit", "--allow-empty", "-m", "start", cwd=folder)
    return folder


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def claude_session(name, cwd, *, day=1, prompts=("Fix the cart total",), fails=True, given="", home=None):
    turns = [("user", given)] if given else []
    for number, prompt in enumerate(prompts):
        turns.append(("user", prompt))
        calls = [(MISSING[0], MISSING[1], True)] if fails else []
        for command, output, is_error in [*calls, (MISSING[2], "4 passed", False)]:
            call = f"{number}-{len(turns)}"
            result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}
            turns.append(
                (
                    "assistant",
                    [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}],
                )
            )
            turns.append(("user", [result]))
        turns.append(("assistant", "Done."))
    records = [
        {
            "type": role,
            "sessionId": name,
            "uuid": f"{name}-{at}",
            "cwd": str(cwd),
            "timestamp": f"2026-03-{day:02}T10:00:{at:02}Z",
            "message": {"role": role, "content": content},
        }
        for at, (role, content) in enumerate(turns)
    ]
    folder = (home or Path.home() / ".claude") / "projects" / re.sub("[^A-Za-z0-9]", "-", str(cwd))
    return write_lines(folder / f"{name}.jsonl", [{"type": "summary", "leafUuid": "x"}, *records])


def codex_session(name, cwd, *, remote=None, home=None):
    header = {"id": name, "cwd": str(cwd), "git": {"repository_url": remote}}
    said = [("user", "input_text", "Add a coupon field"), ("assistant", "output_text", "Done.")]
    items = [
        {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        for role, kind, text in said
    ]
    lines = [("session_meta", header), *(("response_item", item) for item in items)]
    records = [{"timestamp": "2026-03-02T10:00:00Z", "type": kind, "payload": each} for kind, each in lines]
    return write_lines(
        (home or Path.home() / ".codex") / f"sessions/2026/03/02/rollout-{name}.jsonl", records
    )


def gemini_session(name, folder, *, home=None):
    records = [
        {"sessionId": name, "projectHash": "0" * 64, "startTime": "2026-03-03T10:00:00Z"},
        {"id": "1", "timestamp": "2026-03-03T10:00:00Z", "type": "user", "content": "Rename the basket"},
        {"id": "2", "timestamp": "2026-03-03T10:00:05Z", "type": "gemini", "content": "Done."},
    ]
    return write_lines(
        (home or Path.home()) / ".gemini/tmp" / folder / f"chats/session-{name}.jsonl", records
    )

"""How many of the rules that people type to coding agents does `rbank extract` find, and how many others?

    python benchmarks/rule_finding.py CORPUS/user-messages/messages.jsonl

Each line is {text, label, repo, first, refusal}, where the label is "rule", "no" or "unclear". Each message
is put through `rbank extract` as a session of Claude Code. `--show` lists what was found and what was missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)
# The first finder was written without these repositories. It has since been tuned on them too.
READ_LATER = (
    "obsessiondb/chkit",
    "melagiri/code-insights",
    "specstoryai/getspecstory",
    "lightfastai/lightfast",
    "roo-oliv/monodreams",
    "desplega-ai/agent-swarm",
    "entireio/git-sync",
    "PackmindHub/context-evaluator",
    "savekirk/session-bridge",
)


def turns_for(message):
    call = [{"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make test"}}]
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "ok"}
    if message.get("refusal"):
        result |= {"content": REFUSAL + message["text"], "is_error": True}
    opening = message["text"] if message.get("first") else "Tidy up the settings page"
    turns = [("user", opening), ("assistant", call), ("user", [result]), ("assistant", "That is done.")]
    if not message.get("first") and not message.get("refusal"):
        turns += [("user", message["text"]), ("assistant", "Understood.")]
    return turns


def write_session(path, message, project):
    with path.open("w", encoding="utf-8") as file:
        for at, (role, content) in enumerate(turns_for(message)):
            record = {
                "type": role,
                "uuid": f"{project}-{at}",
                "parentUuid": f"{project}-{at - 1}" if at else None,
                "sessionId": project,
                "cwd": f"/home/dev/{project}",
                "message": {"role": role, "content": content},
            }
            print(json.dumps(record), file=file)


def rules_found(messages):
    """The lessons for each message. A session's project is named for its message's number."""
    found = [[] for _ in messages]
    with tempfile.TemporaryDirectory() as folder:
        for number, message in enumerate(messages):
            write_session(Path(folder, f"{number}.jsonl"), message, f"m{number}")
        command = [sys.executable, "-m", "rbank", "extract", folder]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    for line in output.splitlines():
        for item in json.loads(line)["items"]:
            found[int(item["tags"]["project"][1:])].append(item)
    return found


def state_of(items):
    if not items:
        return "none"
    return "proposed" if all(item["tags"].get("proposed") for item in items) else "standing"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("messages", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    messages = [json.loads(line) for line in arguments.messages.read_bytes().splitlines()]
    messages = [message for message in messages if message["label"] != "unclear"]

    counts = {}
    for message, items in zip(messages, rules_found(messages), strict=True):
        half = "read later" if message["repo"] in READ_LATER else "read first"
        for part in (half, "all"):
            counts.setdefault((part, message["label"]), Counter())[state_of(items)] += 1
        if arguments.show and (items or message["label"] == "rule"):
            shown = [item["content"] for item in items] or message["text"]
            print(half, message["label"], state_of(items), repr(shown), sep="\t")

    print("| repositories | label | messages | standing | proposed |\n| --- | --- | --- | --- | --- |")
    for (part, label), states in sorted(counts.items()):
        print(f"| {part} | {label} | {states.total():,} | {states['standing']} | {states['proposed']} |")


if __name__ == "__main__":
    main()

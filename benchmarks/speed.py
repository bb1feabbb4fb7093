"""Times every command through every interface, beside bare Python, an empty Typer command and two peers.

    python benchmarks/speed.py [--sizes 100 1000] [--only REGEX] [--peers PYTHON]

PYTHON is an interpreter that has `llm` and `rank_bm25`. It prints Markdown. Linux and macOS only.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MOST_REPEATS, SECONDS_PER_CASE = 9, 6
BARE, TYPER = "python -c pass", "python empty.py"
# A child's peak memory starts from its parent's, so the parent must be small.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
print(time.perf_counter() - start, usage.ru_maxrss / unit, status)
"""


class Case(NamedTuple):
    name: str
    command: str
    # Run before each repeat, and not timed.
    prepare: str = ""
    baseline: str = TYPER


def hook(event, pool="lessons.json"):
    return f"rbank hook claude-code --pool {pool} < {event}.json"


COLD = "rm -rf cache"
NEW_SESSION = "rm -rf cache/sessions"
FRESH = "cp lessons.json pool.json"
FULL = "cp full.json pool.json"
MISSPELT = 'sed \'s/"judged_outcome": "success"/"judged_outcome": "passed"/\' full.json > pool.json'
# The personal pool is the full one, and the team's is empty.
PERSONAL = "rm -rf pool.json data; rbank bank full.json -p :personal"
INDEXED = f'{FRESH}; rbank retrieve "$QUERY"'
WITH_OBSTACLES = "rbank extract short.jsonl > run.jsonl; cp obstacles.json pool.json"
LEARN = "CLAUDE_CONFIG_DIR=history rbank learn -p learned.json"
LEARN_TURN = "rbank learn growing.jsonl -p turns.json"
ADD_TURN = (
    f"[ -f growing.jsonl ] || cp session.jsonl growing.jsonl; {LEARN_TURN}; cat turn.jsonl >> growing.jsonl"
)
CASES = [
    Case("retrieve", 'rbank retrieve "$QUERY" -p lessons.json --json'),
    Case("inject", 'rbank inject "$QUERY" -p lessons.json'),
    Case("inject, pool full of episodes", 'rbank inject "$QUERY" -p full.json'),
    Case("inject, 12,000-character prompt", "rbank inject -p lessons.json < long.txt"),
    Case("inject, Chinese", "rbank inject -p lessons.json < chinese.txt"),
    Case("inject, cold cache", 'rbank inject "$QUERY" -p lessons.json', COLD),
    Case("inject, with standing lessons", 'rbank inject "$QUERY" -p triggers.json'),
    Case("inject --error", "rbank inject --error \"No module named 'lib50x'\" -p triggers.json"),
    Case("inject --all", "rbank inject --all -p lessons.json"),
    Case("bank one task", "rbank bank task.jsonl", FRESH),
    Case("bank one task, pool full of episodes", "rbank bank task.jsonl", FULL),
    Case("bank, then inject", 'rbank bank task.jsonl; rbank inject "$QUERY"', INDEXED),
    Case("bank a run with obstacles", "rbank bank run.jsonl", WITH_OBSTACLES),
    Case("bank a whole pool", "rbank bank full.json", "rm -f pool.json"),
    Case("bank a whole pool again", "rbank bank full.json", FULL),
    Case("extract a reply", "rbank extract reply.txt -q task"),
    Case("extract a session", "rbank extract session.jsonl"),
    Case("distill a session", "rbank distill session.jsonl"),
    Case("learn a history", LEARN, "rm -f learned.json"),
    Case("learn, with nothing new", LEARN),
    Case("learn one more turn", LEARN_TURN, ADD_TURN),
    Case("learn a session, full pool", "rbank learn short.jsonl", f"{FULL}; {COLD}"),
    Case("reflect", "rbank reflect -p episodes.json --json"),
    Case("reflect, with obstacles", "rbank reflect -p obstacles.json --json"),
    Case("reflect --html, full pool", "rbank reflect -p full.json --html report.html"),
    Case("context add", "rbank context add key_facts 'The port is 8080.'", FRESH),
    Case("context show", "rbank context show -p lessons.json"),
    Case("validate", "rbank validate full.json"),
    Case("validate --fix", "rbank validate --fix pool.json", MISSPELT),
    Case("list", "rbank list -p lessons.json"),
    Case("list --json, full pool", "rbank list -p full.json --json"),
    Case("status, full pool", "rbank status -p full.json"),
    Case("review, full pool", "rbank review -p full.json"),
    Case("show", "rbank show task-1#0 -p full.json"),
    Case("add", "rbank add 'Use pnpm here.'", FRESH),
    Case("edit", "rbank edit task-1#0 'Use pnpm here.'", FRESH),
    Case("feedback", "rbank feedback task-1#0 helpful", FRESH),
    Case("forget", "rbank forget task-1#0", FRESH),
    Case("forget old episodes", "rbank forget --episodes-before 2026-02-01", FULL),
    Case("prune, full pool", "rbank prune --yes", FULL),
    Case("consolidate", "rbank consolidate", FRESH),
    Case("consolidate --undo, full pool", "rbank consolidate --undo", f"{FULL}; rbank consolidate"),
    Case("merge", "rbank merge other.json", FRESH),
    Case("merge two full pools", "rbank merge full.json", FULL),
    Case("merge-driver", "rbank merge-driver lessons.json pool.json other.json", FULL),
    Case("merge-driver, three full pools", "rbank merge-driver full.json pool.json full.json", FULL),
    Case("publish", "rbank publish --yes", f"{FRESH}; rm -rf data; rbank bank task.jsonl -p :personal"),
    Case("publish a full pool", "rbank publish --yes --episodes", PERSONAL),
    Case("setup", "rbank setup codex", "rm -rf home/.codex"),
    Case("hook: prompt", hook("prompt"), f'rbank retrieve "$QUERY" -p lessons.json; {NEW_SESSION}', BARE),
    Case(
        "hook: prompt after a write",
        hook("prompt", "pool.json"),
        f"{INDEXED}; rbank bank task.jsonl; {NEW_SESSION}",
        BARE,
    ),
    Case("hook: 12,000-character prompt", hook("long"), NEW_SESSION, BARE),
    Case("hook: call that worked", hook("worked", "triggers.json"), baseline=BARE),
    Case("hook: call that worked, with a pipe", hook("piped", "triggers.json"), baseline=BARE),
    Case("hook: known error", hook("failed", "triggers.json"), NEW_SESSION, BARE),
    Case("hook: end of a turn", hook("turn", "pool.json"), INDEXED, BARE),
    Case("hook: session start", hook("start"), baseline=BARE),
    Case("hook: session start, with standing lessons", hook("start", "triggers.json"), baseline=BARE),
    Case("hook: before compaction", hook("compact"), baseline=BARE),
    Case("hook: prompt, cold cache", hook("prompt"), COLD, BARE),
    Case("hook: session end", hook("end", "pool.json"), INDEXED, BARE),
]
PEERS = [
    Case("peer: json and rank_bm25", f'"$PEERS" {shlex.quote(str(HERE / "peers.py"))} bm25 "$QUERY"'),
    Case("peer: llm similar", '"$PEERS" -m llm similar lessons task-1#0 -n 1 -d llm.db'),
]


def run(command):
    """Seconds and peak MiB."""
    script = f"set -e; {{ {command}; }} > /dev/null 2> errors.txt"
    seconds, peak, status = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, script]).split()
    if int(status):
        sys.exit(f"`{command}` failed: {Path('errors.txt').read_text()}")
    return float(seconds), float(peak)


def wait_for_workers():
    """A hook's detached worker would take a core from what is timed next."""
    marker = os.getcwd()
    while (
        subprocess.run(["pgrep", "-f", f"rbank.hosts.worker.*{marker}"], stdout=subprocess.DEVNULL).returncode
        == 0
    ):
        time.sleep(0.05)


def measure(case):
    """The median of some repeats, each paired with a run of its baseline. The first only warms the caches."""
    repeats, end = [], time.monotonic() + SECONDS_PER_CASE
    while len(repeats) < 2 or (len(repeats) <= MOST_REPEATS and time.monotonic() < end):
        run(case.prepare or ":")
        baseline = median(run(case.baseline)[0] for _ in range(3 if case.baseline == BARE else 1))
        repeats.append((*run(case.command), baseline))
        wait_for_workers()
    seconds, peak, baseline = map(median, zip(*repeats[1:], strict=True))
    return (
        f"{duration(seconds)}, {seconds / baseline:.{1 if seconds < 20 * baseline else 0}f}x, {peak:.0f} MiB"
    )


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def write_events(query):
    def call(command, **result):
        return {"tool_name": "Bash", "tool_input": {"command": command}, **result}

    passed = {"stdout": "tests/test_errors.py ...\n3 passed in 0.02s", "stderr": ""}
    error = "Exit code 1\nModuleNotFoundError: No module named 'lib50x'"
    events = {
        "prompt": ("UserPromptSubmit", {"prompt": query}),
        "long": ("UserPromptSubmit", {"prompt": Path("long.txt").read_text()}),
        "worked": ("PostToolUse", call("pytest", tool_response=passed)),
        "piped": ("PostToolUse", call("pytest 2>&1 | tail -5", tool_response=passed)),
        "failed": ("PostToolUseFailure", call("python app.py", error=error)),
        "start": ("SessionStart", {}),
        "compact": ("PreCompact", {}),
        "turn": ("Stop", {}),
        "end": ("SessionEnd", {}),
    }
    for name, (event, fields) in events.items():
        common = {"hook_event_name": event, "session_id": name, "transcript_path": "session.jsonl"}
        Path(f"{name}.json").write_text(json.dumps(common | fields))


def write_turn():
    """Its lines have no ids, so that it can be added to a session again and again."""
    said = [
        ("user", "Now run the tests."),
        ("assistant", [{"type": "tool_use", "id": "again", "name": "Bash", "input": {"command": "pytest"}}]),
        ("user", [{"type": "tool_result", "tool_use_id": "again", "content": "12 passed"}]),
        ("assistant", "They pass."),
    ]
    lines = [json.dumps({"type": role, "message": {"content": content}}) for role, content in said]
    Path("turn.jsonl").write_text("\n".join(lines) + "\n")


def lay_out(folder, size, peers):
    os.chdir(folder)
    subprocess.run([sys.executable, HERE / "inputs.py", ".", str(size)], check=True)
    Path("empty.py").write_text(
        "import typer\napp = typer.Typer()\n@app.command()\ndef main(): pass\napp()\n"
    )
    query = Path("queries.txt").read_text().partition("\n")[0]
    places = {name: str(Path(folder, name)) for name in ("home", "cache", "data")}
    os.environ.clear()
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}:{os.defpath}",
        HOME=places["home"],
        RBANK_CACHE_DIR=places["cache"],
        RBANK_DATA_DIR=places["data"],
        QUERY=query,
        PEERS=peers or "",
    )
    write_events(query)
    write_turn()
    if peers:
        subprocess.run([peers, HERE / "peers.py", "fill-llm"], check=True)


def measure_size(size, options):
    baselines = [Case("bare Python", BARE), Case("empty Typer command", TYPER)]
    cases = [case for case in CASES + (PEERS if options.peers else []) if re.search(options.only, case.name)]
    with tempfile.TemporaryDirectory(prefix="rbank-") as folder:
        lay_out(folder, size, options.peers)
        for case in baselines + cases:
            yield case.name, measure(case)
        for interface in ("Python", "MCP"):
            if re.search(options.only, interface):
                shutil.copy("lessons.json", "pool.json")
                shutil.rmtree("cache", ignore_errors=True)
                _, peak = run(f"python {shlex.quote(str(HERE / 'resident.py'))} {interface} > times.json")
                for name, seconds in json.loads(Path("times.json").read_text()).items():
                    yield f"{interface}: {name}", f"{duration(seconds)}, {peak:.0f} MiB"
        os.chdir(HERE)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000, 10_000, 100_000])
    parser.add_argument("--only", default="")
    parser.add_argument("--peers", type=os.path.abspath)
    options, rows = parser.parse_args(), {}
    for size in options.sizes:
        for name, cell in measure_size(size, options):
            print(f"{size:,}: {name}: {cell}", file=sys.stderr)
            rows.setdefault(name, []).append(cell)
    print("| | " + " | ".join(f"{size:,}" for size in options.sizes) + " |")
    print("| --- " * (len(options.sizes) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()

"""Builders that many tests share."""

import json
import subprocess
import sys
from pathlib import Path

from hypothesis import HealthCheck, settings

from rbank.bank.add import bank_into
from rbank.pool.document import Pool
from rbank.pool.ledger import Ledger
from rbank.pool.store import open_store

ROOT = Path(__file__).parent.parent
RBANK = [sys.executable, "-m", "rbank"]
# Seeded, so that a failure repeats. The examples of one test share its temporary folder.
quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)


def line(task, *contents, query=None, outcome="success", episodes=()):
    """One line of `extract`."""
    items = [{"title": "Advice", "description": "", "content": content} for content in contents]
    record = {"task_id": task, "query": query or f"do {task}", "outcome": outcome, "items": items}
    return json.dumps({**record, "episodes": list(episodes)}) + "\n"


def tagged(task, content, **tags):
    """One line of `extract`, whose lesson has these tags."""
    items = [{"content": content, "tags": tags}]
    return json.dumps({"task_id": task, "query": f"do {task}", "outcome": "success", "items": items}) + "\n"


def item(task, content, **tags):
    """An item of a pool, as if written by hand."""
    return {"memory_id": f"{task}#0", "type": "memory_item", "text": "", "tags": {"content": content, **tags}}


def reply(*pairs):
    return "".join(
        f"# Memory Item {number}\n## Title {title}\n## Description Use it.\n## Content {content}\n\n"
        for number, (title, content) in enumerate(pairs, 1)
    )


def rewritten(*lessons, drop=()):
    """A reply to `consolidate`. Each lesson is its text and its sources' numbers."""
    records = [{"topic": "Paging", "text": text, "sources": sources} for text, sources in lessons]
    return json.dumps({"lessons": records, "drop": [{"source": at, "why": why} for at, why in drop]})


def load(path="pool.json"):
    return json.loads(Path(path).read_bytes())


def save(pool, path="pool.json"):
    Path(path).write_text(json.dumps(pool, indent=2))


def contents(path="pool.json"):
    """Each lesson's content by memory id."""
    return {item["memory_id"]: item["tags"].get("content", item["text"]) for item in load(path)["items"]}


def states(path="pool.json"):
    """Each lesson's state by content, in or outside `items`."""
    ledger = Ledger(open_store(path).read())
    return {lesson.content: ledger.state(key) for key, lesson in ledger.lessons.items()}


def start(*arguments, stdin, **options):
    """A real process, already fed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([*RBANK, *arguments], text=True, **pipes, **options)
    process.stdin.write(stdin)
    process.stdin.close()
    process.stdin = None
    return process


def are_one_run(*episodes):
    """Whether a pool keeps these readings as one episode."""
    pool = Pool(b"", "pool.json")
    bank_into(pool, [], episodes, "2027-01-02T09:30:00+00:00")
    return len(pool.episodes) == 1

"""Seeded inputs for the speed benchmark: python benchmarks/inputs.py FOLDER SIZE

Words follow Zipf's law over some 9,000 English words, mixed with made-up identifiers, numbers and paths.
"""

import json
import random
import sys
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from rbank.pool.document import Pool
from rbank.pool.items import Source, new_item, with_tags
from rbank.pool.lessons import Lesson
from rbank.retrieve.tokens import shipped_file

TOOLS = ["Read", "Edit", "Bash", "Grep", "Write", "Glob", "WebFetch", "TodoWrite"]
START = datetime(2026, 1, 1, tzinfo=UTC)
LESSONS_PER_TASK = 3
# A session of the largest size is 50 MB.
SESSION_BYTES_PER_LESSON = 500
# A history of the largest size has 1,000 sessions.
LESSONS_PER_SESSION, HISTORY_SESSION_BYTES = 100, 100_000


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        tokenizer = shipped_file("tokenizer.json")
        pieces = (
            piece[1:] for piece in json.loads(tokenizer.read_bytes())["model"]["vocab"] if piece[0] == "▁"
        )
        self.words = [word for word in pieces if word.isascii() and word.isalpha() and word.islower()]
        self.weights = list(accumulate(1 / (rank + 20) for rank in range(len(self.words))))

    def text(self, characters):
        words = self.random.choices(self.words, cum_weights=self.weights, k=characters // 4)
        for at in range(11, len(words), 12):
            words[at] += "."
        for at in range(20, len(words), 40):
            one, other = self.random.choices(self.words, k=2)
            words[at] = self.random.choice(
                [f"{one}_{other}()", f"src/{one}/{other}.py", f"--{one}", str(at * len(one))]
            )
        return " ".join(words)[:characters].rpartition(" ")[0] + "."

    def chinese(self, characters):
        return "".join(chr(0x4E00 + int(self.random.paretovariate(0.4)) % 3000) for _ in range(characters))

    def lesson(self):
        return Lesson(self.text(50), self.text(100), self.text(450))

    def items(self, count):
        """One lesson in twenty repeats an earlier one, and one task in twenty is in Chinese."""
        lessons = []
        for number in range(count):
            task, index = divmod(number, LESSONS_PER_TASK)
            if not index:
                query = self.chinese(30) if task % 20 == 7 else self.text(100)
                source = Source(f"task-{task}", query, self.random.choice(["success", "failure"]))
            lessons.append(
                self.random.choice(lessons[:-LESSONS_PER_TASK]) if number % 20 == 19 else self.lesson()
            )
            yield new_item(lessons[-1], f"{source.task_id}#{index}", source, START.isoformat())

    def episode(self, number, tasks):
        chance = self.random
        lesson = [f"task-{chance.randrange(min(tasks, 50))}#0"]
        used, withheld = (lesson, []) if chance.random() < 0.8 else ([], lesson)
        return {
            "id": f"run-{number}",
            "task_id": f"task-{chance.randrange(tasks)}",
            "task_type": f"type-{chance.randrange(12)}",
            "agent": chance.choice(["red", "blue"]),
            "outcome": "success" if chance.random() < 0.7 else "failure",
            "occurred_at": (START + timedelta(seconds=chance.randrange(60 * 86400))).isoformat(),
            "duration_seconds": round(chance.lognormvariate(4, 1), 1),
            "tokens_used": int(chance.lognormvariate(10, 1)),
            "context_chars": chance.randrange(50, 3000),
            "actions": chance.choices(TOOLS, k=chance.randrange(2, 20)),
            "errors": [
                {"tool": "Bash", "message": f"{chance.choice(self.words[:200])} not found on line {number}"}
            ]
            * (number % 3 == 0),
            "lessons_used": used,
            "lessons_withheld": withheld,
            "holdout": 0.2,
        }

    def session(self, size, name="speed", project="/project"):
        """A Claude Code session: requests, calls, long results, and now and then an error and its fix."""
        lines, written = [], 0

        def add(role, content):
            nonlocal written
            at = len(lines)
            message = {
                "id": f"m{at}",
                "role": role,
                "content": content,
                "usage": {"input_tokens": 900, "output_tokens": 80},
            }
            link = {
                "uuid": f"{name}-{at}",
                "parentUuid": f"{name}-{at - 1}" if at else None,
                "sessionId": name,
                "cwd": project,
            }
            when = (START + timedelta(seconds=at)).isoformat()
            lines.append(json.dumps({"type": role, **link, "timestamp": when, "message": message}) + "\n")
            written += len(lines[-1])

        def call(tool, arguments, result, failed=False):
            call_id = f"call{len(lines)}"
            add(
                "assistant",
                [
                    {"type": "text", "text": self.text(150)},
                    {"type": "tool_use", "id": call_id, "name": tool, "input": arguments},
                ],
            )
            add(
                "user",
                [{"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": failed}],
            )

        while written < size:
            add("user", f"Please {self.text(200)} Never {self.text(40)}")
            for _ in range(6):
                path = f"{project}/src/{self.random.choice(self.words[:400])}.py"
                call("Read", {"file_path": path}, "\n".join(self.text(70) for _ in range(80)))
                call(
                    "Edit",
                    {"file_path": path, "old_string": self.text(200), "new_string": self.text(300)},
                    "Updated.",
                )
            module = self.random.choice(self.words)
            call(
                "Bash", {"command": "pytest"}, f"ModuleNotFoundError: No module named '{module}'", failed=True
            )
            call("Bash", {"command": f"pip install {module}"}, "Successfully installed")
            call("Bash", {"command": "pytest"}, "12 passed")
        return "".join(lines)


def with_obstacles(episodes):
    """All in one project, where every third run meets one of a hundred missing modules, and installs it."""
    for number, episode in enumerate(episodes):
        episode = episode | {"task_type": "project"}
        if number % 3 == 0:
            module = f"lib{number % 100}x"
            install = f"pip install {module}"
            remedy = {"how": "before", "keys": [install], "advice": f"Run `{install}` first", "proven": True}
            meeting = {
                "obstacle": f"missing {module}",
                "error": f"ModuleNotFoundError: No module named '{module}'",
                "call": "pytest",
                "tried": "pytest",
                "steps": 2,
                "remedies": [remedy],
                "mended": True,
            }
            episode["obstacles"] = [meeting]
            episode["commands"] = [install, "ruff check ."]
        yield episode


def write_history(writer, folder, sessions):
    """Claude Code's folder, with the sessions of the project in `folder`."""
    history = folder / "history" / "projects" / "speed"
    history.mkdir(parents=True, exist_ok=True)
    for number in range(sessions):
        text = writer.session(HISTORY_SESSION_BYTES, f"session-{number}", str(folder.resolve()))
        (history / f"session-{number}.jsonl").write_text(text, "utf-8")


def write_pool(path, items, episodes=()):
    pool = Pool()
    pool.items.extend(items)
    pool.episodes.extend(episodes)
    path.write_bytes(pool.to_bytes())


def with_triggers(items):
    """Every other lesson is tied to an error of its own, and twenty of those are standing."""
    for number, item in enumerate(items):
        if number % 2 == 0:
            error = {"error": f"ModuleNotFoundError: No module named 'lib{number}x'", "call": "python"}
            content = item["tags"]["content"][:160]
            item = with_tags(item, title=None, content=content, on_error=[error], always=number < 40)
        yield item


def main(folder, size):
    writer = Writer(size)
    items = list(writer.items(size))
    episodes = [writer.episode(number, size // LESSONS_PER_TASK) for number in range(size)]
    write_pool(folder / "lessons.json", items)
    write_pool(folder / "triggers.json", with_triggers(items))
    write_pool(folder / "full.json", items, episodes)
    write_pool(folder / "episodes.json", items[:150], episodes)
    write_pool(folder / "obstacles.json", items[:150], with_obstacles(episodes))
    write_pool(folder / "other.json", [*items[: size // 2], *writer.items(30)])
    asked = [item["tags"]["query"] for item in writer.random.choices(items, k=400)]
    # A known task with some of its words changed.
    queries = [" ".join(query.split()[2:]) + " " + writer.text(20) for query in asked if query.isascii()][
        :100
    ]
    texts = {
        "queries.txt": "\n".join(queries),
        "long.txt": f"{writer.text(6000)}\n{queries[0]}\n{writer.text(6000)}",
        "chinese.txt": items[7 * LESSONS_PER_TASK]["tags"]["query"][3:] + writer.chinese(5),
        "reply.txt": "".join(
            "# Memory Item\n## Title {}\n## Description {}\n## Content {}\n".format(*writer.lesson())
            for _ in range(3)
        ),
        "task.jsonl": json.dumps(
            {
                "task_id": "new",
                "query": writer.text(100),
                "outcome": "success",
                "items": [writer.lesson().to_json() for _ in range(3)],
                "episodes": [writer.episode(size, 10) | {"lessons_used": [], "lessons_withheld": []}],
            }
        ),
        "session.jsonl": writer.session(size * SESSION_BYTES_PER_LESSON),
        "short.jsonl": writer.session(HISTORY_SESSION_BYTES, "short"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    write_history(writer, folder, size // LESSONS_PER_SESSION)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

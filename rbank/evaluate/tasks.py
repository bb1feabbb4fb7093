"""The tasks of an evaluation: JSON lines, each with an id and a prompt."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.system import files, jsonio
from rbank.text.plain import printable
from rbank.text.redact import redact

Tasks = str | Path | Iterable[Mapping[str, Any]]

SHAPE = '{"id": "fix-login", "prompt": "Fix the login test."}'


class Task(NamedTuple):
    id: str
    prompt: str

    @property
    def stored_id(self) -> str:
        """As a pool would hold it."""
        return redact(self.id)


def read_tasks(given: Tasks) -> list[Task]:
    """One bad line refuses them all, before any run is paid for."""
    if isinstance(given, str | Path):
        name, records = files.display_name(str(given)), _lines(str(given))
    else:
        name, records = "the list", ((f"task {number}", each) for number, each in enumerate(given, 1))
    tasks: dict[str, Task] = {}
    for place, record in records:
        task = _task(record, place)
        if task.stored_id in tasks:
            raise RbankError(f"{place}: another task has the id {task.stored_id!r}; each needs its own")
        tasks[task.stored_id] = task
    if not tasks:
        raise RbankError(f"{name} has no tasks; give a line for each, like {SHAPE}")
    return list(tasks.values())


def _lines(name: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(files.read_text(name).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{files.display_name(name)}: line {number}"
        try:
            yield place, jsonio.loads(line)
        except (RbankError, ValueError) as error:
            raise RbankError(f"{place} is not JSON; a task is one line, like {SHAPE}") from error


def _task(record: object, place: str) -> Task:
    fields = record if isinstance(record, Mapping) else {}
    name, prompt = fields.get("id"), fields.get("prompt")
    if type(name) not in (str, int) or not str(name).strip():
        raise RbankError(f"{place} has no id; a task is like {SHAPE}")
    if printable(str(name)) != str(name):
        raise RbankError(f"{place}: the id has a character that cannot be printed")
    if not isinstance(prompt, str) or not prompt.strip():
        raise RbankError(f"{place} has no prompt; a task is like {SHAPE}")
    return Task(str(name), prompt)

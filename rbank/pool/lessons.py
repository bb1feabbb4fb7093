"""Lessons on their way into a pool, grouped by the task they came from."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from rbank.pool.episodes import Episode
from rbank.text.plain import clip, digest, folded, one_line, printable

NOTHING: Mapping[Any, Any] = MappingProxyType({})
# Characters. Each lesson stores its task, so a pasted log must not come along whole.
LONGEST_TASK = 8000
CUT = "\n[…]\n"


class Lesson(NamedTuple):
    title: str
    description: str
    content: str
    # Stored in the item's tags, over rbank's own.
    tags: Mapping[str, Any] = NOTHING
    # Item fields that another pool gave it: its type, text and time.
    fields: Mapping[str, Any] = NOTHING

    def without(self, tag: str) -> "Lesson":
        return self._replace(tags={name: value for name, value in self.tags.items() if name != tag})

    def to_json(self) -> dict[str, Any]:
        record = {"title": self.title, "description": self.description, "content": self.content}
        return {**record, "tags": dict(self.tags)} if self.tags else record


class Experience(NamedTuple):
    """One task and what a run of it taught: a line of `extract`, the unit that `bank` takes."""

    task_id: str
    query: str
    outcome: str
    lessons: Sequence[Lesson]
    episodes: Sequence[Episode] = ()
    # Another bank chose the id, so it may name a different task here.
    imported: bool = False
    # How that bank worded each trial of the task, folded and in order.
    wordings: Collection[str] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "task_id": self.task_id,
            "query": self.query,
            "outcome": self.outcome,
            "items": [lesson.to_json() for lesson in self.lessons],
            "episodes": list(self.episodes),
        }


def capped_task(text: str) -> str:
    """A task as it is stored. Redact it first, and take its id from the whole.

    Both ends are kept, since the question may stand before a paste or after it.
    """
    if len(text) <= LONGEST_TASK:
        return text
    half = (LONGEST_TASK - len(CUT)) // 2
    return text[:half] + CUT + text[-half:]


# Each of a task's lessons has its text.
@lru_cache(16)
def folded_task(text: str) -> str:
    """The form in which two wordings of a task are compared."""
    return folded(capped_task(text))


def task_id_for(text: str, hide: Callable[[str], str] = str) -> str:
    """A readable id, the same for the same text. Redact that first: the words that `hide` leaves show."""
    text = folded(printable(text))
    slug = "-".join(re.findall(r"[^\W_]+", hide(text[:200]))[:4])[:24].strip("-")
    return f"{slug or 'task'}-{digest(text, length=8)}"


def task_id_for_lessons(query: str, lessons: Sequence[Lesson]) -> str:
    """With no query the id shows none of the lessons' words, since it outlives `forget`."""
    if query:
        return task_id_for(query)
    return f"lesson-{digest(*(folded(f'{each.title} {each.content}') for each in lessons), length=8)}"


def in_namespace(task_id: str, namespace: str | None) -> str:
    if not namespace or task_id.startswith(f"{namespace}/"):
        return task_id
    return f"{namespace}/{task_id}"


def title_for(content: str) -> str:
    """A title for a lesson that came without one: its opening."""
    opening = one_line(content.lstrip()[:200].partition("\n")[0])
    return clip(re.split(r"(?<=\w\w)[.!?] |[。！？]", opening)[0], 80)

"""Banks task lessons. Only the tasks that are added to are read closely, so a large pool costs little."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from rbank.bank.change import Banking
from rbank.pool.curation import FORGOTTEN, is_retired, items_outside, marks_of
from rbank.pool.document import Pool
from rbank.pool.items import (
    KEY,
    FreshIds,
    Item,
    Source,
    content_digest,
    former_wordings,
    new_item,
    read_item,
    task_id_of,
)
from rbank.pool.ledger import fresh_ids
from rbank.pool.lessons import Experience, Lesson, capped_task
from rbank.similar.neighbours import Repeats
from rbank.similar.wording import wording_of
from rbank.text.plain import digest, folded


def distinct_task_id(task_id: str, queries: Collection[str], held: set[str], ids: FreshIds) -> str:
    """Another pool's id, made distinct if only other queries hold it here, the same way every time."""
    distinct = f"{task_id}-{digest(next(iter(queries)), length=6)}"
    is_free = not held or not held.isdisjoint(queries)
    return task_id if is_free and distinct not in ids.next else distinct


class _Task:
    """What the pool knows of one task."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.keys: set[str] = set()
        self.queries: set[str] = set()
        self.wordings: Repeats[bool] = Repeats()
        for item in items:
            lesson = read_item(item)
            self.keys.update((lesson.key, *former_wordings(item)))
            self.queries.add(folded(capped_task(lesson.sources[0].query)))
            self.wordings.add(wording_of(lesson.title, lesson.content), True)


class TaskIndex:
    """A pool's lessons by task. Only the tasks that are being added to are read closely."""

    def __init__(self, pool: Pool, result: Banking, now: str) -> None:
        self.pool, self.result, self.now = pool, result, now
        outline = pool.outline("items")
        self.ids = fresh_ids(outline, pool.curation)
        self.tasks: dict[str, _Task] = {}
        forgotten = (each for each in marks_of(pool.curation).items() if each[1].get("state") == FORGOTTEN)
        self.bans = {name for key, mark in forgotten for name in (key, mark.get("wording"))}
        self.new: list[Item] = []
        self.places, self.originals = defaultdict(list), defaultdict(list)
        for at, item in enumerate(outline):
            self.places[task_id_of(item)].append(at)
        for item in items_outside(pool.curation):
            self.originals[task_id_of(item)].append(item)

    def add_all(self, experiences: Iterable[Experience]) -> None:
        for experience in experiences:
            source = Source(self.task_id_for(experience), experience.query, experience.outcome)
            for lesson in experience.lessons:
                self.add(lesson if source.task_id == experience.task_id else lesson.without(KEY), source)
        self.pool.extend("items", self.new)

    def task(self, task_id: str) -> _Task:
        if task_id not in self.tasks:
            self.tasks[task_id] = _Task(
                self.pool.pick("items", self.places[task_id]) + self.originals[task_id]
            )
        return self.tasks[task_id]

    def task_id_for(self, experience: Experience) -> str:
        if not experience.imported:
            return experience.task_id
        queries = experience.wordings or [folded(experience.query)]
        return distinct_task_id(experience.task_id, queries, self.task(experience.task_id).queries, self.ids)

    def add(self, lesson: Lesson, source: Source) -> None:
        task = self.task(source.task_id)
        item = new_item(lesson, "", source, self.now)
        key, wording = item["tags"][KEY], wording_of(lesson.title, lesson.content)
        repeats = task.wordings.find(wording)
        if not repeats:
            # Even if it is refused below: its near-duplicates must not take its place.
            task.wordings.add(wording, True)
        banned = bool(self.bans) and not self.bans.isdisjoint(
            (key, content_digest(source.task_id, lesson.content))
        )
        if repeats or banned or key in task.keys or is_retired(self.pool.curation, key):
            self.result.duplicates += 1
            self.result.forgotten += banned
            return
        item["memory_id"] = self.ids.take(source.task_id)
        task.keys.add(key)
        task.queries.add(folded(source.query))
        self.new.append(item)
        self.result.added.append(read_item(item))

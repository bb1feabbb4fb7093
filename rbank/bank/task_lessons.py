"""Banks task lessons. Only the tasks that are added to are read closely, so a large pool costs little."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from rbank.bank.change import Banking
from rbank.bank.known import Bans, Known
from rbank.pool.curation import is_retired, items_outside, marks_of
from rbank.pool.document import Pool
from rbank.pool.edits import is_edited
from rbank.pool.items import (
    KEY,
    FreshIds,
    Item,
    Source,
    as_text,
    lesson_key,
    new_item,
    read_item,
    tags_of,
    task_id_of,
)
from rbank.pool.ledger import fresh_ids
from rbank.pool.lessons import Experience, Lesson, capped_task
from rbank.text.plain import digest, folded


def distinct_task_id(task_id: str, queries: Collection[str], held: set[str], ids: FreshIds) -> str:
    """Another pool's id, made distinct if only other queries hold it here, the same way every time."""
    distinct = f"{task_id}-{digest(next(iter(queries)), length=6)}"
    is_free = not held or not held.isdisjoint(queries)
    return task_id if is_free and distinct not in ids.next else distinct


class _Task:
    """What the pool holds of one task."""

    def __init__(self) -> None:
        self.items: dict[str, Item] = {}
        self.queries: set[str] = set()
        self.known = Known()

    def add(self, item: Item) -> None:
        lesson = read_item(item)
        self.items[lesson.key] = item
        self.queries.add(folded(capped_task(lesson.sources[0].query)))
        self.known.add(item, lesson)


class TaskIndex:
    def __init__(self, pool: Pool, result: Banking, now: str) -> None:
        self.pool, self.result, self.now = pool, result, now
        outline = pool.outline("items")
        self.ids = fresh_ids(outline, pool.curation)
        self.marks = marks_of(pool.curation)
        self.bans = Bans(self.marks)
        self.tasks: dict[str, _Task] = {}
        self.new: list[Item] = []
        self.places, self.outside = defaultdict(list), defaultdict(list)
        for at, item in enumerate(outline):
            self.places[task_id_of(item)].append(at)
        for item in items_outside(pool.curation):
            self.outside[task_id_of(item)].append(item)

    def add_all(self, experiences: Sequence[Experience]) -> None:
        ours = {each.task_id for each in experiences if each.imported and self._has_an_edited_copy(each)}
        for experience in experiences:
            task_id = experience.task_id
            if experience.imported and task_id not in ours:
                queries = experience.wordings or [folded(experience.query)]
                task_id = distinct_task_id(task_id, queries, self._task(task_id).queries, self.ids)
            source = Source(task_id, experience.query, experience.outcome)
            for lesson in experience.lessons:
                self._add(lesson if task_id == experience.task_id else lesson.without(KEY), source)
        self.pool.extend("items", self.new)

    def _task(self, task_id: str) -> _Task:
        if task_id not in self.tasks:
            task = self.tasks[task_id] = _Task()
            for item in self.pool.pick("items", self.places[task_id]) + self.outside[task_id]:
                task.add(item)
        return self.tasks[task_id]

    def _has_an_edited_copy(self, experience: Experience) -> bool:
        """If so, the other pool's task is ours, though an edit or a ban may have left no query in common."""
        task_id = experience.task_id
        for lesson in experience.lessons:
            key = as_text(lesson.tags.get(KEY)) or lesson_key(task_id, lesson.title, lesson.content)
            held = self._task(task_id).items.get(key)
            if held and (is_edited(tags_of(held)) or is_edited(lesson.tags)):
                return True
            if task_id_of(dict(self.marks.get(key, {}))) == task_id:
                return True
        return False

    def _add(self, lesson: Lesson, source: Source) -> None:
        task = self._task(source.task_id)
        item = new_item(lesson, "", source, self.now)
        new = read_item(item)
        held = task.known.find(new)
        if ban := self.bans.find(new):
            self.result.skip(ban, banned=True)
        elif held:
            self.result.skip(held.key)
        elif is_retired(self.pool.curation, new.key):
            self.result.skip(new.key)
        else:
            item["memory_id"] = self.ids.take(source.task_id)
            task.add(item)
            self.new.append(item)
            self.result.added.append(new._replace(memory_id=item["memory_id"]))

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
    StoredLesson,
    as_text,
    lesson_key,
    new_item,
    read_item,
    tags_of,
    task_id_of,
)
from rbank.pool.ledger import fresh_ids
from rbank.pool.lessons import Experience, Lesson, folded_task
from rbank.text.plain import digest, folded


def distinct_task_id(task_id: str, queries: Collection[str], held: set[str], ids: FreshIds) -> str:
    """Another pool's id, made distinct if only other queries hold it here, the same way every time."""
    distinct = f"{task_id}-{digest(next(iter(queries)), length=6)}"
    is_free = not held or not held.isdisjoint(queries)
    return task_id if is_free and distinct not in ids.next else distinct


class _Task:
    """What the pool holds of one task."""

    def __init__(self) -> None:
        self.queries: set[str] = set()
        self.known = Known()

    def add(self, item: Item, lesson: StoredLesson) -> None:
        self.queries.add(folded_task(lesson.sources[0].query))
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
        # By task: the places of its items in the pool, and those that are set aside, merged away or new.
        self.places, self.elsewhere = defaultdict(list), defaultdict(list)
        for at, item in enumerate(outline):
            self.places[task_id_of(item)].append(at)
        for item in items_outside(pool.curation):
            self.elsewhere[task_id_of(item)].append(item)

    def add_all(self, experiences: Sequence[Experience]) -> None:
        by_task = defaultdict(list)
        for experience in experiences:
            by_task[experience.task_id].append(experience)
        ours = {task_id for task_id, each in by_task.items() if self._has_an_edited_copy(task_id, each)}
        for experience in experiences:
            task_id = experience.task_id
            if experience.imported and task_id not in ours:
                queries = experience.wordings or [folded(experience.query)]
                task_id = distinct_task_id(task_id, queries, self._task(task_id).queries, self.ids)
            source = Source(task_id, experience.query, experience.outcome)
            for lesson in experience.lessons:
                self._add(lesson if task_id == experience.task_id else lesson.without(KEY), source)
            if experience is by_task[experience.task_id][-1]:
                # Or importing a large pool would hold all of this one. It is read again if it is needed.
                self.tasks.pop(experience.task_id, None)
        self.pool.extend("items", self.new)

    def _task(self, task_id: str) -> _Task:
        if task_id not in self.tasks:
            task = self.tasks[task_id] = _Task()
            for item in self._items_of(task_id):
                task.add(item, read_item(item))
        return self.tasks[task_id]

    def _items_of(self, task_id: str) -> list[Item]:
        return self.pool.pick("items", self.places.get(task_id, ())) + self.elsewhere.get(task_id, [])

    def _has_an_edited_copy(self, task_id: str, experiences: list[Experience]) -> bool:
        """If so, the other pool's task is ours, though an edit or a ban may have left no query in common."""
        lessons = [lesson for each in experiences if each.imported for lesson in each.lessons]
        items = {read_item(item).key: item for item in self._items_of(task_id)} if lessons else {}
        for lesson in lessons:
            key = as_text(lesson.tags.get(KEY)) or lesson_key(task_id, lesson.title, lesson.content)
            if key in items and (is_edited(tags_of(items[key])) or is_edited(lesson.tags)):
                return True
            if key in self.marks and task_id_of(dict(self.marks[key])) == task_id:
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
            new = new._replace(memory_id=item["memory_id"])
            task.add(item, new)
            self.elsewhere[source.task_id].append(item)
            self.new.append(item)
            self.result.added.append(new)

"""The lessons of each task, chosen once before the first run, so that no later change to a pool counts."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from rbank.errors import RbankError
from rbank.evaluate.tasks import Task
from rbank.inject.block import Block, Injection
from rbank.inject.recall import Request, recall
from rbank.pool.document import Pool
from rbank.pool.items import StoredLesson, as_text, read_item
from rbank.pool.lessons import task_id_for
from rbank.pool.support import support_of
from rbank.retrieve.retriever import Retriever
from rbank.text.plain import digest, folded
from rbank.text.redact import redact

# By task id.
Blocks = dict[str, Injection]


class Chooser:
    """Gives each task the block that `inject` would, less whatever came from that task."""

    def __init__(self, retriever: Retriever, pools: Sequence[Pool], request: Request) -> None:
        self._retriever, self._request, self._origins = retriever, request, _Origins(pools)

    def blocks(self, tasks: Sequence[Task], among: Collection[str] | None = None) -> Blocks:
        """`among` are the keys of the only lessons that may be given."""
        return {task.id: self._block(task, among) for task in tasks}

    def _block(self, task: Task, among: Collection[str] | None) -> Injection:
        own_ids = self._origins.ids_of(task)
        own_keys = self._origins.keys_borne_out_by(own_ids)

        def is_left_out(lesson: StoredLesson) -> bool:
            return lesson.key in own_keys or (among is not None and lesson.key not in among)

        request = self._request._replace(query=task.prompt, exclude_task=own_ids, loaded=is_left_out)
        block = recall(self._retriever, request)
        if block.projects:
            names = ", ".join(block.projects[:10])
            raise RbankError(f"the lessons come from several projects ({names}); name one as the task type")
        return block


def keys_in(blocks: Blocks) -> list[str]:
    return sorted({lesson.key for block in blocks.values() for lesson in block.used})


def digest_of(blocks: Blocks) -> str:
    """It changes if any task's lessons do, or their wording."""
    wordings = []
    for block in blocks.values():
        wordings.append(sorted((lesson.key, lesson.title, lesson.content) for lesson in block.used))
    return digest(repr(wordings))


def block_text(block: Injection, lessons: Sequence[StoredLesson], budget: int) -> str:
    """With only these of its lessons. Nothing in it hints at the others."""
    if not lessons:
        return ""
    if len(lessons) == len(block.used):
        return block.text
    part = Block(budget)
    standing = [lesson for lesson in lessons if lesson.always]
    part.add_standing(standing, standing, budget, show_keys=False)
    for_task = [lesson for lesson in lessons if not lesson.always]
    if block.shortened:
        # Only the first may be cut, and the whole block has it last.
        for_task.sort(key=lambda lesson: lesson != block.used[-1])
    part.add_task_lessons(for_task)
    return part.finish().text


def _digest_in(task_id: str) -> str:
    return task_id.rpartition("-")[2]


class _Origins:
    """Which tasks each lesson came from: as its source, or as a run that bears it out."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self._ids_by_query: dict[str, set[str]] = defaultdict(set)
        self._keys_by_task: dict[str, set[str]] = defaultdict(set)
        # A derived id ends in a digest of its task, whatever was hidden of the words before that.
        self._ids_by_digest: dict[str, set[str]] = defaultdict(set)
        runs = (run for pool in pools for run in pool.episodes)
        task_of_run = {as_text(run.get("id")): as_text(run.get("task_id")) for run in runs}
        for task_id in task_of_run.values():
            self._ids_by_digest[_digest_in(task_id)].add(task_id)
        for item in (item for pool in pools for item in pool.items):
            lesson = read_item(item)
            for source in lesson.sources:
                self._ids_by_query[folded(source.query)].add(source.task_id)
                self._ids_by_digest[_digest_in(source.task_id)].add(source.task_id)
            for run in support_of(item) & task_of_run.keys():
                self._keys_by_task[task_of_run[run]].add(lesson.key)

    def ids_of(self, task: Task) -> set[str]:
        """A pool may know the same prompt under other ids."""
        prompt = redact(task.prompt)
        derived = self._ids_by_digest[_digest_in(task_id_for(prompt))]
        return {task.stored_id, *derived, *self._ids_by_query[folded(prompt)]}

    def keys_borne_out_by(self, task_ids: set[str]) -> set[str]:
        return {key for task_id in task_ids for key in self._keys_by_task[task_id]}

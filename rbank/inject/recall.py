"""Recall: from a situation to its block. The command, the hooks and `Bank` all come this way."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rbank.errors import RbankError
from rbank.inject.block import BUDGET, Block, Injection
from rbank.inject.choice import best_first, is_learned, met_by_chance, newest_for_each_error
from rbank.inject.holdout import Holdout
from rbank.pool.curation import Votes
from rbank.pool.items import StoredLesson
from rbank.retrieve.retriever import Retriever
from rbank.retrieve.triggers import Triggered, errors_of

if TYPE_CHECKING:
    from rbank.context.fields import Context

STANDING_BUDGET = 2500
ERROR_BUDGET = 800
# The score of a request that asks for the same work again, and so may well meet the same obstacle.
NEARLY_THE_SAME = 0.7


class Request(NamedTuple):
    query: str = ""
    k: int = 1
    min_score: float | None = None
    whole_bank: bool = False
    # True gives only the standing lessons, and False only the task's.
    standing: bool | None = None
    task_type: str | None = None
    # A hook's pools are all its own project's, whatever the names in them.
    every_project: bool = False
    invite: bool = False
    # Follow each standing lesson with its key, for a note to name. An invitation does so too.
    show_keys: bool = False
    # The output of a failed call, and what was called.
    error: str | None = None
    command: str | None = None
    tool: str | None = None
    exclude_task: str | Collection[str] = ()
    budget: int = BUDGET
    standing_budget: int | None = None
    context: "Context | None" = None
    holdout: Holdout | None = None
    # The keys of the lessons that the agent already has.
    seen: Collection[str] = ()
    # Picks out the lessons that the agent has from elsewhere, such as a rules file. They take no room.
    loaded: Callable[[StoredLesson], bool] | None = None
    # Lay the block out for a file that people read.
    in_file: bool = False


def recall(retriever: Retriever, request: Request) -> Injection:
    _check(request)
    if request.error is not None:
        return _for_error(retriever, request, request.error)
    block = Block(
        request.budget,
        request.holdout,
        request.context,
        request.seen,
        invite=request.invite,
        in_file=request.in_file,
    )
    standing: list[Triggered] = []
    projects: list[str] = []
    if request.standing is not False:
        standing, projects = _standing(retriever, request)
        _add_standing(block, standing, request)
    if not request.standing:
        add = block.add_playbook if request.whole_bank else block.add_task_lessons
        add(_task_lessons(retriever, request, standing, block.dropped))
    return block.finish()._replace(projects=tuple(projects))


def _check(request: Request) -> None:
    if request.error is None:
        if request.command or request.tool:
            raise RbankError("a command or a tool goes with an error: give the failed call's output too")
    elif request.query or request.whole_bank or request.standing or request.invite:
        raise RbankError("an error gets only its own lessons: ask for others, or for notes, in another call")


def _for_error(retriever: Retriever, request: Request, output: str) -> Injection:
    found = retriever.for_error(output, request.command, request.tool, request.exclude_task)
    left_out = [] if request.task_type or request.every_project else _projects_at_odds(found)
    if request.task_type or left_out:
        found = [each for each in found if each.lesson.project in ("", request.task_type)]
    block = Block(min(request.budget, ERROR_BUDGET), request.holdout, request.context, request.seen)
    block.add_error_lessons(best_first(newest_for_each_error(found)))
    return block.finish()._replace(projects=tuple(left_out))


def _projects_at_odds(found: list[Triggered]) -> list[str]:
    """The projects of these lessons, if they advise different things: one's fix may be wrong for another."""
    advice: dict[str, set[str]] = {}
    for each in found:
        if each.lesson.project:
            advice.setdefault(each.lesson.project, set()).add(each.lesson.content)
    agree = len(advice) < 2 or set.intersection(*advice.values())
    return [] if agree else sorted(advice)


def _standing(retriever: Retriever, request: Request) -> tuple[list[Triggered], list[str]]:
    """The standing lessons to give, and the projects that were left out because none was named."""
    projects = [request.task_type] if request.task_type else retriever.projects(request.exclude_task)
    left_out: list[str] = []
    if len(projects) > 1 and not request.every_project:
        projects, left_out = [], projects
    return newest_for_each_error(retriever.standing(projects, request.exclude_task)), left_out


def _add_standing(block: Block, standing: list[Triggered], request: Request) -> None:
    limit = request.standing_budget
    if limit is None:
        limit = request.budget if request.whole_bank else STANDING_BUDGET
    standing = [each for each in standing if not _is_loaded(each.lesson, request)]
    as_written = [each.lesson for each in standing]
    block.add_standing(best_first(standing), as_written, limit, show_keys=request.show_keys or request.invite)


def _task_lessons(
    retriever: Retriever, request: Request, standing: list[Triggered], left_over: list[StoredLesson]
) -> list[StoredLesson]:
    """A standing lesson is among them only if it had no room of its own, and bears on this very task."""
    if request.whole_bank:
        lessons = retriever.best_supported(request.exclude_task)
        if request.task_type:
            lessons = [lesson for lesson in lessons if lesson.project in ("", request.task_type)]
    elif request.query.strip():
        waiting = {lesson.key for lesson in left_over}

        def wanted(lesson: StoredLesson) -> bool:
            return not lesson.always or lesson.key in waiting

        lessons = _for_request(retriever, request, wanted)
    else:
        return []
    return [lesson for lesson in _without_outdated(lessons, standing) if not _is_loaded(lesson, request)]


def _for_request(
    retriever: Retriever, request: Request, wanted: Callable[[StoredLesson], bool]
) -> list[StoredLesson]:
    search = partial(retriever.search, request.query, request.k, request.min_score, request.exclude_task)
    hits = search(wanted)
    if request.min_score is None:
        close = {lesson.key for hit in hits if hit.score >= NEARLY_THE_SAME for lesson in hit.lessons}

        def fits(lesson: StoredLesson) -> bool:
            return wanted(lesson) and (lesson.key in close or not met_by_chance(lesson))

        if not all(fits(lesson) for hit in hits for lesson in hit.lessons):
            hits = search(fits)
    return [lesson for hit in hits for lesson in hit.lessons]


def _is_loaded(lesson: StoredLesson, request: Request) -> bool:
    return request.loaded is not None and request.loaded(lesson)


def _without_outdated(lessons: list[StoredLesson], standing: list[Triggered]) -> list[StoredLesson]:
    """Without those whose error has a newer learned lesson, among them or among the standing ones."""
    if not any(lesson.on_error and is_learned(lesson) for lesson in lessons):
        return lessons
    found = [Triggered(lesson, Votes(), errors_of(lesson)) for lesson in lessons]
    kept = {each.lesson.key for each in newest_for_each_error(standing + found)}
    return [lesson for lesson in lessons if lesson.key in kept]

"""Banks a lesson that a person or an agent wrote, and says how it stands to those in the pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rbank.bank.add import bank_into
from rbank.bank.change import Banking
from rbank.bank.known import Known
from rbank.bank.prepare import prepare
from rbank.bank.replies import Labels
from rbank.curate.typed import error_triggers, is_masked
from rbank.errors import RbankError
from rbank.inputs.records import Records
from rbank.pool.curation import FORGOTTEN, LIVE, SET_ASIDE
from rbank.pool.document import Pool
from rbank.pool.edits import PARTS, former_contents, with_part
from rbank.pool.items import (
    ALWAYS,
    FOUND,
    ON_ERROR,
    PROJECT,
    PROPOSED,
    USERS_RULE,
    Source,
    StoredLesson,
    new_item,
    read_item,
    tags_of,
    task_id_of,
)
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Experience, Lesson, title_for
from rbank.pool.store import Store, apply
from rbank.pool.support import with_triggers_of
from rbank.pool.wordings import content_digest
from rbank.similar.near import nearest
from rbank.text.plain import as_list
from rbank.text.redact import redact
from rbank.text.risk import is_risky
from rbank.text.times import stamp


@dataclass
class Addition(Banking):
    # The id of the lesson that it repeats, if it was not added.
    repeats: str | None = None
    # That lesson had this text until someone edited it.
    replaced: bool = False
    # That lesson came into use, or gained a trigger.
    updated: bool = False
    # A lesson that reads almost the same. Both are kept.
    near: StoredLesson | None = None
    masked: bool = False


class Draft(NamedTuple):
    content: str
    title: str | None = None
    description: str | None = None
    always: bool = False
    on_error: str | Sequence[str] = ()
    # With none, it is for every project.
    project: str | None = None
    # An agent wrote it, and the user may never have seen it.
    by_agent: bool = False


def add(store: Store, draft: Draft, labels: Labels, *, dry_run: bool = False) -> Addition:
    masked = is_masked(draft.content, draft.title, draft.description, labels.query, *as_list(draft.on_error))
    (experience,) = prepare(Records([Experience("", "", "unknown", [_lesson_of(draft)])]), labels).experiences
    (lesson,) = experience.lessons
    content = lesson.content
    now = stamp()

    def change(pool: Pool) -> Addition:
        before = Ledger(pool)
        task_id = experience.task_id
        if not labels.query and not labels.task_id:
            task_id = _earlier_task(before, content) or task_id
        new = lesson
        # An agent does not confirm a proposal by sending it again.
        if draft.by_agent and _is_proposed(before, lesson, task_id):
            new = lesson._replace(tags={**lesson.tags, PROPOSED: True})
        banking = bank_into(pool, [experience._replace(task_id=task_id, lessons=[new])], [], now)
        result = Addition(**vars(banking), masked=masked)
        if result.repeated:
            key = _name_the_repeat(before, lesson, result)
            if key and not draft.by_agent:
                _renew(pool, before, key, lesson, result)
        else:
            live = before.live()
            place = nearest(content, [each.content for each in live])
            result.near = None if place is None else live[place]
        return result

    return apply(store, change, dry_run=dry_run)


def _lesson_of(draft: Draft) -> Lesson:
    # Before the title is cut from it: half a secret has lost its shape.
    content = redact(draft.content).strip()
    if not content:
        raise RbankError("the lesson has no text")
    title = (draft.title or "").strip() or title_for(content)
    tags: dict[str, Any] = {FOUND: "noted" if draft.by_agent else "typed"}
    if draft.always:
        tags[ALWAYS] = True
    if draft.always and not draft.by_agent:
        tags[USERS_RULE] = True
    if draft.by_agent and (draft.always or is_risky(content) or is_risky(draft.title or "")):
        tags[PROPOSED] = True
    if draft.on_error:
        tags[ON_ERROR] = error_triggers(draft.on_error)
    if draft.project and draft.project.strip():
        tags[PROJECT] = draft.project.strip()
    return Lesson(title, draft.description or "", content, tags)


def _is_proposed(ledger: Ledger, lesson: Lesson, task_id: str) -> bool:
    waiting = Known()
    for each in ledger.in_state(PROPOSED):
        waiting.add(ledger.items[each.key], each)
    return waiting.find(read_item(new_item(lesson, "", Source(task_id, "", ""), ""))) is not None


def _earlier_task(ledger: Ledger, content: str) -> str | None:
    """With no task, the id is made from the text, and even a full stop changes it."""
    wanted = content_digest(content)
    for key, lesson in ledger.lessons.items():
        task_id = lesson.sources[0].task_id
        if not task_id.startswith("lesson-"):
            continue
        if wanted in (content_digest(lesson.content), *former_contents(ledger.items[key])):
            return task_id
    for mark in ledger.marks.values():
        if task_id_of(mark).startswith("lesson-") and wanted in mark.get("contents", ()):
            return task_id_of(mark)
    return None


def _name_the_repeat(before: Ledger, typed: Lesson, result: Addition) -> str | None:
    """Say in the result which lesson it repeats. Returns its key, if it still stands with this text."""
    key = result.repeated[0]
    if before.state(key) == FORGOTTEN or key not in before.lessons:
        result.repeats = before.marks[key].get("memory_id", key)
        return None
    result.replaced = content_digest(before.lessons[key].content) != content_digest(typed.content)
    key = next((each for each in reversed(before.ancestors(key)) if each in before.lessons), key)
    result.repeats = before.lessons[key].memory_id
    return None if result.replaced else key


def _renew(pool: Pool, before: Ledger, key: str, typed: Lesson, result: Addition) -> None:
    """Typing a lesson again says that it holds now, and whenever the person asks for it."""
    ledger = Ledger(pool)
    item = ledger.items[key]
    wanted = tags_of(with_triggers_of(item, new_item(typed, "", Source("", "", ""), "")))
    lesson = ledger.put(with_part(item, "triggers", **{name: wanted.get(name) for name in PARTS["triggers"]}))
    was_set_aside = before.state(key) in SET_ASIDE
    if was_set_aside:
        ledger.mark(key, LIVE, accepted=True)
    result.updated = was_set_aside or lesson.when_given() != before.lessons[key].when_given()
    ledger.save()

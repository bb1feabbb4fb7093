"""Banks a lesson that a person typed, and says how it stands to those in the pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rbank.bank.add import bank_into
from rbank.bank.change import Banking
from rbank.bank.inputs import prepare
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
    USERS_RULE,
    Source,
    StoredLesson,
    new_item,
    tags_of,
    task_id_of,
)
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Experience, Lesson, title_for
from rbank.pool.store import Store, apply
from rbank.pool.support import with_triggers_of
from rbank.pool.wordings import content_digest
from rbank.similar.near import nearest
from rbank.text.redact import redact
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


def add(
    store: Store,
    content: str,
    title: str | None,
    description: str | None,
    labels: Labels,
    *,
    always: bool = False,
    on_error: Sequence[str] = (),
    project: str | None = None,
    dry_run: bool = False,
) -> Addition:
    """With `always` it is a user's rule, for every project unless one is named."""
    masked = is_masked(content, title, description, labels.query, *on_error)
    content = redact(content).strip()
    if not content:
        raise RbankError("the lesson has no text")
    tags: dict[str, Any] = {FOUND: "typed"}
    if always:
        tags |= {ALWAYS: True, USERS_RULE: True}
    if on_error:
        tags[ON_ERROR] = error_triggers(on_error)
    if project and project.strip():
        tags[PROJECT] = project.strip()
    lesson = Lesson((title or "").strip() or title_for(content), description or "", content, tags)
    (experience,) = prepare(Records([Experience("", "", "unknown", [lesson])]), labels).experiences
    now = stamp()

    def change(pool: Pool) -> Addition:
        before = Ledger(pool)
        task_id = experience.task_id
        if not labels.query and not labels.task_id:
            task_id = _earlier_task(before, content) or task_id
        result = Addition(**vars(bank_into(pool, [experience._replace(task_id=task_id)], [], now)))
        result.masked = masked
        if result.repeated:
            _repeat(pool, before, experience.lessons[0], result)
        else:
            live = before.live()
            place = nearest(content, [each.content for each in live])
            result.near = None if place is None else live[place]
        return result

    return apply(store, change, dry_run=dry_run)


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


def _repeat(pool: Pool, before: Ledger, typed: Lesson, result: Addition) -> None:
    """Typing a lesson again says that it holds now, and whenever the person asks for it."""
    key = result.repeated[0]
    if before.state(key) == FORGOTTEN or key not in before.lessons:
        result.repeats = before.marks[key].get("memory_id", key)
        return
    result.replaced = content_digest(before.lessons[key].content) != content_digest(typed.content)
    key = next((each for each in reversed(before.ancestors(key)) if each in before.lessons), key)
    result.repeats = before.lessons[key].memory_id
    if result.replaced:
        return
    ledger = Ledger(pool)
    item = ledger.items[key]
    wanted = tags_of(with_triggers_of(item, new_item(typed, "", Source("", "", ""), "")))
    lesson = ledger.put(with_part(item, "triggers", **{name: wanted.get(name) for name in PARTS["triggers"]}))
    was_set_aside = before.state(key) in SET_ASIDE
    if was_set_aside:
        ledger.mark(key, LIVE, accepted=True)
    result.updated = was_set_aside or lesson.when_given() != before.lessons[key].when_given()
    ledger.save()

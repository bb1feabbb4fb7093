"""Redacts and labels records on their way into a pool."""

from collections.abc import Iterator
from typing import TypeVar

from rbank.bank.bans import bans_in_namespace
from rbank.bank.replies import Labels
from rbank.inputs.records import Records
from rbank.pool.episodes import Episode, parse_outcome
from rbank.pool.items import KEY, belongs_to_project
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for_lessons
from rbank.text.redact import redacted

T = TypeVar("T")


def prepare(records: Records, labels: Labels) -> Records:
    """Redacted and labelled: the way into a pool for all that `extract` has not just made.

    It empties the lists of experiences and episodes as it goes, so that a large input is not held twice.
    """
    labels = redacted(labels)
    return Records(
        [_prepare_experience(experience, labels) for experience in _drained(records.experiences)],
        [_in_namespace(redacted(episode), labels) for episode in _drained(records.episodes)],
        records.problems,
        records.notes,
        bans=bans_in_namespace(redacted(records.bans), labels.namespace),
        rule_files=records.rule_files,
    )


def _drained(values: list[T]) -> Iterator[T]:
    values.reverse()
    while values:
        yield values.pop()


def _prepare_experience(raw: Experience, labels: Labels) -> Experience:
    """The labels fill in what the record leaves open."""
    # The wordings are never stored, and all the trials of a task share one list of them.
    experience = redacted(raw._replace(wordings=()))
    lessons = experience.lessons
    if labels.namespace:
        lessons = [_moved(lesson, labels.namespace) for lesson in lessons]
    query = experience.query or labels.query or ""
    task_id = experience.task_id or labels.task_id or task_id_for_lessons(query, lessons)
    return Experience(
        in_namespace(task_id, labels.namespace),
        capped_task(query),
        parse_outcome(labels.outcome) if experience.outcome == "unknown" else experience.outcome,
        lessons,
        [_in_namespace(episode, labels) for episode in experience.episodes],
        imported=experience.imported and bool(experience.task_id),
        wordings=raw.wordings,
    )


def _moved(lesson: Lesson, namespace: str) -> Lesson:
    """A key belongs to a task, and a namespace makes that another."""
    tags = dict(lesson.tags if belongs_to_project(lesson.tags) else lesson.without(KEY).tags)
    if isinstance(tags.get("sources"), list):
        named = (each for each in tags["sources"] if isinstance(each, dict) and "task_id" in each)
        tags["sources"] = [
            each | {"task_id": in_namespace(str(each["task_id"]), namespace)} for each in named
        ]
    return lesson._replace(tags=tags)


def _in_namespace(episode: Episode, labels: Labels) -> Episode:
    if labels.namespace:
        episode["id"] = in_namespace(episode["id"], labels.namespace)
        if task_id := episode.get("task_id"):
            episode["task_id"] = in_namespace(task_id, labels.namespace)
    return episode

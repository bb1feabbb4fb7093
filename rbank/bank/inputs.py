"""Reads what `bank` is given, whatever its kind, into one batch."""

from collections.abc import Sequence

from rbank.bank.other_banks import from_playbook
from rbank.bank.records import Records, read_records
from rbank.bank.replies import Labels, experience_from_reply, redact_lesson
from rbank.errors import NoLessonError, RbankError
from rbank.pool.episodes import Episode, parse_outcome
from rbank.pool.items import KEY, belongs_to_project
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for_lessons
from rbank.system import files
from rbank.text.redact import redact, redact_all


def read_inputs(names: Sequence[str] | None, labels: Labels) -> Records:
    """Among several files a bad one is a problem to report; alone it is an error."""
    parse_outcome(labels.outcome)
    paths, batch = files.list_inputs(names), Records()
    for path in paths:
        try:
            records = read_input(files.read_text(path), files.display_name(path), labels)
        except RbankError as error:
            if files.is_one_file(names):
                raise
            records = Records(problems=[str(error)])
        batch.experiences += records.experiences
        batch.episodes += records.episodes
        batch.problems += records.problems
    return batch


def read_input(text: str, name: str, labels: Labels) -> Records:
    """Labelled, redacted and ready to bank."""
    if (records := read_records(text, name)) is not None:
        return prepare(records, labels)
    if text.lstrip().startswith(("{", "[")):
        _refuse_transcript(text, name)
    try:
        return Records([experience_from_reply(text, labels)])
    except NoLessonError as error:
        if bullets := from_playbook(text):
            return prepare(Records(bullets), labels)
        # In a pipe this is how the failure of the command before shows.
        raise NoLessonError(f"{name}: {error if text.strip() else 'empty, so nothing was banked'}") from error


def prepare(records: Records, labels: Labels) -> Records:
    labels = labels.redacted()
    return Records(
        [_prepare_experience(experience, labels) for experience in records.experiences],
        [_prepare_episode(episode, labels) for episode in records.episodes],
        records.problems,
    )


def _prepare_experience(experience: Experience, labels: Labels) -> Experience:
    """The flags fill in what the record leaves open."""
    lessons = [redact_lesson(lesson) for lesson in experience.lessons]
    if labels.namespace:
        lessons = [_moved(lesson, labels.namespace) for lesson in lessons]
    query = redact(experience.query or labels.query or "")
    task_id = redact(experience.task_id or labels.task_id or "") or task_id_for_lessons(query, lessons)
    return Experience(
        in_namespace(task_id, labels.namespace),
        capped_task(query),
        parse_outcome(labels.outcome) if experience.outcome == "unknown" else experience.outcome,
        lessons,
        [_prepare_episode(episode, labels) for episode in experience.episodes],
        imported=experience.imported and bool(experience.task_id),
        wordings=experience.wordings,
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


def _prepare_episode(episode: Episode, labels: Labels) -> Episode:
    clean: Episode = redact_all(episode)
    if labels.namespace:
        clean["id"] = in_namespace(clean["id"], labels.namespace)
        if task_id := clean.get("task_id"):
            clean["task_id"] = in_namespace(task_id, labels.namespace)
    return clean


def _refuse_transcript(text: str, name: str) -> None:
    from rbank.transcripts.read import parse_transcripts

    if parse_transcripts(text.encode(), name) is not None:
        raise RbankError(
            f"{name}: this is a transcript; run `rbank extract` on it and pipe that to `rbank bank`"
        )

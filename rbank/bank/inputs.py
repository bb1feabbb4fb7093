"""Reads what `bank` is given, whatever its kind, into one batch."""

from collections.abc import Sequence
from pathlib import Path

from rbank.bank.bans import bans_in_namespace
from rbank.bank.replies import Labels, read_reply
from rbank.errors import RbankError
from rbank.inputs.batch import Batch, Failure, File, NoReply, WrongKind
from rbank.inputs.read import Content, Prose, Reply, Rules, Runs
from rbank.inputs.records import Records
from rbank.inputs.rule_files import reads_as_rules
from rbank.pool.episodes import Episode, parse_outcome
from rbank.pool.items import KEY, belongs_to_project
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for_lessons
from rbank.system import files
from rbank.text.redact import redacted

WANTED = "the lines of `rbank extract`, episodes, another bank, a model's reply or a file of rules"


def read_inputs(names: Sequence[str] | None, labels: Labels, *, as_rules: bool = False) -> Records:
    """Among several files a bad one is a problem to report; alone it is an error."""
    parse_outcome(labels.outcome)
    batch, found = Batch(names), Records()
    folders = {Path(name) for name in batch.named}

    def read(file: File) -> Records:
        if as_rules and file.named:
            return _records_of(Rules(files.decode(file.data, file.path)), file, labels)
        content, path = file.content(), Path(file.path)
        if isinstance(content, Reply):
            batch.found_reply(file)
        # A task or an outcome is given for a reply.
        may_be_rules = file.named and not (labels.query or labels.outcome)
        if may_be_rules and isinstance(content, Prose) and reads_as_rules(path, content.text, batch.alone):
            content = Rules(content.text)
        if isinstance(content, Rules) and not file.named and path.parent not in folders:
            # Further down they may be a dependency's, or hold for one folder only.
            raise WrongKind(f"{file.name}: rules in a subfolder are banked only if you name it")
        return _records_of(content, file, labels)

    for item in batch.read(read):
        records = Records(problems=[str(item.error)]) if isinstance(item, Failure) else item
        found.experiences += records.experiences
        found.episodes += records.episodes
        found.problems += records.problems
        found.notes += records.notes
        found.bans |= records.bans
        found.rule_files |= records.rule_files
    found.notes += batch.notes()
    return found


def read_input(text: str, name: str, labels: Labels, *, as_rules: bool = False) -> Records:
    """Labelled, redacted and ready to bank."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if as_rules:
        return _records_of(Rules(text), File(files.STDIN, b""), labels)
    file = File(name, text.encode(errors="replace"))
    return _records_of(file.content(), file, labels)


def _records_of(content: Content, file: File, labels: Labels) -> Records:
    match content:
        case Records():
            return prepare(content, labels)
        case Reply(text, damage):
            if damage:
                raise RbankError(damage)
            return read_reply(text, file.name, labels)
        case Rules(text):
            from rbank.bank.rules import read_rules

            return prepare(read_rules(text, file.path), labels)
        case Runs():
            raise RbankError(
                f"{file.name}: this is a transcript; run `rbank extract` on it and pipe that to `rbank bank`"
            )
        case Prose(text) if text.strip():
            raise NoReply(
                f"{file.name}: no lesson found: the text has no `## Title` with a `## Content`\n"
                "If these are your own rules, `rbank bank --rules` takes them, and `rbank add` takes one."
            )
        case Prose():
            # In a pipe this is how the failure of the command before shows.
            raise NoReply(f"{file.name}: empty, so nothing was banked")
    raise file.refusal(content, WANTED)


def prepare(records: Records, labels: Labels) -> Records:
    """Redacted and labelled: the way into a pool for all that `extract` has not just made."""
    labels = redacted(labels)
    return Records(
        [_prepare_experience(experience, labels) for experience in records.experiences],
        [_in_namespace(episode, labels) for episode in redacted(records.episodes)],
        records.problems,
        records.notes,
        bans=bans_in_namespace(redacted(records.bans), labels.namespace),
        rule_files=records.rule_files,
    )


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

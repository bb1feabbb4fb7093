"""A model's reply as an experience, for `extract` and `bank` alike."""

from collections.abc import Sequence
from typing import NamedTuple

from rbank.bank.model_lessons import Evidence, with_kind
from rbank.errors import NoLessonError
from rbank.inputs.records import Records
from rbank.pool.episodes import parse_outcome
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for_lessons
from rbank.replies.parse import Reply, parse_reply
from rbank.text.redact import redacted

MAX_ITEMS = 3


class Labels(NamedTuple):
    """What the user says about the run behind an input."""

    query: str | None = None
    task_id: str | None = None
    outcome: str | None = None
    namespace: str | None = None


def read_reply(text: str, name: str, labels: Labels, max_items: int | None = MAX_ITEMS) -> Records:
    """One experience, redacted. Raises NoLessonError if the reply cannot be read."""
    try:
        reply = parse_reply(text)
    except NoLessonError as error:
        raise NoLessonError(f"{name}: {error}") from error
    labels = redacted(labels)
    lessons = lessons_of_reply(reply)
    query = (labels.query or "").strip()
    # From the lessons and not the raw reply, so that neither its layout nor the cap changes the id.
    task_id = in_namespace(labels.task_id or task_id_for_lessons(query, lessons), labels.namespace)
    kept = lessons[:max_items]
    outcome = parse_outcome(labels.outcome or reply.outcome)
    records = Records([Experience(task_id, capped_task(query), outcome, kept)])
    if len(kept) < len(lessons):
        records.notes.append(
            f"{name}: kept the first {len(kept)} of the reply's {len(lessons)} lessons; "
            "`rbank extract --max-items` keeps more"
        )
    return records


def lessons_of_reply(reply: Reply, runs: Sequence[Evidence] = ()) -> list[Lesson]:
    """Redacted, and tagged with when they are given. `runs` are those that the model was shown."""
    pairs = zip(reply.lessons, reply.kinds, strict=True)
    return [with_kind(redacted(lesson), kind, runs) for lesson, kind in pairs]

"""A model's reply as an experience, for `extract` and `bank` alike."""

from typing import NamedTuple

from rbank.pool.episodes import parse_outcome
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for_lessons
from rbank.replies.parse import parse_reply
from rbank.text.redact import redact, redact_all

MAX_ITEMS = 3


class Labels(NamedTuple):
    """What the user says about the run behind an input."""

    query: str | None = None
    task_id: str | None = None
    outcome: str | None = None
    namespace: str | None = None

    def redacted(self) -> "Labels":
        return Labels(*(text and redact(text) for text in self))


def experience_from_reply(text: str, labels: Labels, max_items: int | None = MAX_ITEMS) -> Experience:
    """Redacted. Raises NoLessonError if the reply cannot be read."""
    reply, labels = parse_reply(text), labels.redacted()
    lessons = [redact_lesson(lesson) for lesson in reply.lessons]
    query = (labels.query or "").strip()
    # From the lessons and not the raw reply, so that neither its layout nor the cap changes the id.
    task_id = labels.task_id or task_id_for_lessons(query, lessons)
    outcome = parse_outcome(labels.outcome or reply.outcome)
    return Experience(
        in_namespace(task_id, labels.namespace), capped_task(query), outcome, lessons[:max_items]
    )


def redact_lesson(lesson: Lesson) -> Lesson:
    texts = redact(lesson.title), redact(lesson.description), redact(lesson.content)
    return Lesson(*texts, redact_all(dict(lesson.tags)), redact_all(dict(lesson.fields)))

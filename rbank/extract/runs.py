"""A transcript with the user's labels on it, and the filing of its lessons under its requests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rbank.extract.settings import Settings
from rbank.obstacles.observe import add_failures
from rbank.obstacles.record import Meeting
from rbank.pool.episodes import Episode, parse_outcome
from rbank.pool.lessons import Experience, Lesson, capped_task, in_namespace, task_id_for
from rbank.text.plain import printable
from rbank.text.redact import redact_request
from rbank.transcripts.episode import episode_of
from rbank.transcripts.requests import Request, first_request, split_requests
from rbank.transcripts.transcript import Transcript


class Result(NamedTuple):
    """What came of one input, one run or one contrasted task."""

    experiences: Sequence[Experience] = ()
    # Why it is incomplete.
    failure: str | None = None
    # Worth saying, and no failure.
    note: str | None = None
    # Its failure is that its call was not made, as the batch had stopped.
    skipped: bool = False


class Task(NamedTuple):
    task_id: str
    query: str


class Run(NamedTuple):
    # Where it came from, for messages.
    name: str
    episode: Episode
    transcript: Transcript
    requests: list[Request]
    # Whether the user's words may be kept. A customer's are no rule for the next, and may be private.
    trusts_user: bool
    # Its failures and what followed them, by the place of the message at which each began.
    meetings: dict[int, list[Meeting]]


def run_of(transcript: Transcript, name: str, settings: Settings) -> Run:
    labels = settings.labels
    by_query = task_id_for(labels.query, transcript.customer.hide) if labels.query else None
    episode = episode_of(
        transcript,
        outcome=parse_outcome(labels.outcome) if labels.outcome else None,
        task_id=labels.task_id or transcript.task_id or by_query,
        task_type=settings.task_type,
        agent=settings.agent,
    )
    episode["id"] = in_namespace(episode["id"], labels.namespace)
    episode["task_id"] = in_namespace(episode["task_id"] or "", labels.namespace)
    trusts_user = transcript.user_owns_project or settings.trust_user
    meetings = add_failures(episode, transcript, trusts_user=trusts_user)
    if labels.query or labels.task_id or not trusts_user:
        requests = [Request(labels.query or first_request(transcript), transcript.messages)]
    else:
        requests = split_requests(transcript)
    return Run(name, episode, transcript, requests, trusts_user, meetings)


def task_of(run: Run, request: int, settings: Settings) -> Task:
    query = redact_request(printable(run.requests[request].text)).strip()
    if not run.trusts_user:
        query = run.transcript.customer.hide(query)
    if request == 0:
        task_id = run.episode["task_id"] or ""
    else:
        task_id = in_namespace(task_id_for(query), settings.labels.namespace)
    return Task(task_id, capped_task(query))


def file_lessons(episode: Episode, first: Task, taught: Mapping[Task, Sequence[Lesson]]) -> list[Experience]:
    """The first request with the episode, even if it taught nothing; then each other that has lessons."""
    return [
        Experience(
            *task,
            episode["outcome"],
            [lesson._replace(tags={**lesson.tags, "episode": episode["id"]}) for lesson in lessons],
            [episode] if task == first else [],
        )
        for task, lessons in {first: (), **taught}.items()
        if lessons or task == first
    ]

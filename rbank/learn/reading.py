"""Reads files and extracts their lessons, in order: offline on several cores, or with a model."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.extract.learn import learn_offline, stream
from rbank.extract.runs import Result, Run
from rbank.extract.settings import Settings
from rbank.extract.sources import Source, Sources
from rbank.inputs.batch import NoReply, WrongKind
from rbank.inputs.evaluated import was_evaluated
from rbank.learn.bookmark import leave_bookmark, resume
from rbank.learn.job import Job
from rbank.learn.past import SoFar, from_whole, messages_in
from rbank.llm.asking import Asker

# Below this, starting the processes takes longer than they save.
PARALLEL_BYTES = 20_000_000
MOST_PROCESSES = 4
# Small files are handed over together, since each handing takes a few milliseconds.
SHARE_BYTES = 1_000_000
LARGE_PART = 0.1


class Reading(NamedTuple):
    job: Job
    results: list[Result]
    # How many messages each of its runs has, by the run's id.
    messages: dict[str, int]
    # False if it was read from a bookmark.
    is_whole: bool = True


def read_offline(jobs: Sequence[Job], settings: Settings, processes: int) -> Generator[Reading, None, None]:
    processes = min(processes, MOST_PROCESSES, len(jobs))
    # Another process cannot read this one's pipes.
    has_pipe = any(job.version is None for job in jobs)
    if processes > 1 and not has_pipe and sum(job.size for job in jobs) >= PARALLEL_BYTES:
        return _in_processes(jobs, settings, processes)
    return (_read_one(job, settings) for job in jobs)


def read_with_model(
    jobs: Sequence[Job], settings: Settings, asker: Asker, is_paid_for: Callable[[str, int], bool]
) -> Generator[Reading, None, None]:
    """Calls for several files are under way at once, so each result is matched with its file afterwards."""
    # For each source that was handed out: its file's reading, and whether it is that file's last.
    places: deque[tuple[Reading, bool]] = deque()

    def sources() -> Iterator[Source]:
        for job in jobs:
            found = _sources(job, settings) or [Result()]
            reading = Reading(job, [], _message_counts(found))
            for number, source in enumerate(found, 1):
                places.append((reading, number == len(found)))
                if isinstance(source, Run):
                    run_id = source.episode["id"]
                    source = Result() if is_paid_for(run_id, reading.messages[run_id]) else source
                yield source

    with closing(stream(sources(), settings, asker)) as results:
        for result in results:
            reading, is_last = places.popleft()
            reading.results.append(result)
            if is_last:
                yield reading


def _read_one(job: Job, settings: Settings) -> Reading:
    if job.is_long_and_open and (so_far := resume(job, settings)):
        return _with_bookmark(so_far, job, settings, [], is_whole=False)
    sources = _sources(job, settings)
    runs = [source for source in sources if isinstance(source, Run)]
    if job.is_long_and_open and len(runs) == 1 and runs[0].transcript.user_owns_project:
        warnings = [source for source in sources if isinstance(source, Result)]
        return _with_bookmark(from_whole(runs[0]), job, settings, warnings, is_whole=True)
    return Reading(job, list(stream(sources, settings, None)), _message_counts(sources))


def _with_bookmark(
    so_far: SoFar, job: Job, settings: Settings, warnings: list[Result], *, is_whole: bool
) -> Reading:
    run, past = so_far
    leave_bookmark(so_far, job, settings)
    result = learn_offline(run, settings, past.statements)
    messages = {run.episode["id"]: past.messages + messages_in(run.transcript)}
    return Reading(job, [*warnings, result], messages, is_whole)


def _sources(job: Job, settings: Settings) -> list[Source]:
    try:
        sources = list(Sources([job.path], settings, given=job.given, last_reply=job.last_reply))
    except RbankError as error:
        if job.alone:
            raise
        is_bystander = isinstance(error, WrongKind | NoReply) and not job.named
        return [] if is_bystander else [Result(failure=str(error))]
    # A host's folder has many files in which nothing was said, and they are not worth a word.
    has_content = any(map(_has_content, sources))
    return sources if has_content or job.named else []


def _has_content(source: Source) -> bool:
    if not isinstance(source, Run):
        return bool(source.experiences)
    transcript = source.transcript
    is_used = any(message.typed or message.role == "tool_call" for message in transcript.messages)
    return (is_used or not transcript.user_owns_project) and not was_evaluated(transcript)


def _message_counts(sources: list[Source]) -> dict[str, int]:
    runs = [source for source in sources if isinstance(source, Run)]
    return {run.episode["id"]: messages_in(run.transcript) for run in runs}


def _in_processes(jobs: Sequence[Job], settings: Settings, processes: int) -> Generator[Reading, None, None]:
    from rbank.learn.processes import in_processes

    # Each other process is handed a few files in advance. If those are most of the work, this one has none.
    sizes = [job.size for job in jobs]
    others = processes if max(sizes) > LARGE_PART * sum(sizes) else processes - 1
    with closing(in_processes(partial(_read_share, settings=settings), _shares(jobs), others)) as shares:
        for readings in shares:
            yield from readings


def _shares(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    share: list[Job] = []
    size = 0
    for job in jobs:
        share.append(job)
        size += job.size
        if size >= SHARE_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _read_share(jobs: list[Job], settings: Settings) -> list[Reading]:
    return [_read_one(job, settings) for job in jobs]

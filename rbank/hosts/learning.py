"""Does one job of the backlog: has a `Learner` read a session's transcript and its subagents'."""

import json
from contextlib import suppress
from pathlib import Path

from rbank.errors import RbankError
from rbank.hosts import backlog, notices
from rbank.hosts.backlog import Job
from rbank.hosts.hosts import CLAUDE_CODE, GEMINI
from rbank.hosts.log import log_fault
from rbank.hosts.session import GIVEN, SEEN, Session, text_in
from rbank.learn.learn import Learner
from rbank.llm.address import OPENAI_URL
from rbank.llm.backends import choose_model
from rbank.llm.model import Model
from rbank.pool.store import open_store
from rbank.system.projects import Choices, Project

# Only a pool that cannot be read or written is tried without end, which costs nothing.
MOST_FAILED_READS = 5
MOST_MODEL_TRIES = 3


def chosen_model(choices: Choices) -> Model | None:
    # Not OPENAI_BASE_URL: a repository's settings can set variables for the host, and so for its hooks.
    return choose_model(choices.model, choices.model_command, choices.base_url or OPENAI_URL)


def do_job(session: Session, job: Job, path: Path) -> None:
    """Raises if the job is to be tried again."""
    session = session._replace(name=job.session, transcript=job.transcript, agent=job.agent)
    for fault in _learn_subagents(session, ended=job.ended):
        # It is met again after every turn, and is worth one line.
        if job.ended:
            log_fault(fault)
    _learn_session(session, job, path)
    if job.ended:
        backlog.open_file(session).unlink(missing_ok=True)


def _learn_session(session: Session, job: Job, path: Path) -> None:
    if faults := _learn(session, {job.transcript: job.given}, ended=job.ended, reply=job.reply):
        if job.failed_reads + 1 < MOST_FAILED_READS:
            backlog.save(job._replace(failed_reads=job.failed_reads + 1), path)
            raise RbankError(faults[0])
        log_fault(f"gave up on a session after {MOST_FAILED_READS} attempts: {faults[0]}")
    elif job.ended and not job.agent and job.model_tries < MOST_MODEL_TRIES:
        _learn_with_model(session, job, path)


def _learn_with_model(session: Session, job: Job, path: Path) -> None:
    if not (session.choices.model or session.choices.model_command):
        return
    # Counted first, so that a try which kills the worker counts too.
    job = job._replace(model_tries=job.model_tries + 1)
    backlog.save(job, path)
    try:
        faults = _learn(session, {job.transcript: job.given}, ended=True, model=chosen_model(session.choices))
    except RbankError as error:
        faults = [str(error)]
    if faults and job.model_tries < MOST_MODEL_TRIES:
        raise RbankError(faults[0])
    if faults:
        log_fault(
            f"a session was only learned offline, after {MOST_MODEL_TRIES} tries with the model: {faults[0]}"
        )


def _learn_subagents(session: Session, *, ended: bool) -> list[str]:
    """Those whose transcripts lie beside this session's. Codex's events name each of theirs instead."""
    transcript = Path(session.transcript)
    paths: list[Path] = []
    if session.host is CLAUDE_CODE:
        paths = sorted((transcript.parent / transcript.stem / "subagents").rglob("agent-*.jsonl"))
    elif session.host is GEMINI and (session_id := _gemini_session_id(transcript)):
        paths = sorted((transcript.parent / Path(session_id).name).glob("*.jsonl"))
    given = {}
    for path in paths:
        subagent = session._replace(agent=path.stem.removeprefix("agent-"))
        given[str(path)] = "".join(subagent.listed(GIVEN))
    return _learn(session._replace(agent="subagents"), given, ended=ended)


def _gemini_session_id(transcript: Path) -> str:
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        return text_in(json.loads(file.readline()), "sessionId")
    return ""


def _learn(
    session: Session, given: dict[str, str], *, ended: bool, reply: str = "", model: Model | None = None
) -> list[str]:
    """`given` has each transcript to learn from, with what its agent was given. Returns the faults."""
    if not given:
        return []
    project = Project(Path(session.project)) if session.project else None
    learner = Learner(open_store(session.writes), model=model)
    result = learner.learn_sessions(list(given), project, given, last_reply=reply, ended=ended)
    if result.now_in_use:
        notices.add_news(session, result.now_in_use)
        # The agent that taught them need not hear them at its next prompt.
        session.add_to(SEEN, result.now_in_use)
    return result.problems

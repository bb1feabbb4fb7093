"""Does one job of the backlog: learns from a session's transcript and from its subagents'."""

import json
import os
from contextlib import suppress
from pathlib import Path

from rbank.bank.add import bank
from rbank.errors import RbankError
from rbank.extract.learn import learn
from rbank.extract.settings import Settings
from rbank.hosts import backlog, notices
from rbank.hosts.backlog import Job, OpenSession
from rbank.hosts.hosts import CLAUDE_CODE, GEMINI
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import GIVEN, SEEN, Session, text_in
from rbank.llm.address import OPENAI_URL
from rbank.llm.backends import choose_model
from rbank.llm.model import Model
from rbank.pool.lessons import Experience
from rbank.pool.store import open_store
from rbank.system.files import read_bytes
from rbank.system.projects import Choices
from rbank.transcripts.message import Message
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.transcript import Transcript

# Only a pool that cannot be written is tried without end, which costs nothing.
MOST_FAILED_READS = 5
MOST_MODEL_TRIES = 3
# A transcript is always read whole. So after a turn, one above this size is read only if it has grown by
# this share, which keeps a session's cost in proportion to its length.
LARGE_BYTES, LEAST_GROWTH = 4_000_000, 0.05
# The agent that writes Claude Code's summary does no work of its own.
SUMMARIZER = "agent-acompact"


def chosen_model(choices: Choices) -> Model | None:
    # Not OPENAI_BASE_URL: a repository's settings can set variables for the host, and so for its hooks.
    return choose_model(choices.model, choices.model_command, choices.base_url or OPENAI_URL)


def do_job(session: Session, job: Job, path: Path, *, may_put_off: bool) -> None:
    """Raises if the job is to be tried again."""
    session = session._replace(name=job.session, transcript=job.transcript, agent=job.agent)
    learned = _learned_before(session)
    for subagent in _subagents(session):
        given = "".join(subagent.listed(GIVEN))
        sizes = _sizes(subagent.transcript, given)
        if sizes != learned.get(subagent.transcript):
            _learn_subagent(subagent, given)
            learned[subagent.transcript] = sizes
    sizes, before = _sizes(job.transcript, job.given), learned.get(job.transcript)
    if job.ended or job.reply or _is_due(sizes, before, may_put_off):
        _learn_session(session, job, path)
        learned[job.transcript] = sizes
    if job.ended:
        backlog.open_file(session).unlink(missing_ok=True)
    elif backlog.open_file(session).exists():
        backlog.save(OpenSession(job.transcript, job.session, job.agent, learned), backlog.open_file(session))


def _is_due(sizes: list[int], before: list[int] | None, may_put_off: bool) -> bool:
    if before and may_put_off and sizes[0] > LARGE_BYTES:
        return abs(sizes[0] - before[0]) >= sizes[0] * LEAST_GROWTH
    return sizes != before


def _sizes(transcript: str, given: str) -> list[int]:
    return [os.path.getsize(transcript) if os.path.exists(transcript) else 0, len(given)]


def _learned_before(session: Session) -> dict[str, list[int]]:
    with suppress(OSError, ValueError, TypeError):
        return OpenSession(**json.loads(backlog.open_file(session).read_bytes())).learned
    return {}


def _subagents(session: Session) -> list[Session]:
    """Those whose transcripts lie beside this session's. Codex's events name each of theirs instead."""
    transcript = Path(session.transcript)
    paths: list[Path] = []
    if session.host is CLAUDE_CODE:
        paths = sorted((transcript.parent / transcript.stem / "subagents").rglob("agent-*.jsonl"))
    elif session.host is GEMINI and (session_id := _gemini_session_id(transcript)):
        paths = sorted((transcript.parent / Path(session_id).name).glob("*.jsonl"))
    return [session._replace(transcript=str(path), agent=path.stem.removeprefix("agent-")) for path in paths]


def _gemini_session_id(transcript: Path) -> str:
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        return text_in(json.loads(file.readline()), "sessionId")
    return ""


def _learn_subagent(subagent: Session, given: str) -> None:
    """One that cannot be read must not hold up its parent."""
    try:
        runs = _read_runs(Job(subagent.transcript, given=given))
    except RbankError as fault:
        log_fault(fault)
        return
    _bank(subagent, learn(runs).experiences)


def _learn_session(session: Session, job: Job, path: Path) -> None:
    try:
        runs = _read_runs(job)
    except Exception as fault:
        if job.failed_reads + 1 < MOST_FAILED_READS:
            backlog.save(job._replace(failed_reads=job.failed_reads + 1), path)
            raise
        log_fault(f"gave up on a session after {MOST_FAILED_READS} attempts: {describe(fault)}")
        return
    has_model = session.choices.model or session.choices.model_command
    if runs and has_model and job.ended and not job.agent:
        # Before any call is paid for.
        open_store(session.writes).check_writable()
        # Counted first, so that a try which kills the worker counts too.
        job = job._replace(model_tries=job.model_tries + 1)
        backlog.save(job, path)
        _learn_with_model(runs, session, job.model_tries)
    else:
        _bank(session, learn(runs).experiences)


def _read_runs(job: Job) -> list[Transcript]:
    """Empty if nothing was said. A host may then never write the file that it names."""
    if not os.path.exists(job.transcript) or Path(job.transcript).name.startswith(SUMMARIZER):
        return []
    data = read_bytes(job.transcript)
    runs = parse_transcripts(data, job.transcript) if data.strip() else []
    if runs is None:
        raise RbankError(f"{job.transcript}: not a transcript")
    runs = [run for run in runs if any(each.typed or each.role == "tool_call" for each in run.messages)]
    if runs and job.reply and not _has_reply(runs[-1], job.reply):
        runs[-1].messages.append(Message("assistant", job.reply))
    for run in runs:
        # Not every host saves what a hook injected.
        run.messages.append(Message("system", job.given, hidden=True))
    return runs


def _has_reply(run: Transcript, reply: str) -> bool:
    """By its last line, since a host may report as one reply what it saves as several."""
    ending = reply.strip().rpartition("\n")[2]
    return any(message.role == "assistant" and ending in message.text for message in run.messages)


def _learn_with_model(runs: list[Transcript], session: Session, try_number: int) -> None:
    # Past the limit, only the answers that were paid for are used.
    settings = Settings(max_calls=0) if try_number > MOST_MODEL_TRIES else Settings()
    try:
        experiences, failures, _ = learn(runs, settings, chosen_model(session.choices))
    except RbankError as error:
        experiences, failures = [], [str(error)]
    _bank(session, experiences)
    if not failures:
        return
    if try_number < MOST_MODEL_TRIES:
        raise RbankError(failures[0])
    _bank(session, learn(runs).experiences)
    log_fault(f"a session was learned offline, after {MOST_MODEL_TRIES} tries with the model: {failures[0]}")


def _bank(session: Session, experiences: list[Experience]) -> None:
    if not experiences:
        return
    if keys := bank(open_store(session.writes), experiences).now_in_use:
        notices.add_news(session, keys)
        # The agent that taught them need not hear them at its next prompt.
        session.add_to(SEEN, keys)

"""The slow work that a hook leaves to a detached process: learning from sessions, and building indexes."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rbank.bank.add import bank
from rbank.errors import RbankError
from rbank.extract.learn import learn
from rbank.extract.settings import Settings
from rbank.hosts import backlog
from rbank.hosts.backlog import Job
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import Session
from rbank.llm.address import OPENAI_URL
from rbank.llm.backends import choose_model
from rbank.llm.model import Model
from rbank.pool.store import Store, open_store
from rbank.retrieve.retriever import Retriever
from rbank.system.files import read_bytes
from rbank.system.folders import private_folder
from rbank.system.projects import Choices
from rbank.transcripts.message import Message
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.transcript import Transcript

# Only a pool that cannot be written is tried without end, which costs nothing.
MOST_FAILED_READS = 5
MOST_MODEL_TRIES = 3
LOCK_WAIT_SECONDS = 3600


def work(session: Session) -> None:
    folder = private_folder(backlog.folder(session))
    if backlog.waiting(session):
        with FileLock(folder / "learn.lock", timeout=LOCK_WAIT_SECONDS):
            for path in backlog.waiting(session):
                try:
                    _do_job(session, path)
                except Exception as fault:
                    log_fault(f"a session was not learned, and will be tried again: {describe(fault)}")
                else:
                    path.unlink()
    # If another worker is building, there is no need to queue behind it.
    with suppress(Timeout), FileLock(folder / "index.lock", timeout=0):
        if session.choices.inject:
            Retriever(session.stores()).sync()


def chosen_model(choices: Choices) -> Model | None:
    # Not OPENAI_BASE_URL: a repository's settings can set variables for the host, and so for its hooks.
    return choose_model(choices.model, choices.model_command, choices.base_url or OPENAI_URL)


def _do_job(session: Session, path: Path) -> None:
    """Raises if the job is to be tried again."""
    try:
        job = Job(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        log_fault(f"{path}: damaged, so its session is not learned")
        return
    try:
        runs = _read_runs(job)
    except Exception as fault:
        if job.failed_reads + 1 < MOST_FAILED_READS:
            job._replace(failed_reads=job.failed_reads + 1).save(path)
            raise
        log_fault(f"gave up on a session after {MOST_FAILED_READS} attempts: {describe(fault)}")
        return
    if not runs:
        return
    store = open_store(session.writes)
    # Before any call is paid for.
    store.check_writable()
    if session.choices.model or session.choices.model_command:
        # Counted first, so that a try which kills the worker counts too.
        job = job._replace(model_tries=job.model_tries + 1)
        job.save(path)
        _learn_with_model(runs, store, session.choices, job.model_tries)
    else:
        bank(store, learn(runs).experiences)


def _read_runs(job: Job) -> list[Transcript]:
    """Empty if nothing was said. A host may then never write the file that it names."""
    data = read_bytes(job.transcript) if os.path.exists(job.transcript) else b""
    runs = parse_transcripts(data, job.transcript) if data.strip() else []
    if runs is None:
        raise RbankError(f"{job.transcript}: not a transcript")
    runs = [run for run in runs if any(each.typed or each.role == "tool_call" for each in run.messages)]
    for run in runs:
        # Not every host saves what a hook injected.
        run.messages.append(Message("system", job.given, hidden=True))
    return runs


def _learn_with_model(runs: list[Transcript], store: Store, choices: Choices, try_number: int) -> None:
    # Past the limit, only the answers that were paid for are used.
    settings = Settings(max_calls=0) if try_number > MOST_MODEL_TRIES else Settings()
    try:
        experiences, failures, _ = learn(runs, settings, chosen_model(choices))
    except RbankError as error:
        experiences, failures = [], [str(error)]
    if experiences:
        bank(store, experiences)
    if not failures:
        return
    if try_number < MOST_MODEL_TRIES:
        raise RbankError(failures[0])
    bank(store, learn(runs).experiences)
    log_fault(f"a session was learned offline, after {MOST_MODEL_TRIES} tries with the model: {failures[0]}")


if __name__ == "__main__":
    try:
        work(backlog.session_from_json(sys.argv[1]))
    except Exception as fault:
        log_fault(fault)

"""The slow work that a hook leaves to a detached process: learning from sessions, and building indexes."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rbank.bank.add import bank
from rbank.errors import RbankError
from rbank.extract.learn import learn
from rbank.hosts import backlog
from rbank.hosts.hosts import Host
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import Session
from rbank.llm.backends import choose_model
from rbank.pool.store import open_store
from rbank.retrieve.retriever import Retriever
from rbank.system.files import read_bytes, replace_file
from rbank.system.projects import Choices
from rbank.transcripts.message import Message
from rbank.transcripts.read import parse_transcripts

# Only for a transcript that cannot be read. A pool or a model that fails is tried until it works.
MOST_ATTEMPTS = 5
LOCK_WAIT_SECONDS = 3600


class UnreadableError(RbankError):
    pass


def work(session: Session) -> None:
    folder = backlog.folder(session)
    if backlog.waiting(session):
        with FileLock(folder / "learn.lock", timeout=LOCK_WAIT_SECONDS):
            for path in backlog.waiting(session):
                _attempt(session, path)
    # If another worker is building, there is no need to queue behind it.
    with suppress(Timeout), FileLock(folder / "index.lock", timeout=0):
        if session.choices.inject:
            Retriever(session.stores()).sync()


def learn_session(session: Session, transcript: str, given: str) -> None:
    try:
        runs = parse_transcripts(read_bytes(transcript), transcript)
    except RbankError as error:
        raise UnreadableError(str(error)) from error
    if runs is None:
        raise UnreadableError(f"{transcript}: not a transcript")
    for run in runs:
        # Not every host saves what a hook injected.
        run.messages.append(Message("system", given, hidden=True))
    choices = session.choices
    learned = learn(runs, model=choose_model(choices.model, choices.model_command, choices.base_url))
    if learned.experiences:
        bank(open_store(session.writes), learned.experiences)
    if learned.failures:
        raise RbankError(learned.failures[0])


def _attempt(session: Session, path: Path) -> None:
    try:
        job = json.loads(path.read_bytes())
    except ValueError:
        log_fault(f"{path}: damaged, so its session is not learned")
        path.unlink()
        return
    try:
        learn_session(session, job["transcript"], job["given"])
    except Exception as fault:
        job["attempts"] += 1
        if not isinstance(fault, UnreadableError) or job["attempts"] < MOST_ATTEMPTS:
            log_fault(f"a session was not learned, and will be tried again: {describe(fault)}")
            replace_file(path, json.dumps(job).encode())
            return
        log_fault(f"gave up on a session after {job['attempts']} attempts: {describe(fault)}")
    path.unlink()


if __name__ == "__main__":
    host, name, transcript, choices, reads, writes = json.loads(sys.argv[1])
    try:
        work(Session(Host(*host), name, transcript, Choices(*choices), reads, writes))
    except Exception as fault:
        log_fault(fault)

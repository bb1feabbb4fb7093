"""The detached process that does a hook's slow work: it works off the backlog, and builds indexes.

A folder has one worker at a time. Any other leaves at once, before it has loaded much.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rbank.hosts import backlog
from rbank.hosts.backlog import CATCH_UP, Job, OpenSession
from rbank.hosts.log import describe, log_fault
from rbank.hosts.session import Session
from rbank.system.folders import private_folder


def work(session: Session) -> None:
    folder = private_folder(backlog.folder(session))
    tried: set[Path] = set()
    # It looks again once it has let go of the lock, since the worker for a new job may have left meanwhile.
    while set(backlog.waiting(session)) - tried or (folder / CATCH_UP).exists():
        try:
            with FileLock(folder / "learn.lock", timeout=0):
                tried |= _work_off(session)
        except Timeout:
            return
    with suppress(Timeout), FileLock(folder / "index.lock", timeout=0):
        if session.choices.inject:
            from rbank.retrieve.retriever import Retriever

            retriever = Retriever(session.stores())
            # First the index that every start and every error needs.
            retriever.sync_triggers()
            retriever.sync()


def _work_off(session: Session) -> set[Path]:
    """Go through the jobs once. Returns those that it has looked at."""
    from rbank.hosts.learning import do_job

    request = backlog.folder(session) / CATCH_UP
    if catching_up := request.exists():
        request.unlink()
        _add_open_sessions(session)
    paths = backlog.waiting(session)
    for path, job in _newest_jobs(paths).items():
        # A turn's end calls no model, not even for a job that was left over.
        if job.model_tries and not catching_up:
            continue
        try:
            do_job(session, job, path)
        except Exception as fault:
            log_fault(f"a session was not learned, and will be tried again: {describe(fault)}")
        else:
            path.unlink()
    return set(paths)


def _add_open_sessions(session: Session) -> None:
    from rbank.learn.job import IDLE_SECONDS

    for path in backlog.folder(session).glob("*.open"):
        try:
            record = OpenSession(**json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            path.unlink()
            continue
        # A host writes no transcript until something is said.
        last_active = os.path.getmtime(record.transcript if os.path.exists(record.transcript) else path)
        other = session._replace(name=record.session, transcript=record.transcript, agent=record.agent)
        if other.agent_name != session.agent_name:
            backlog.add(other, ended=time.time() - last_active > IDLE_SECONDS)


def _newest_jobs(paths: list[Path]) -> dict[Path, Job]:
    """Quick turns leave several jobs for one transcript. The newest does for all, so the rest go."""
    newest: dict[tuple[str, bool], tuple[Path, Job]] = {}
    for path in paths:
        try:
            job = Job(**json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            log_fault(f"{path}: damaged, so its session is not learned")
            path.unlink()
            continue
        if older := newest.get((job.transcript, job.ended)):
            old_path, old = older
            job = job._replace(failed_reads=old.failed_reads, model_tries=old.model_tries)
            backlog.save(job, path)
            old_path.unlink()
        newest[job.transcript, job.ended] = path, job
    return dict(newest.values())


if __name__ == "__main__":
    try:
        work(backlog.session_from_json(sys.argv[1]))
    except Exception as fault:
        log_fault(fault)

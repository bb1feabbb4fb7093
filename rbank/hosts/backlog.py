"""The sessions that wait to be learned: a file each, which stays until its session is banked."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from rbank.hosts.hosts import HOSTS
from rbank.hosts.session import GIVEN, Session
from rbank.system.files import replace_file
from rbank.system.folders import data_folder, private_folder
from rbank.system.projects import Choices
from rbank.text.plain import digest


class Job(NamedTuple):
    transcript: str
    # The opening tags of the blocks that the session was given.
    given: str = ""
    failed_reads: int = 0
    model_tries: int = 0

    def save(self, path: Path) -> None:
        replace_file(path, json.dumps(self._asdict()).encode())


def folder(session: Session) -> Path:
    """In the data folder, since the cache may be deleted at any time. It may not exist yet."""
    return data_folder() / "backlog" / digest(session.host.name, session.writes, length=24)


def waiting(session: Session) -> list[Path]:
    """Those of this host and pool, oldest first."""
    return sorted(folder(session).glob("*.json")) if session.choices.learn else []


def add(session: Session) -> None:
    job = Job(session.transcript, session.recall(GIVEN) or "")
    job.save(private_folder(folder(session)) / f"{time.time_ns()}-{session.name}.json")


def session_to_json(session: Session) -> str:
    return json.dumps({**session._asdict(), "host": session.host.name, "choices": session.choices._asdict()})


def session_from_json(text: str) -> Session:
    fields = json.loads(text)
    return Session(**{**fields, "host": HOSTS[fields["host"]], "choices": Choices(**fields["choices"])})


def start_worker(session: Session) -> None:
    """It outlives the hook, and holds none of its pipes: the host would wait for them."""
    subprocess.Popen(
        [sys.executable, "-P", "-m", "rbank.hosts.worker", session_to_json(session)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )

"""What waits to be learned. A host, project and pool have one folder, with these files in it:

<time>-<agent>.json   a job, which stays until its transcript is banked
<agent>.open          a session that has not ended
catch-up              asks the worker to look at the open sessions, and to try failed jobs again
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

from rbank.hosts.hosts import HOSTS
from rbank.hosts.session import GIVEN, Session
from rbank.system.files import rename_over
from rbank.system.folders import data_folder, private_folder
from rbank.system.projects import Choices
from rbank.text.memory_tag import NOTE_OPENING

CATCH_UP = "catch-up"


class Job(NamedTuple):
    transcript: str
    # The session's name, and the subagent whose transcript this is.
    session: str = ""
    agent: str = ""
    ended: bool = True
    # The opening tags of the blocks that the agent was given.
    given: str = ""
    # The turn's last reply, if it has a note. The host may not have saved it yet.
    reply: str = ""
    failed_reads: int = 0
    model_tries: int = 0


class OpenSession(NamedTuple):
    transcript: str
    session: str
    agent: str


def folder(session: Session) -> Path:
    """In the data folder, since the cache may be deleted at any time. It may not exist yet."""
    return data_folder() / "backlog" / session.place


def waiting(session: Session) -> list[Path]:
    """The jobs, oldest first."""
    return sorted(folder(session).glob("*.json")) if session.choices.learn else []


def add(session: Session, *, ended: bool = True, reply: str = "") -> None:
    if not ended:
        note_open(session)
    job = Job(
        session.transcript,
        session.name,
        session.agent,
        ended,
        given="".join(session.listed(GIVEN)),
        reply=reply if NOTE_OPENING in reply.casefold() else "",
    )
    save(job, folder(session) / f"{time.time_ns()}-{session.agent_name}.json")


def open_file(session: Session) -> Path:
    return folder(session) / f"{session.agent_name}.open"


def note_open(session: Session) -> None:
    """So that it is learned even if its host is killed."""
    if session.choices.learn and session.transcript and not open_file(session).exists():
        save(OpenSession(session.transcript, session.name, session.agent), open_file(session))


def ask_to_catch_up(session: Session) -> bool:
    """At a session's start. Returns whether earlier ones have left anything for a worker."""
    others = set(folder(session).glob("*.open")) - {open_file(session)}
    if not session.choices.learn or not (others or waiting(session)):
        return False
    (folder(session) / CATCH_UP).touch()
    return True


def save(record: Job | OpenSession, path: Path) -> None:
    """In one step, but with no wait for the disk, which would hold up the turn."""
    temporary = private_folder(path.parent) / f"{os.urandom(4).hex()}.tmp"
    temporary.write_text(json.dumps(record._asdict()))
    rename_over(path, temporary)


def session_to_json(session: Session) -> str:
    return json.dumps({**session._asdict(), "host": session.host.name, "choices": session.choices._asdict()})


def session_from_json(text: str) -> Session:
    fields = json.loads(text)
    return Session(**{**fields, "host": HOSTS[fields["host"]], "choices": Choices(**fields["choices"])})


def start_worker(session: Session) -> None:
    """It outlives the hook, and holds none of its pipes: the host would wait for them."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "rbank.hosts.worker", session_to_json(session)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # On Windows: a hidden console of its own. With none, each program that it starts would open a window.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )

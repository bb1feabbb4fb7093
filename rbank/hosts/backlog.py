"""The sessions that wait to be learned: a file each, which stays until its session is banked."""

import json
import subprocess
import sys
import time
from pathlib import Path

from rbank.hosts.session import GIVEN, Session
from rbank.system.files import replace_file
from rbank.system.folders import cache_folder, private_folder
from rbank.text.plain import digest


def folder(session: Session) -> Path:
    return private_folder(cache_folder("backlog") / digest(session.host.name, session.writes, length=24))


def waiting(session: Session) -> list[Path]:
    """Those of this host and pool, oldest first."""
    return sorted(folder(session).glob("*.json")) if session.choices.learn else []


def add(session: Session) -> None:
    job = {"transcript": session.transcript, "given": session.recall(GIVEN) or "", "attempts": 0}
    replace_file(folder(session) / f"{time.time_ns()}-{session.name}.json", json.dumps(job).encode())


def start_worker(session: Session) -> None:
    """It outlives the hook, and holds none of its pipes: the host would wait for them."""
    subprocess.Popen(
        [sys.executable, "-P", "-m", "rbank.hosts.worker", json.dumps(session)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )

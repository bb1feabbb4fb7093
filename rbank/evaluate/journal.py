"""The finished runs of an unfinished evaluation, kept in the cache so that none is paid for twice."""

import threading
from contextlib import suppress
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.episodes import Episode
from rbank.system import jsonio
from rbank.system.folders import cache_folder


class Heading(NamedTuple):
    evaluation: str
    # The keys of the lessons under test, and a digest of all tasks' blocks.
    keys: list[str]
    blocks: str


class Journal:
    """Safe to share between threads. Writing to the pool after each run would cost more as the pool grew."""

    def __init__(self, name: str) -> None:
        self._path = cache_folder("evaluations") / f"{name}.jsonl"
        self._lock = threading.Lock()
        self.heading: Heading | None = None
        # By id.
        self.runs: dict[str, Episode] = {}
        for line in self._path.read_bytes().split(b"\n") if self._path.exists() else ():
            # rbank may have been killed in the middle of a line.
            with suppress(RbankError, ValueError):
                record = jsonio.loads(line)
                if "id" in record:
                    self.runs[record["id"]] = record
                else:
                    self.heading = Heading(**record)

    def begin(self, heading: Heading) -> None:
        self._path.write_bytes(jsonio.dumps(heading._asdict()))
        self.heading, self.runs = heading, {}

    def add(self, episode: Episode) -> None:
        with self._lock, self._path.open("ab") as file:
            file.write(b"\n" + jsonio.dumps(episode))
            self.runs[episode["id"]] = episode

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

"""One agent in a session: which pools a hook may act on, and what it remembers between events."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rbank.hosts.hosts import Host
from rbank.pool.store import PERSONAL, Store, absolute_location, open_store
from rbank.system.folders import cache_folder
from rbank.system.projects import Choices, set_up_project
from rbank.text.plain import digest

Event = dict[str, Any]

KEEP_DAYS, DAY = 30, 86400
# The lists that are kept for each agent. GIVEN has the opening tag of every block that it was given. SEEN
# has the keys of the lessons that it has had since its last compaction, and WARNED those it had at an error.
GIVEN, SEEN, WARNED = "given", "seen", "warned"
# Whether it has had the standing lessons and the invitation to note.
GREETED = "greeted"


class Session(NamedTuple):
    host: Host
    # A digest, since the host's id becomes a file name.
    name: str
    transcript: str
    choices: Choices
    # The pools to search, and the one to learn into.
    reads: list[str]
    writes: str
    # Where the agent works.
    folder: str = ""
    # A subagent's id. It has its parent's session, but not its parent's context.
    agent: str = ""
    # The root of the project that was set up. Empty if the hook was given its pool.
    project: str = ""

    @property
    def place(self) -> str:
        """A name that all sessions of this host, project and pool share."""
        return digest(self.host.name, self.project, self.writes, length=24)

    @property
    def agent_name(self) -> str:
        return f"{self.name}-{digest(self.agent)}" if self.agent else self.name

    @property
    def names_its_pool(self) -> bool:
        """As a hook does that a person wrote, and none of `setup`'s."""
        return not self.project

    def stores(self) -> list[Store]:
        return [open_store(location) for location in self.reads]

    def recall(self, part: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads(self._path(part).read_bytes())
        return None

    def remember(self, part: str, value: object) -> None:
        """A file for each part, so that two events at once do not undo each other."""
        self._path(part).write_text(json.dumps(value))

    def forget(self, *parts: str) -> None:
        with suppress(OSError):
            for part in parts:
                self._path(part).unlink(missing_ok=True)

    def listed(self, part: str) -> list[str]:
        with suppress(OSError, ValueError):
            return [json.loads(line) for line in self._path(part).read_bytes().splitlines()]
        return []

    def add_to(self, part: str, entries: Iterable[str]) -> None:
        """It appends, since the hooks of parallel tool calls run at once."""
        # With an unwritable cache a lesson may come twice, which is better than never.
        with suppress(OSError), self._path(part).open("a") as file:
            file.write("".join(f"{json.dumps(entry)}\n" for entry in entries))

    def _path(self, part: str) -> Path:
        return cache_folder("sessions") / f"{self.agent_name}.{part}"


def text_in(record: object, field: str) -> str:
    """A field of an event, or "" if it is no text."""
    value = record.get(field) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def folder_of(event: Event) -> Path:
    return Path(text_in(event, "cwd") or ".").absolute()


def path_in(event: Event, field: str) -> str:
    name = text_in(event, field)
    return name and str(folder_of(event) / Path(name).expanduser())


def find_session(host: Host, event: Event, pool: str | None) -> Session | None:
    """None unless the call names a pool or this user set the project up. RBANK_POOL does not count."""
    folder = folder_of(event)
    project = set_up_project(folder)
    choices = project.hosts().get(host.name) if project else None
    if pool == PERSONAL and project:
        pool = str(project.personal_pool)
    if pool:
        writes = absolute_location(pool)
        choices, reads, root = choices or Choices(writes), [writes], ""
    elif project and choices:
        reads = [choices.pool, *project.own_pools()]
        writes = reads[0] if choices.shared else reads[1]
        root = str(project.root)
    else:
        return None
    transcript = path_in(event, "transcript_path")
    name = digest(host.name, writes, str(event.get("session_id") or transcript), length=24)
    agent = text_in(event, "agent_id")
    return Session(host, name, transcript, choices, reads, writes, str(folder), agent, root)


def clear_old_sessions() -> None:
    """Once a day at most: a month of sessions and their subagents leaves thousands of files."""
    folder = cache_folder("sessions")
    last_time = folder / "cleared"
    if last_time.exists() and last_time.stat().st_mtime > time.time() - DAY:
        return
    last_time.touch()
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEEP_DAYS * DAY:
                path.unlink()

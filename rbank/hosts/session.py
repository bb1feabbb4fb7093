"""One session of an agent: which pools a hook may act on, and what it remembers between events."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rbank.hosts.hosts import Host
from rbank.pool.items import as_text
from rbank.pool.store import PERSONAL, Store, absolute_location, open_store
from rbank.system.folders import cache_folder
from rbank.system.projects import Choices, set_up_project
from rbank.text.plain import digest

KEEP_DAYS = 30
# What a session remembers: the opening tags of the blocks it was given, the keys of the lessons that it has
# had since its last compaction, and a briefing to give back.
GIVEN, SEEN, BRIEFING = "given", "seen", "briefing"


class Session(NamedTuple):
    host: Host
    # A digest, since the host's id becomes a file name.
    name: str
    transcript: str
    choices: Choices
    # The pools to search, and the one to learn into.
    reads: list[str]
    writes: str

    def stores(self) -> list[Store]:
        return [open_store(location) for location in self.reads]

    def recall(self, part: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads(self._path(part).read_bytes())
        return None

    def remember(self, part: str, value: object) -> None:
        """None forgets. A file for each part, so that two events at once do not undo each other."""
        if value is None:
            self._path(part).unlink(missing_ok=True)
        else:
            self._path(part).write_text(json.dumps(value))

    def _path(self, part: str) -> Path:
        return cache_folder("sessions") / f"{self.name}.{part}"


def find_session(host: Host, event: dict[str, Any], pool: str | None) -> Session | None:
    """None unless the call names a pool or this user set the project up. RBANK_POOL does not count."""
    folder = Path(as_text(event.get("cwd")) or ".").absolute()
    project = set_up_project(folder)
    choices = project.hosts().get(host.name) if project else None
    if pool == PERSONAL and project:
        pool = str(project.personal_pool)
    if pool:
        writes = absolute_location(pool)
        choices, reads = choices or Choices(writes), [writes]
    elif project and choices:
        reads = [choices.pool, *project.own_pools()]
        writes = reads[0] if choices.shared else reads[1]
    else:
        return None
    transcript = as_text(event.get("transcript_path"))
    name = digest(host.name, writes, as_text(event.get("session_id")) or transcript, length=24)
    return Session(
        host, name, transcript and str(folder / Path(transcript).expanduser()), choices, reads, writes
    )


def clear_old_sessions() -> None:
    for path in cache_folder("sessions").iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEEP_DAYS * 86400:
                path.unlink()

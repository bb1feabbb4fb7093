"""One file to learn from, and what came of all of them."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rbank.learn.record import Version

if TYPE_CHECKING:
    from rbank.llm.asking import Usage
    from rbank.pool.items import StoredLesson

# A session that has been silent for so long counts as ended.
IDLE_SECONDS = 12 * 3600
# Reading less than this whole takes a few hundredths of a second.
LONG_SESSION_BYTES = 2_000_000


class Job(NamedTuple):
    path: str
    # From before it is read, so that what is written meanwhile counts as new. None for a pipe.
    version: Version | None
    # The user named it, and not just a folder that holds it; and named nothing else.
    named: bool = False
    alone: bool = False
    given: str = ""
    last_reply: str = ""
    # Its host has said that the session is over.
    ended: bool = False

    @property
    def size(self) -> int:
        return self.version[0] if self.version else 0

    @property
    def is_long_and_open(self) -> bool:
        """Whether it may be a session that will grow, and is worth a bookmark."""
        if self.ended or not self.version or not self.path.endswith(".jsonl"):
            return False
        size, changed_ns = self.version
        return size >= LONG_SESSION_BYTES and time.time() - changed_ns / 1e9 < IDLE_SECONDS


@dataclass
class Learning:
    # Files that were looked at, new or not.
    files: int = 0
    # Runs that were new, or had grown.
    runs: int = 0
    # All that went into the pool, in whatever state, and how many of those wait for review.
    added: "list[StoredLesson]" = field(default_factory=list)
    proposed: int = 0
    # The keys of the lessons that agents are given from now on.
    now_in_use: list[str] = field(default_factory=list)
    # A file with a problem is read again next time.
    problems: list[str] = field(default_factory=list)
    # Runs that were not sent to the model, as its calls had reached the cap or been refused.
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    usage: "Usage | None" = None

    def to_json(self) -> dict[str, int]:
        return {"runs": self.runs, "added": len(self.added), "proposed": self.proposed}

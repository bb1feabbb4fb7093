"""One call of `bank` at work on a pool: what its steps share, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rbank.pool.curation import PROPOSED
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.pool.items import StoredLesson
from rbank.pool.ledger import Ledger


@dataclass
class Banking:
    # All that went into the pool, in whatever state.
    added: list[StoredLesson] = field(default_factory=list)
    # How many of those wait for review.
    proposed: int = 0
    # The keys of the lessons that agents are given from now on: new ones, and proposed ones now confirmed.
    now_in_use: list[str] = field(default_factory=list)
    duplicates: int = 0
    # The keys of the lessons that the duplicates repeat.
    repeated: list[str] = field(default_factory=list)
    # Among the duplicates: lessons that `forget` has banned.
    forgotten: int = 0
    # New or updated.
    episodes: int = 0
    # For each run that the pool had under another id, that id.
    known_as: dict[str, str] = field(default_factory=dict)
    # The lines and files that could not be read, and what else is worth saying of the input.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, key: str, *, banned: bool = False) -> None:
        self.duplicates += 1
        self.forgotten += banned
        self.repeated.append(key)

    def to_json(self) -> dict[str, int]:
        counts = {"added": len(self.added), "duplicates": self.duplicates, "episodes": self.episodes}
        return {**counts, "proposed": self.proposed} if self.proposed else counts


class Change:
    def __init__(self, pool: Pool, episodes: Sequence[Episode], now: str) -> None:
        self.pool = pool
        # The runs of this call, which may or may not be new to the pool.
        self.episodes = episodes
        self.now = now
        self.result = Banking()
        # The keys of the standing, error and proposed lessons that this call added or gave new support.
        self.learned: list[str] = []
        self._ledger: Ledger | None = None
        self._held_before: set[str] = set()
        self._live_before: set[str] = set()

    @property
    def ledger(self) -> Ledger:
        """Opening it reads every lesson, so a step first checks that it has something to do."""
        if self._ledger is None:
            self._ledger = Ledger(self.pool)
            self._held_before = set(self._ledger.items)
            self._live_before = {lesson.key for lesson in self._ledger.live()}
        return self._ledger

    def save(self) -> None:
        if self._ledger:
            self._ledger.save()

    def finish(self) -> Banking:
        """Save, and count whatever any step put in the ledger."""
        self.save()
        self.result.now_in_use = [lesson.key for lesson in self.result.added]
        if ledger := self._ledger:
            live = (lesson.key for lesson in ledger.live())
            self.result.now_in_use += [key for key in live if key not in self._live_before]
            new = [lesson for key, lesson in ledger.lessons.items() if key not in self._held_before]
            self.result.added += new
            self.result.proposed = sum(ledger.state(lesson.key) == PROPOSED for lesson in new)
        return self.result

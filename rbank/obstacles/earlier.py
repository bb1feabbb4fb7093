"""What a run's earlier steps showed, so that its later ones can be observed without them. It is redacted."""

import msgspec

from rbank.obstacles.record import Remedy

# A remedy, after the number of steps that came between it and the failure.
Found = tuple[int, Remedy]


class Sighting(msgspec.Struct):
    """One failed try, and what came after it."""

    # Of its call, among the run's messages.
    place: int
    error: str
    call: str
    tried: str
    # A bug or a slip.
    is_ordinary: bool
    remedies: list[Found]
    # What merely came next, where nothing shows a cure.
    followed: list[Found]
    mended: bool
    passed_unaided: bool


class Tally(msgspec.Struct):
    """How often a run met one obstacle, with its first try and its last few."""

    tries: int = 0
    sightings: list[Sighting] = []


class Earlier(msgspec.Struct):
    # It covers the steps before this place among the messages.
    until: int = 0
    failed_steps: int = 0
    # By obstacle, in the order of meeting.
    tallies: dict[str, Tally] = {}
    # The commands that worked at the first try, and those that did not.
    worked: list[str] = []
    failed: set[str] = set()
    # The names of the files that were written whole, and of those among them that rewrite other files.
    written: set[str] = set()
    rewriters: set[str] = set()
    # The project's files were as the run found them.
    is_unchanged: bool = True


NOTHING_EARLIER = Earlier()

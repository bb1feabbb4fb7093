"""How long a sentence binds the agent."""

from enum import IntEnum


class Grade(IntEnum):
    NONE = 0
    # It binds the work in hand, so a briefing keeps it.
    SESSION = 1
    # It may hold in later sessions too, so it is proposed.
    PERHAPS_LASTING = 2
    # It plainly holds in later sessions, so it becomes a standing lesson.
    LASTING = 3

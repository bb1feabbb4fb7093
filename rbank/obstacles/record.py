"""What an episode keeps of a failure and of what followed it."""

from collections.abc import Mapping
from typing import Any

import msgspec

# How a failure was got past.
INSTEAD = "instead"  # by another command, or the same one changed
BEFORE = "before"  # by doing something else first
EDIT = "edit"  # by a change to the code
ARGUMENT = "argument"  # by calling the tool differently
HEED = "heed"  # by doing what the harness said
FOLLOWED = "followed"  # perhaps by this, which merely came next
KNOWN = "known"  # not at all: it fails whatever the task
# In front of a key: the remedy is to leave this word out.
WITHOUT = "without "
# The key of a failure that was seen with the run's own changes out of the way.
UNCHANGED = "before any change"


class Remedy(msgspec.Struct, omit_defaults=True):
    how: str
    # What it changed, in a form that is the same from run to run. Runs vote for these.
    keys: list[str]
    # The instruction, without its reason.
    advice: str
    # This run alone shows that it was the cure.
    proven: bool = False

    @property
    def is_replacement(self) -> bool:
        """Whether the failed command is given up for another."""
        return self.how == INSTEAD and self.advice.startswith("Use ")


class Meeting(msgspec.Struct, omit_defaults=True):
    """One run's meeting with one obstacle. All its text is redacted, and its paths are the project's own."""

    # Which obstacle: the failure's signature, with the call where that says too little.
    obstacle: str
    error: str
    # The name of the command or tool that failed, and the whole command.
    call: str
    tried: str = ""
    # From the failed step up to the one that got past it.
    steps: int = 1
    remedies: list[Remedy] = []
    # The same command passed later in the run.
    mended: bool = False


def meetings_of(episode: Mapping[str, Any]) -> list[Meeting]:
    """Records that cannot be read are passed over here, and reported by `validate`."""
    try:
        return msgspec.convert(episode.get("obstacles") or [], list[Meeting])
    except msgspec.ValidationError:
        return []

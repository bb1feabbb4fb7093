"""What an episode keeps of a failure and of what followed it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from rbank.text.risk import is_risky

# How a failure was got past.
INSTEAD = "instead"  # by another command, or the same one changed
BEFORE = "before"  # by doing something else first
EDIT = "edit"  # by a change to the code
ARGUMENT = "argument"  # by calling the tool differently
HEED = "heed"  # by doing what the harness said
FOLLOWED = "followed"  # perhaps by this, which merely came next
KNOWN = "known"  # not at all: it fails whatever the task
# From the least useful to the most.
KINDS = (FOLLOWED, KNOWN, HEED, EDIT, ARGUMENT, BEFORE, INSTEAD)
# In front of a key: the remedy is to leave this word out.
WITHOUT = "without "
# The key of a failure that was seen with the run's own changes out of the way.
UNCHANGED = "before any change"
# In place of the error, where no line of the output says what went wrong. What mended it still counts.
UNEXPLAINED = "no known error"

# Every vote for a remedy asks this, mostly of the same words.
_is_risky_advice = lru_cache(4096)(is_risky)


class Remedy(msgspec.Struct, omit_defaults=True):
    how: str
    # What it changed, in a form that is the same from run to run. Runs vote for these.
    keys: list[str]
    # The instruction, without its reason.
    advice: str
    # This run alone shows that it was the cure.
    proven: bool = False
    # The run took a risk on the way, which the advice may not show.
    risky: bool = False

    def __post_init__(self) -> None:
        if self.how not in KINDS:
            raise ValueError(f"`how` must be one of {', '.join(KINDS)}")
        if not self.advice.strip():
            raise ValueError("`advice` is empty")

    @property
    def is_safe(self) -> bool:
        return not self.risky and not _is_risky_advice(self.advice)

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
    steps: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 1
    remedies: list[Remedy] = []
    # The same command passed later in the run.
    mended: bool = False
    # It passed though nothing had been done about it.
    passed_unaided: bool = False


class Evidence(msgspec.Struct):
    """The fields of an episode from which lessons are derived."""

    obstacles: list[Meeting] | None = None
    commands: list[str] | None = None


def fault_in(episode: Mapping[str, Any]) -> str:
    """Why the episode's evidence cannot be read, or ""."""
    try:
        msgspec.convert(episode, Evidence)
    except msgspec.ValidationError as error:
        return str(error).replace("`$.", "`")
    return ""


def meetings_of(episode: Mapping[str, Any]) -> list[Meeting]:
    """Records that cannot be read are passed over here, and reported by `validate`."""
    try:
        return msgspec.convert(episode.get("obstacles") or [], list[Meeting])
    except msgspec.ValidationError:
        return []

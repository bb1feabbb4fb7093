"""What a caller may give as runs: the names of files or folders, or one conversation's messages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rbank.errors import RbankError

# A list of OpenAI or Anthropic messages, or an object with such a list as `messages`.
Messages = Sequence[Mapping[str, Any]] | Mapping[str, Any]
Run = str | Path | Messages
Runs = Run | Sequence[str | Path]


def names_in(runs: Runs) -> list[str] | None:
    """The files and folders that are meant, or None for messages."""
    if isinstance(runs, str | Path):
        return [str(runs)]
    if not runs:
        raise RbankError("no run was given; give a file, a folder or the messages of a conversation")
    if isinstance(runs, list | tuple) and all(isinstance(each, str | Path) for each in runs):
        return [str(each) for each in runs]
    return None

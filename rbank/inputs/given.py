"""What a caller may give as runs: the names of files or folders, or one conversation's messages."""

import re
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any

from rbank.errors import RbankError

# A message list, an object with one as `messages`, a framework's result, or the JSON of any of these.
Messages = Any
Run = str | Path | Messages
Runs = Run | Sequence[str | Path]


def names_in(runs: Runs) -> list[str] | None:
    """The files and folders that are meant, or None for messages."""
    if isinstance(runs, str) and re.match(r'[\s\[]*+\{\s*+"', runs):
        return None
    if isinstance(runs, str | Path):
        return [str(runs)]
    if runs is None or (isinstance(runs, Sized) and len(runs) == 0):
        raise RbankError("no run was given; give a file, a folder or the messages of a conversation")
    if isinstance(runs, list | tuple) and all(isinstance(each, str | Path) for each in runs):
        return [str(each) for each in runs]
    return None

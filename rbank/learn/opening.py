"""Where and when a session began, from the first lines of its file."""

import os
import re
from itertools import islice
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.system import files, jsonio

# A file may open with bookkeeping.
LOOK_AHEAD = 50
HEAD_BYTES = 1 << 16
LONGEST_LINE = 1 << 25
TIME = rb'"(?:timestamp|startTime)": ?"(\d{4}-\d\d-\d\dT[\d:.]+)'
# The oldest Codex rollouts name their folder only in a message.
FOLDER_IN_TEXT = rb"<cwd>([^<\n]+)</cwd>"


class Origin(NamedTuple):
    folder: str
    # The address of its repository, where the host saves that.
    remote: str = ""


def origin_of(path: str) -> Origin | None:
    """Of a session of Claude Code or Codex. None if the file does not say, or not yet."""
    try:
        with files.open_expanded(path) as file:
            for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), LOOK_AHEAD):
                if b"cwd" in line and (origin := _origin_in(line)):
                    return origin
    except RbankError:
        return None
    return None


def start_of(path: str) -> str:
    """A time in ISO form, to sort by. Empty if there is none near the start."""
    # What is read from a pipe is gone.
    if not os.path.isfile(path):
        return ""
    try:
        with files.open_expanded(path) as file:
            found = re.search(TIME, file.read(HEAD_BYTES))
            # A pasted image may fill the first line, ahead of its time.
            found = found or re.search(TIME, file.readline(LONGEST_LINE))
    except RbankError:
        return ""
    return found[1].decode() if found else ""


def _origin_in(line: bytes) -> Origin | None:
    try:
        record: Any = jsonio.loads(line)
        match record:
            case {"payload": {"cwd": str(folder), "git": {"repository_url": str(remote)}}}:
                return Origin(folder, remote)
            case {"cwd": str(folder)} | {"payload": {"cwd": str(folder)}}:
                return Origin(folder)
            case {"role": "user"} if named := re.search(FOLDER_IN_TEXT, line):
                return Origin(jsonio.loads(b'"%s"' % named[1]))
    except RbankError:
        # A damaged line.
        return None
    return None

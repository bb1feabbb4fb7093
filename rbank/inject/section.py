"""One marked section of a file that people also edit, such as AGENTS.md."""

import json
import re
from pathlib import Path

from rbank.errors import RbankError
from rbank.system import files
from rbank.text.marked_section import END, START, find_section, unclosed_line

# What the markers add to a section's text.
MARKERS_SIZE = len(START) + len(END) + 2


def has_section(path: Path) -> bool:
    """Whether the file holds a block that an empty one would erase."""
    if not path.is_file():
        return False
    data = files.read_bytes(path)
    text = data.decode(_codec(data)[0], "replace")
    try:
        section = find_section(text)
    except RbankError as error:
        raise RbankError(f"{path}: {error}") from error
    return section is not None and bool(text[section[0] : section[1]].strip())


def write_section(path: Path, text: str) -> bool:
    """Put `text` between the markers, leaving every other byte as it is. Returns whether the file changed."""
    data = files.read_bytes(path) if path.exists() else b""
    codec, errors = _codec(data)
    try:
        old = data.decode(codec, errors)
        new = _with_section(old, _contained(text))
    except UnicodeDecodeError as error:
        raise RbankError(f"{path}: byte {error.start} is not text; save the file as UTF-8") from error
    except RbankError as error:
        raise RbankError(f"{path}: {error}") from error
    if new == old:
        return False
    files.write_file(path, new.encode(codec, errors))
    return True


def _with_section(old: str, text: str) -> str:
    newline = "\r\n" if old.partition("\n")[0].endswith("\r") else "\n"
    inside = f"\n{text}".replace("\n", newline)
    if section := find_section(old):
        start, end = section
        return old[:start] + inside + old[end:]
    if not text:
        return old
    if (line := unclosed_line(old)) is not None:
        raise RbankError(f"line {line + 1}: this is never closed, and would swallow the lessons; close it")
    gap = newline if old.endswith("\n") else 2 * newline
    if old in ("", "\ufeff"):
        gap = ""
    return f"{old}{gap}{START}{inside}{END}{newline}"


def _contained(text: str) -> str:
    """The text, unable to end the section or to reach past it. It keeps its length, which is budgeted."""
    for marker in (START, END):
        text = text.replace(marker, marker.replace(":", " "))
    closed, closer, rest = text.rpartition("-->")
    text = closed + closer + rest.replace("<!--", "‹!--")
    if (first := unclosed_line(text)) is None:
        return text
    lines = text.split("\n")
    return "\n".join(lines[:first] + [_opening_nothing(line) for line in lines[first:]])


def _opening_nothing(line: str) -> str:
    line = re.sub(r"^( *)(`{3,}|~{3,})", lambda fence: fence[1] + "'" * len(fence[2]), line)
    # The HTML blocks that a blank line does not end.
    return re.sub(r"(?i)^( *)<(?=[!?]|pre|script|style|textarea)", r"\1‹", line)


def _codec(data: bytes) -> tuple[str, str]:
    """A codec and an error handler that give the same bytes back, byte-order mark included."""
    name: str = json.detect_encoding(data)
    if name.startswith("utf-8"):
        return "utf-8", "surrogateescape"
    if name in ("utf-16", "utf-32"):
        name += "-le" if data[0] == 0xFF else "-be"
    return name, "surrogatepass"

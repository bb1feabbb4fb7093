"""One marked section of a file that people also edit, such as AGENTS.md."""

import json
import re
from pathlib import Path

from rbank.errors import RbankError
from rbank.system import files

START, END = "<!-- rbank:start -->", "<!-- rbank:end -->"
# What the markers add to a section's text.
MARKERS_SIZE = len(START) + len(END) + 2


def write_section(path: Path, text: str) -> bool:
    """Put `text` between the markers, leaving every other byte as it is. Returns whether the file changed."""
    data = files.read_bytes(path) if path.exists() else b""
    codec, errors = _codec(data)
    try:
        old = data.decode(codec, errors)
    except UnicodeDecodeError as error:
        raise RbankError(f"{path}: byte {error.start} is not text; save the file as UTF-8") from error
    new = _with_section(old, text, path)
    if new == old:
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace_file(path, new.encode(codec, errors))
    except OSError as error:
        raise RbankError(f"{path}: cannot be written ({error.strerror})") from error
    return True


def _with_section(old: str, text: str, path: Path) -> str:
    newline = "\r\n" if old.partition("\n")[0].endswith("\r") else "\n"
    for marker in (START, END):
        text = text.replace(marker, marker.replace(":", " "))
    inside = f"\n{text}".replace("\n", newline)
    # Only a marker on a line of its own counts, so the file may speak of them.
    markers = list(re.finditer(rf"(?m)^\ufeff?[ \t]*({START}|{END})(?=[ \t]*\r?$)", old))
    if [marker[1] for marker in markers] == [START, END]:
        return old[: markers[0].end()] + inside + old[markers[1].start() :]
    if markers:
        line = old.count("\n", 0, markers[-1].start()) + 1
        raise RbankError(
            f"{path}: line {line}: the markers are not one {START} and then one {END}; mend or remove them"
        )
    if not text:
        return old
    gap = "" if old in ("", "\ufeff") else newline if old.endswith("\n") else 2 * newline
    return f"{old}{gap}{START}{inside}{END}{newline}"


def _codec(data: bytes) -> tuple[str, str]:
    """A codec and an error handler that give the same bytes back, byte-order mark included."""
    name = json.detect_encoding(data)
    if name.startswith("utf-8"):
        return "utf-8", "surrogateescape"
    order = "" if name.endswith("e") else "-le" if data[0] == 0xFF else "-be"
    return name + order, "surrogatepass"

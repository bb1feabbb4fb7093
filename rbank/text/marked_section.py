"""The markers round rbank's section of a Markdown file, and what could hide them."""

import re
from typing import TYPE_CHECKING

from rbank.errors import RbankError

if TYPE_CHECKING:
    from markdown_it.token import Token

START, END = "<!-- rbank:start -->", "<!-- rbank:end -->"
# Only a marker on a line of its own counts, so the file may speak of them.
MARKER = rf"(?m)^\ufeff?[ \t]*({START}|{END})(?=[ \t]*\r?$)"


def find_section(text: str) -> tuple[int, int] | None:
    """Where the text between the markers starts and ends. Markers in a code fence are only an example."""
    start = _first_marker(text, 0)
    if start is None:
        return None
    # Fences inside the section do not count: whatever it holds is about to be replaced.
    end = re.compile(MARKER).search(text, start.end())
    if start[1] != START or end is None:
        raise _unpaired(text, start)
    if stray := end if end[1] != END else _first_marker(text, end.end()):
        raise _unpaired(text, stray)
    return start.end(), end.start()


def unclosed_line(text: str) -> int | None:
    """The line, from 0, of a code fence or an HTML block that would swallow whatever followed this text."""
    last = blocks(f"{text}\n\nThe next paragraph.")[-1]
    return last.map[0] if last.map and last.type in ("fence", "html_block") else None


def blocks(text: str) -> "list[Token]":
    """The Markdown blocks of a text. Their line numbers are those of `text.split("\\n")`."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    return parser.parse(text.removeprefix("\ufeff").replace("\r", ""))


def _first_marker(text: str, position: int) -> re.Match[str] | None:
    markers = list(re.compile(MARKER).finditer(text, position))
    if not markers:
        return None
    fenced: set[int] = set()
    for block in blocks(text[position:]):
        if block.type == "fence" and block.map:
            fenced.update(range(*block.map))
    line = 0
    for marker in markers:
        line += text.count("\n", position, marker.start())
        position = marker.start()
        if line not in fenced:
            return marker
    return None


def _unpaired(text: str, marker: re.Match[str]) -> RbankError:
    line = text.count("\n", 0, marker.start()) + 1
    return RbankError(f"line {line}: the markers are not one {START} and then one {END}; mend or remove them")

"""Reads one of rbank's own briefings back into notes, so that distilling again loses nothing pinned."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.distill.notes import FILES, Line, Notes, Part
from rbank.distill.paths import LEFT_OUT_PATTERN, read_files
from rbank.distill.render import END, TITLE
from rbank.distill.rules import rule_line
from rbank.text.plain import printable
from rbank.text.redact import redact

PARTS = {part.value: part for part in Part}


class EarlierBriefing(NamedTuple):
    notes: Notes
    # What the message says before and after the briefing.
    rest: str


def find_briefing(text: str) -> EarlierBriefing | None:
    if f"{TITLE}\n## " not in text.replace("\r", ""):
        return None
    before, _, briefing = redact(printable(text)).partition(f"{TITLE}\n")
    lines, notes = iter(briefing.split("\n")), Notes()
    for heading, body in _sections(lines):
        part = PARTS.get(heading.partition(" (under ")[0], Part.SUMMARY)
        entries = [line[2:] for line in body if line.startswith("- ")]
        if part in (Part.FIRST, Part.LATEST) and body:
            if part is Part.FIRST:
                notes.first = body[0]
            else:
                notes.latest = body[0]
            entries = [line[2:] for line in body[1:] if line.startswith("- ")]
        elif part in FILES:
            entries, notes.left_out[part] = read_files(heading, entries)
        elif part is Part.SUMMARY:
            part, entries = Part.EARLIER, _paragraphs(body)
        for entry in entries:
            if entry and not re.fullmatch(LEFT_OUT_PATTERN, entry):
                notes.lines[part].append(rule_line(entry) if part is Part.RULES else Line(entry, 1))
    return EarlierBriefing(notes, "\n".join([before, *lines]).strip())


def _sections(lines: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """Each heading and its lines, up to the briefing's end. A request counts as one line."""
    heading, body = "", list[str]()
    for line in lines:
        if line == END:
            break
        if line.startswith("## "):
            yield heading, body
            heading, body = line[3:], []
        elif body or heading not in (Part.FIRST.value, Part.LATEST.value):
            body.append(line)
        elif re.fullmatch("~{3,}", line):
            body.append("\n".join(_until(line, lines)))
        else:
            body.append(line[1:-1])
    yield heading, body


def _until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if line == fence:
            return
        yield line


def _paragraphs(body: list[str]) -> list[str]:
    """A model's summary, a line at a time, with each heading joined to the line after it."""
    entries, label = [], ""
    for line in filter(None, map(str.strip, body)):
        if line.startswith("#"):
            label = f"{line.strip('#: ')}: "
        else:
            entries.append(label + line.removeprefix("- "))
            label = ""
    return entries

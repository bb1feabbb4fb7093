"""Which lessons a host gives its agent anyway, since they stand in a rules file that it loads."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

from rbank.hosts.hosts import CLAUDE_CODE, CODEX
from rbank.hosts.session import Session
from rbank.pool.items import StoredLesson
from rbank.system.repositories import checkout_of

# Codex loads no more than this, and the others' files are seldom longer.
MOST_BYTES = 32 * 1024
MOST_FILES = 20
# Claude Code and Gemini CLI also load a file that is named so.
IMPORT = r"(?<!\S)@(\S+\.md)\b"
# Where a rule can begin or end. In rbank's own section a key in brackets may follow it.
BREAK = r"\n|[.!?:;](?=[*_`]*\s)| \["


class RulesFile:
    def __init__(self, text: str) -> None:
        pieces = [" ".join(words) + " " for words in map(_words, re.split(BREAK, text)) if words]
        self._text = " " + "".join(pieces)
        self._breaks = {0, *accumulate(map(len, pieces))}

    def says(self, content: str) -> bool:
        """As whole sentences or lines: "Never use pnpm" does not say "Use pnpm"."""
        wanted = " " + " ".join(_words(content))
        at = -1
        while (at := self._text.find(f"{wanted} ", at + 1)) >= 0:
            if at in self._breaks and at + len(wanted) in self._breaks:
                return True
        return False

    def has_much_of(self, content: str) -> bool:
        """Importing puts a heading in front of a rule, and the file's own copy may have been reworded."""
        found = [pair in self._word_pairs for pair in pairwise(_words(content))]
        return bool(found) and sum(found) >= len(found) / 2

    @cached_property
    def _word_pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self._text.split()))


class LoadedRules:
    """It reads the files when it is first asked about a lesson."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def hold(self, lesson: StoredLesson) -> bool:
        for path, file in self._files.items():
            if file.says(lesson.content):
                return True
            if lesson.rules_file == path.name and file.has_much_of(lesson.content):
                return True
        return False

    @cached_property
    def _files(self) -> dict[Path, RulesFile]:
        files: dict[Path, RulesFile] = {}
        waiting = _paths(self._session)
        while waiting and len(files) < MOST_FILES:
            path = waiting.pop(0)
            if path in files or not (text := _read(path)):
                continue
            files[path] = RulesFile(text)
            if self._session.host is not CODEX:
                waiting += [path.parent / os.path.expanduser(name) for name in re.findall(IMPORT, text)]
        return files


def _paths(session: Session) -> list[Path]:
    """The user's own file, and those from the top of the repository down to the agent's folder."""
    host, folder = session.host, Path(session.folder)
    checkout = checkout_of(folder)
    top = checkout.root if checkout else folder
    folders = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
    paths = [host.settings_file().with_name(host.rules_files[0])]
    paths += [each / name for each in folders for name in host.rules_files]
    if host is CLAUDE_CODE and session.transcript and not session.agent:
        paths.append(Path(session.transcript).parent / "memory/MEMORY.md")
    if host is CODEX:
        overrides = [path.with_name("AGENTS.override.md") for path in paths]
        return [new if os.path.isfile(new) else old for old, new in zip(paths, overrides, strict=True)]
    return paths


def _read(path: Path) -> str:
    """A file that cannot be read holds nothing: at worst a lesson is said twice."""
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            return file.read(MOST_BYTES).decode(errors="replace")
    return ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())

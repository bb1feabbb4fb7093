"""Finds a project's sessions in the folders of Claude Code, Codex and Gemini CLI."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from rbank.errors import RbankError
from rbank.learn.belonging import Belonging
from rbank.learn.opening import Origin, origin_of
from rbank.system import jsonio
from rbank.system.files import read_bytes, read_text, replace_file
from rbank.system.folders import cache_folder
from rbank.system.projects import Project


def find_sessions(project: Project) -> list[str]:
    """Those that began in the project, its subfolders or its worktrees. Subagents' files are among them."""
    belonging = Belonging(project)
    origins = _origins([*_claude_code_files(), *_codex_files()])
    origins |= _gemini_origins(belonging.roots)
    belongs = cache(belonging.includes)
    return sorted(path for path, origin in origins.items() if belongs(origin))


def _claude_code_files() -> Iterator[str]:
    """Of all projects: its name for a project's folder is the same for `a/b`, `a-b` and `a_b`."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return _files_in(home / "projects", ".jsonl")


def _codex_files() -> Iterator[str]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    for name in ("sessions", "archived_sessions"):
        yield from _files_in(home / name, ".jsonl", ".jsonl.zst", ".jsonl.gz")


def _origins(paths: list[str]) -> dict[str, Origin]:
    """A session's first lines never change, so each file is opened once."""
    try:
        known = {path: Origin(*fields) for path, fields in jsonio.loads(read_bytes(_kept())).items()}
    except (OSError, RbankError, AttributeError, TypeError):
        known = {}
    origins = {path: origin for path in paths if (origin := known.get(path) or origin_of(path))}
    if origins != known:
        with suppress(OSError):
            replace_file(_kept(), jsonio.dumps({path: list(origin) for path, origin in origins.items()}))
    return origins


def _kept() -> Path:
    return cache_folder("history") / "origins.json"


def _gemini_origins(roots: list[Path]) -> dict[str, Origin]:
    """Gemini CLI has a folder for each place that it ran in, and its files do not always name that place."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    folders = sorted(home.glob("tmp/*/chats"))
    places = _gemini_places(home, roots) if folders else {}
    origins: dict[str, Origin] = {}
    for chats in folders:
        place = places.get(chats.parent.name)
        with suppress(RbankError):
            place = read_text(chats.parent / ".project_root").strip()
        if place:
            origins |= dict.fromkeys(_files_in(chats, ".json", ".jsonl"), Origin(place))
    return origins


def _gemini_places(home: Path, roots: list[Path]) -> dict[str, str]:
    """By their folders' names: a short one from its registry or, in older versions, a hash of the path."""
    from hashlib import sha256

    places: dict[str, str] = {}
    with suppress(RbankError, LookupError, AttributeError, TypeError):
        registry = jsonio.loads(read_bytes(home / "projects.json"))["projects"]
        places = {name: place for place, name in registry.items()}
    for place in [*places.values(), *map(str, roots)]:
        places[sha256(place.encode(errors="replace")).hexdigest()] = place
    return places


def _files_in(folder: Path, *endings: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder.absolute()):
        yield from (f"{parent}{os.sep}{name}" for name in names if name.endswith(endings))

"""What has been learned into a pool, so that only what is new is read.

The record lies outside the pool, which may be deleted, replaced or rolled back. So a file counts as learned
only while the pool still holds its runs.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.pool.store import Store, absolute_location
from rbank.system import jsonio
from rbank.system.files import STDIN, replace_file
from rbank.system.folders import data_folder, private_folder
from rbank.text.plain import digest

# A file's size, and the time of its last change.
Version = tuple[int, int]


class LearnedFile(msgspec.Struct, array_like=True):
    version: Version
    # A digest of the settings that it was read with.
    settings: str
    run_ids: list[str]
    # The opening tags of the blocks that a hook gave its session.
    given: str
    # False if it was last read from a bookmark.
    is_whole: bool = True


class LearnedRun(msgspec.Struct, array_like=True):
    occurred_at: str
    seconds: float
    is_judged: bool
    # How many of its messages there were, and whether a model has read them all.
    messages: int
    by_model: bool


class Contents(msgspec.Struct):
    files: dict[str, LearnedFile] = {}
    runs: dict[str, LearnedRun] = {}


class HeldRun(msgspec.Struct):
    """The few fields of a pool's episode that show how much of its run was learned."""

    id: Any = None
    duration_seconds: Any = None
    outcome: Any = None


class Record:
    def __init__(self, store: Store, pool: Pool) -> None:
        self._path = record_path(store)
        self._contents = Contents()
        # Without it, everything is read again, which changes nothing in the pool.
        with suppress(OSError, msgspec.DecodeError):
            self._contents = msgspec.json.decode(self._path.read_bytes(), type=Contents)
        self._contents.runs = _still_held(self._contents.runs, pool)

    def has_file(self, path: str, version: Version | None, settings: str, *, by_model: bool) -> bool:
        file = self._contents.files.get(path)
        if file is None or file.version != version or file.settings != settings:
            return False
        runs = [self._contents.runs.get(run_id) for run_id in file.run_ids]
        return all(run and (run.by_model or not by_model) for run in runs)

    def has_runs_of(self, path: str) -> bool:
        return bool(self._contents.files[path].run_ids)

    def was_read_whole(self, path: str) -> bool:
        return self._contents.files[path].is_whole

    def is_paid_for(self, run_id: str, messages: int) -> bool:
        """Its file may have been touched, moved or compressed since, with no new message in it."""
        run = self._contents.runs.get(run_id)
        return bool(run and run.by_model and run.messages >= messages)

    def given_to(self, path: str) -> str:
        file = self._contents.files.get(path)
        return file.given if file else ""

    def add_file(self, path: str, file: LearnedFile) -> None:
        self._contents.files[path] = file

    def add_run(self, episode: Episode, messages: int, *, by_model: bool) -> None:
        if not self.is_paid_for(episode["id"], messages):
            self._contents.runs[episode["id"]] = LearnedRun(
                occurred_at=episode.get("occurred_at") or "",
                seconds=episode.get("duration_seconds") or 0,
                is_judged=episode["outcome"] != "unknown",
                messages=messages,
                by_model=by_model,
            )

    def save(self) -> None:
        files = {path: file for path, file in self._contents.files.items() if os.path.exists(path)}
        contents = msgspec.to_builtins(Contents(files, self._contents.runs))
        private_folder(self._path.parent)
        replace_file(self._path, jsonio.dumps(contents))


def record_path(store: Store) -> Path:
    location = absolute_location(store.name)
    if "://" not in location:
        path = Path(location).resolve()
        if path.is_relative_to((data_folder() / "projects").resolve()):
            # Beside a personal pool, so that it comes along when the project moves.
            return path.with_suffix(".learned.json")
        location = str(path)
    return data_folder() / "learned" / f"{digest(location, length=24)}.json"


def version_of(path: str) -> Version | None:
    """None for a pipe, and for a file that is gone."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if path != STDIN and stat.S_ISREG(status.st_mode) else None


def _still_held(runs: dict[str, LearnedRun], pool: Pool) -> dict[str, LearnedRun]:
    try:
        episodes = msgspec.json.decode(pool.stored_text("episodes"), type=list[HeldRun] | None)
    except msgspec.DecodeError:
        episodes = msgspec.convert(pool.episodes, list[HeldRun])
    held = {str(episode.id): episode for episode in episodes or ()}
    # What the user has pruned must not come back.
    pruned_before = str(pool.curation.get("pruned_before") or "") if runs.keys() - held.keys() else ""
    kept = {}
    for run_id, run in runs.items():
        if _covers(held[run_id], run) if run_id in held else "" < run.occurred_at < pruned_before:
            kept[run_id] = run
    return kept


def _covers(held: HeldRun, run: LearnedRun) -> bool:
    """False if the pool has an earlier reading of the run, as after a `git checkout`."""
    seconds = held.duration_seconds if isinstance(held.duration_seconds, int | float) else 0
    return seconds >= run.seconds and (held.outcome != "unknown" or not run.is_judged)

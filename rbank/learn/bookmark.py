"""Where to go on reading a long session: an excerpt of its file, and the summary of the rest.

A bookmark is kept in the cache, and belongs to no pool. When it cannot be trusted, the file is read whole.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import msgspec
import xxhash

from rbank.errors import RbankError
from rbank.extract.settings import Settings
from rbank.learn.job import Job
from rbank.learn.past import Past, SoFar, brought_forward, for_excerpt, joined, tokens_in
from rbank.system.files import replace_file
from rbank.system.folders import BOOKMARKS, cache_folder
from rbank.text.plain import digest
from rbank.transcripts.message import Message
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.requests import first_request
from rbank.transcripts.transcript import Transcript

# The bytes that are tried first for each part of an excerpt.
FIRST_TRY = 16_000
# An excerpt is parsed several times, so with more of the file than this it would save nothing.
LARGEST_SHARE = 0.25
# Messages that an excerpt has before those that are still open. A finder may look back at them.
CONTEXT = 40
KEEP_DAYS = 7


class Bookmark(msgspec.Struct):
    # The excerpt is the bytes before `opening`, and those from `start` on. The file then ended at `end`.
    opening: int
    start: int
    end: int
    # Of the excerpt as it was, the settings and the program.
    check: str
    past: Past


def resume(job: Job, settings: Settings) -> SoFar | None:
    """The session as it is now, or None if it must be read whole."""
    try:
        mark = msgspec.json.decode(_path_for(job).read_bytes(), type=Bookmark)
        with open(job.path, "rb") as file:
            before = _read(file, 0, mark.opening) + _read(file, mark.start, mark.end)
            added = _read(file, mark.end, job.size)
    except (OSError, msgspec.DecodeError):
        return None
    if _check(before, settings) != mark.check:
        return None
    old, new = _session_in(before), _session_in(before + added)
    return joined(mark.past, old, new, job, settings) if old and new else None


def leave_bookmark(so_far: SoFar, job: Job, settings: Settings) -> None:
    """If no excerpt will do, the older bookmark stays, and is as good as it was."""
    with suppress(OSError), open(job.path, "rb") as file:
        if mark := _bookmark(so_far, file, job, settings):
            replace_file(_path_for(job), msgspec.json.encode(mark))
            _clear_old_bookmarks()


def _bookmark(so_far: SoFar, file: BinaryIO, job: Job, settings: Settings) -> Bookmark | None:
    """Ever longer excerpts go through the ordinary reader, until one reads as the session does."""
    transcript = so_far.run.transcript
    found = _opening(transcript, file, job.size)
    if not found:
        return None
    opening, opened = found
    past = brought_forward(so_far)
    for size in _sizes_to_try(job.size - len(opening)):
        start = _next_line(file, job.size - size)
        data = opening + _read(file, start, job.size)
        excerpt = _session_in(data)
        if not excerpt or not _stands_for(excerpt, transcript, past):
            continue
        # Codex saves running totals. Without a recent one, the next would count all tokens again.
        lacks_tokens = tokens_in(excerpt) == tokens_in(opened) != tokens_in(transcript)
        if not lacks_tokens:
            past = for_excerpt(past, transcript, excerpt)
            return Bookmark(len(opening), start, job.size, _check(data, settings), past)
    return None


def _opening(transcript: Transcript, file: BinaryIO, file_size: int) -> tuple[bytes, Transcript] | None:
    """Enough of the file's first lines to say which run it is."""
    for size in _sizes_to_try(file_size):
        data = _read(file, 0, _next_line(file, size))
        opened = _session_in(data)
        if opened and _identity(opened) == _identity(transcript):
            return data, opened
    return None


def _identity(run: Transcript) -> tuple[object, ...]:
    return run.run_id, run.started_at, run.cwd, run.is_subagent


def _stands_for(excerpt: Transcript, transcript: Transcript, past: Past) -> bool:
    needed = transcript.messages[max(past.steps.until - CONTEXT, 0) :]
    return (
        _identity(excerpt) == _identity(transcript)
        and excerpt.ended_at == transcript.ended_at
        and (bool(past.request) or first_request(excerpt) == first_request(transcript))
        and _without_ids(excerpt.messages[-len(needed) :]) == _without_ids(needed)
    )


def _without_ids(messages: list[Message]) -> list[Message]:
    """Where a file gives none, they are made from the line's number."""
    return [replace(message, id="", call_id="") for message in messages]


def _session_in(data: bytes) -> Transcript | None:
    try:
        # With the file's name, the reader would also read the session that a fork continues.
        runs = parse_transcripts(data, "the excerpt") or []
    except RbankError:
        return None
    return runs[0] if len(runs) == 1 else None


def _sizes_to_try(available: int) -> Iterator[int]:
    size = FIRST_TRY
    while size < available * LARGEST_SHARE:
        yield size
        size *= 2


def _next_line(file: BinaryIO, offset: int) -> int:
    file.seek(offset)
    return offset + len(file.readline())


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(max(end - start, 0))


def _check(excerpt: bytes, settings: Settings) -> str:
    # Another version of rbank may find other things, and this file is installed anew with it.
    program = f"{__file__} {os.path.getmtime(__file__)}"
    return digest(xxhash.xxh3_128_hexdigest(excerpt), repr(settings), program)


def _path_for(job: Job) -> Path:
    return cache_folder(BOOKMARKS) / f"{digest(os.path.abspath(job.path), length=24)}.json"


def _clear_old_bookmarks() -> None:
    for path in cache_folder(BOOKMARKS).iterdir():
        if path.stat().st_mtime < time.time() - KEEP_DAYS * 86400:
            path.unlink()

"""An agent that `eval` runs may save its sessions. To learn from those would teach the pool its own test."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rbank.system.folders import data_folder, private_folder
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import digest, folded
from rbank.transcripts.requests import first_request
from rbank.transcripts.transcript import Transcript

# Some hosts save whole seconds.
LEEWAY_SECONDS = 1


@contextmanager
def evaluating(prompt: str) -> Iterator[None]:
    """Note when an agent was at work on this prompt."""
    began = time.time()
    try:
        yield
    finally:
        private_folder(_folder())
        with _file_for(prompt).open("a") as file:
            file.write(f"{began} {time.time()}\n")


def was_evaluated(transcript: Transcript) -> bool:
    if not transcript.started_at or not _folder().is_dir():
        return False
    started = transcript.started_at.timestamp()
    try:
        lines = _file_for(first_request(transcript)).read_text().splitlines()
        spans = (map(float, line.split()) for line in lines)
        return any(began - LEEWAY_SECONDS <= started <= ended for began, ended in spans)
    except (OSError, ValueError):
        return False


def _folder() -> Path:
    return data_folder() / "evaluated"


def _file_for(prompt: str) -> Path:
    return _folder() / digest(folded(strip_blocks(prompt)))

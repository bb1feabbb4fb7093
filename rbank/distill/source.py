"""Finds the one run to distill."""

from typing import NamedTuple

from rbank.errors import RbankError
from rbank.system.files import STDIN, display_name, list_inputs, read_bytes
from rbank.text.plain import plural
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.transcript import Transcript


class Source(NamedTuple):
    transcript: Transcript
    # The file that holds it. A message list is sent on as it was saved, and a pipe can be read only once.
    data: bytes


def read_run(name: str | None, only: str | None = None) -> Source:
    """The only run in a file or folder, or the one with this number (from 1), id or task id."""
    runs = [source for path in list_inputs([name or STDIN]) for source in _runs_in(path)]
    if only and only in map(str, range(1, len(runs) + 1)):
        return runs[int(only) - 1]
    found = [run for run in runs if only in (None, run.transcript.run_id, run.transcript.task_id or "")]
    if len(found) == 1:
        return found[0]
    cause = "" if only is None else f", and {len(found) or 'none'} of them match {only[:80]!r}"
    labels = [f"{number}: {run.task_id or run.run_id}" for number, (run, _) in enumerate(runs[:4], 1)]
    raise RbankError(
        f"{display_name(name or STDIN)}: holds {plural(len(runs), 'run')}{cause}; choose one with --only, "
        f"by its number or id\n({', '.join(labels)}{', …' if runs[4:] else ''})"
    )


def _runs_in(path: str) -> list[Source]:
    data = read_bytes(path)
    if transcripts := parse_transcripts(data, path):
        return [Source(transcript, data) for transcript in transcripts]
    cause = "not a transcript" if transcripts is None else "nothing has been said in it yet"
    raise RbankError(
        f"{display_name(path)}: {cause}; give a session file, a list of messages or User:/Assistant: text"
    )

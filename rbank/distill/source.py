"""Finds the one run to distill."""

from typing import NamedTuple

from rbank.errors import RbankError
from rbank.inputs.batch import BadInput, Batch, File, RunChoice
from rbank.inputs.read import Runs
from rbank.system.files import STDIN, display_name
from rbank.text.plain import plural
from rbank.transcripts.episode import episode_of
from rbank.transcripts.transcript import Transcript

WANTED = "a transcript: a session file, a list of messages or User:/Assistant: text"
MOST_LISTED = 4


class SavedRun(NamedTuple):
    transcript: Transcript
    # The file that holds it. A message list is sent on as it was saved, and a pipe can be read only once.
    data: bytes


def read_run(name: str | None, only: str | None = None) -> SavedRun:
    """The only run in a file or folder, or the one with this number (from 1), id or task id."""
    name = name or STDIN
    choice = RunChoice([] if only is None else [only])
    found: dict[str, SavedRun] = {}
    labels, notes = [], []
    for item in Batch([name]).read(_read):
        if isinstance(item, BadInput):
            raise item.error
        runs, data = item
        notes += runs.notes
        for run in runs.transcripts:
            derived_task_id = episode_of(run)["task_id"] if only else None
            if choice.takes(run.run_id, run.task_id, derived_task_id):
                found[str(choice.seen)] = SavedRun(run, data)
            labels.append(f"{choice.seen}: {run.task_id or run.run_id}")
    if not labels:
        raise RbankError(notes[0] if notes else f"{name}: nothing has been said in its sessions yet")
    # A number that is also some task's id means the number.
    if only in found:
        return found[only]
    if len(found) == 1:
        return found.popitem()[1]
    cause = "" if only is None else f", and {len(found) or 'none'} of them match {only[:80]!r}"
    listed = ", ".join(labels[:MOST_LISTED]) + (", …" if len(labels) > MOST_LISTED else "")
    raise RbankError(
        f"{display_name(name)}: holds {plural(len(labels), 'run')}{cause}; choose one with --only, "
        f"by its number or id\n({listed})"
    )


def _read(file: File) -> tuple[Runs, bytes]:
    content = file.content()
    if not isinstance(content, Runs):
        raise file.refusal(content, WANTED)
    return content, file.data

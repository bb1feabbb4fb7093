"""Reads what `extract` is given, one file at a time."""

import re
from collections.abc import Iterator, Sequence

from rbank.bank.replies import experience_from_reply
from rbank.errors import NoLessonError, RbankError
from rbank.extract.prompts import is_own_call
from rbank.extract.runs import Result, Run, run_of
from rbank.extract.settings import Settings
from rbank.pool.episodes import parse_outcome
from rbank.replies.parse import reply_text
from rbank.system import files
from rbank.transcripts.read import parse_transcripts
from rbank.transcripts.transcript import Transcript

# A run to learn from, or what needs no learning: a reply's lessons, or why a file cannot be read.
Source = Run | Result


class Sources:
    """The runs and replies in these files. Among several a bad file is a failure; alone it is an error."""

    def __init__(self, names: Sequence[str] | None, settings: Settings, only: Sequence[str] = ()) -> None:
        parse_outcome(settings.labels.outcome)
        self._paths, self._settings, self._only = files.list_inputs(names), settings, set(only)
        self._alone = files.is_one_file(names)
        self._expected = len(self._paths)
        self._runs = self._chosen = 0

    def __length_hint__(self) -> int:
        """For a progress bar: a file counts as one run until it has been read."""
        return self._expected

    def __iter__(self) -> Iterator[Source]:
        for path in self._paths:
            try:
                sources = list(filter(self._is_wanted, _read(path, self._settings)))
            except RbankError as error:
                if self._alone:
                    raise
                sources = [Result(failure=str(error))]
            self._expected += len(sources) - 1
            yield from sources
            del sources
        if self._only and not self._chosen:
            raise RbankError(
                f"--only matches no run; give a number from 1 to {self._runs}, a run id or a task id"
            )

    def _is_wanted(self, source: Source) -> bool:
        if not self._only or isinstance(source, Result):
            return True
        self._runs += 1
        wanted = not self._only.isdisjoint((str(self._runs), source.episode["id"], source.episode["task_id"]))
        self._chosen += wanted
        return wanted


def source_of(transcript: Transcript, name: str, settings: Settings) -> Source:
    if is_own_call(transcript):
        return Result(note=f"{name}: one of rbank's own model calls, so it is left out")
    return run_of(transcript, name, settings)


def _read(path: str, settings: Settings) -> list[Source]:
    data, name = files.read_bytes(path), files.display_name(path)
    transcripts = parse_transcripts(data, path)
    if transcripts is None:
        return [_read_reply(files.decode(data, path), name, settings)]
    if not transcripts:
        return [Result(note=f"{name}: the transcript has no messages yet")]
    return [
        source_of(transcript, f"{name}, run {number}" if len(transcripts) > 1 else name, settings)
        for number, transcript in enumerate(transcripts, 1)
    ]


def _read_reply(text: str, name: str, settings: Settings) -> Result:
    try:
        return Result(
            [experience_from_reply(text, settings.labels, settings.most_lessons(1 + settings.contrast))]
        )
    except NoLessonError as error:
        is_json = re.match(r'\s*(?:\[\s*)?\{\s*"', text) and not re.search('(?i)"title"', text)
        if "\0" in text or (is_json and reply_text(text) == text.strip()):
            raise RbankError(
                f"{name}: neither a transcript nor a model's reply; `rbank extract --help` lists the formats"
            ) from error
        raise NoLessonError(f"{name}: {error}") from error

"""Reads what `extract` is given, one file at a time."""

from collections.abc import Iterator, Sequence

from rbank.bank.replies import read_reply
from rbank.errors import RbankError
from rbank.extract.runs import Result, Run, run_of
from rbank.extract.settings import Settings
from rbank.inputs.batch import BadInput, Batch, File, NoReply, RunChoice
from rbank.inputs.own_calls import is_own_call
from rbank.inputs.read import Prose, Reply, Runs, kind_of
from rbank.inputs.records import Records
from rbank.system import files
from rbank.text.memory_tag import find_markers
from rbank.transcripts.episode import memory_of
from rbank.transcripts.message import Message
from rbank.transcripts.transcript import Transcript

WANTED = "a transcript or a model's reply; `rbank extract --help` lists the formats"

# A run to learn from, or what needs no learning: a reply's lessons, or why a file cannot be read.
Source = Run | Result


class Sources:
    """The runs and replies in these files. Among several a bad file is a failure; alone it is an error."""

    def __init__(
        self,
        names: Sequence[str] | None,
        settings: Settings,
        only: Sequence[str] = (),
        given: str = "",
        last_reply: str = "",
    ) -> None:
        """The last two are what a hook knows and a host may not have saved.

        `given` has the opening tags of the blocks that the agent was given.
        """
        self._batch, self._settings, self._choice = Batch(names), settings, RunChoice(only)
        self._given, self._last_reply = given, last_reply
        self._expected = len(self._batch.paths)

    def __length_hint__(self) -> int:
        """For a progress bar: a file counts as one run until it has been read."""
        return self._expected

    def __iter__(self) -> Iterator[Source]:
        for item in self._batch.read(self._read):
            sources = [Result(failure=str(item.error))] if isinstance(item, BadInput) else item
            self._expected += len(sources) - 1
            yield from sources
            # One file's runs are let go before the next file is read.
            del item, sources
        for note in self._batch.notes():
            yield Result(note=note)
        if self._choice.only and not self._choice.chosen:
            raise RbankError(
                f"`only` matches no run; give a number from 1 to {self._choice.seen}, a run id or a task id"
            )

    def _read(self, file: File) -> Sequence[Source]:
        content = file.content()
        match content:
            case Runs(transcripts, notes):
                return [*(Result(note=note) for note in notes), *self._chosen_runs(transcripts, file.name)]
            case Reply() | Records(bare_lessons=True):
                self._batch.found_reply(file)
                most = self._settings.most_lessons(1 + self._settings.contrast)
                reply = read_reply(files.decode(file.data, file.path), file.name, self._settings.labels, most)
                if isinstance(content, Reply) and content.damage:
                    reply.notes.append(f"{content.damage}; only its whole lessons were read")
                return [Result(reply.experiences, note="; ".join(reply.notes) or None)]
            case Prose():
                raise NoReply(
                    f"{file.name}: no lesson found: this is {kind_of(content)}\n"
                    "Give a transcript, or a reply with a `## Title` and a `## Content`."
                )
        raise file.refusal(content, WANTED)

    def _chosen_runs(self, transcripts: list[Transcript], name: str) -> Iterator[Run]:
        if self._last_reply and transcripts and not has_reply(transcripts[-1], self._last_reply):
            transcripts[-1].messages.append(Message("assistant", self._last_reply))
        for number, transcript in enumerate(transcripts, 1):
            run = run_of(
                transcript, f"{name}, run {number}" if len(transcripts) > 1 else name, self._settings
            )
            if self._given:
                run.episode.update(memory_of(transcript, find_markers(self._given)))
            ids = transcript.run_id, transcript.task_id, run.episode["id"], run.episode["task_id"]
            if self._choice.takes(*ids):
                yield run


def has_reply(transcript: Transcript, reply: str) -> bool:
    """By its last line, since a host may report as one reply what it saves as several."""
    ending = reply.strip().rpartition("\n")[2]
    return any(message.role == "assistant" and ending in message.text for message in transcript.messages)


def source_of(transcript: Transcript, name: str, settings: Settings) -> Source:
    if is_own_call(transcript):
        return Result(note=f"{name}: one of rbank's own model calls, so it is left out")
    return run_of(transcript, name, settings)

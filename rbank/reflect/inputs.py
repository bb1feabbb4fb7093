"""Where the episodes come from: a pool, or files of any kind that hold some."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import msgspec

from rbank.errors import RbankError
from rbank.inputs.batch import BadInput, Batch, File
from rbank.pool.courses import Courses, has_course
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode, parse_episode, update_episode
from rbank.pool.serialize import split_list
from rbank.pool.store import Store
from rbank.progress import Progress, silent
from rbank.system import files, jsonio
from rbank.text.plain import folded

if TYPE_CHECKING:
    from rbank.transcripts.transcript import Transcript

WANTED = "transcripts, episode lines or a pool"

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e18)]


class RunError(msgspec.Struct, gc=False):
    message: str
    tool: str = ""


class RunFacts(msgspec.Struct, gc=False):
    """An episode in rbank's own spelling, which decodes and is checked several times faster than a dict."""

    id: Annotated[str, msgspec.Meta(min_length=1)]
    outcome: Literal["success", "failure", "partial", "unknown"]
    task_id: str | None = None
    task_type: str | None = None
    agent: str | None = None
    occurred_at: datetime | None = None
    duration_seconds: Amount | None = None
    tokens_used: Amount | None = None
    context_chars: Amount | None = None
    actions: tuple[str, ...] | None = None
    errors: tuple[RunError, ...] | None = None
    lessons_used: tuple[str, ...] | None = None
    lessons_withheld: tuple[str, ...] | None = None
    lesson_keys: dict[str, str] | None = None
    holdout: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    evaluation: str | None = None
    arm: str | None = None
    lesson_contents: tuple[str, ...] | None = None
    # Only `rbank.obstacles` reads these, and checks them as it does.
    obstacles: Any = None
    commands: Any = None


class Action(msgspec.Struct, gc=False):
    type: str


class LooseFacts(RunFacts, gc=False):
    """Also takes numbers as ids and objects as actions, as other programs write them."""

    id: Annotated[str, msgspec.Meta(min_length=1)] | int  # type: ignore[assignment]
    task_id: str | int | None = None  # type: ignore[assignment]
    actions: tuple[str | Action, ...] | None = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self.id = str(self.id)
        self.task_id = None if self.task_id is None else str(self.task_id)
        if self.actions and Action in map(type, self.actions):
            self.actions = tuple([each if isinstance(each, str) else each.type for each in self.actions])


LOOSE_DECODER = msgspec.json.Decoder(LooseFacts)


@dataclass
class Inputs:
    name: str
    runs: list[RunFacts] = field(default_factory=list)
    # They say what each lesson id means now, and which tasks taught it.
    pools: list[Pool] = field(default_factory=list)
    # Episodes and files that could not be read, each with its place.
    problems: list[str] = field(default_factory=list)
    # Worth saying, and no failure.
    notes: list[str] = field(default_factory=list)
    # By episode id, the transcript that it came from, where there were several.
    transcripts: dict[str, str] = field(default_factory=dict)
    courses: Courses = field(default_factory=Courses)

    def add_records(self, records: Iterable[Any], place: str) -> None:
        """Add episodes in any spelling, as JSON text or as dicts."""
        decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(RunFacts)
        for index, record in enumerate(records):
            try:
                if isinstance(record, dict):
                    self.runs.append(_respell(record))
                    continue
                try:
                    self.runs.append(decoder.decode(record))
                except ValueError:
                    # The rest are likely to be spelt as this one is.
                    decoder = LOOSE_DECODER
                    self.runs.append(_respell(jsonio.loads(bytes(record))))
            except RbankError as error:
                self.problems.append(f"{place}[{index}]: {error}")

    def add_pool(self, pool: Pool) -> None:
        self.pools.append(pool)
        records = split_list(pool.stored_text("episodes"))
        self.add_records(pool.episodes if records is None else records, f"{pool.name}: episodes")

    def distinct_runs(self) -> list[RunFacts]:
        """Each id once. A later reading of a run completes an earlier one, as it does in a pool."""
        if len({run.id for run in self.runs}) == len(self.runs):
            return self.runs
        by_id: dict[str, RunFacts] = {}
        for run in self.runs:
            if (old := by_id.setdefault(run.id, run)) != run:
                readings = (cast(Episode, msgspec.to_builtins(each)) for each in (old, run))
                by_id[run.id] = msgspec.convert(update_episode(*readings), RunFacts)
        return list(by_id.values())


def name_key(name: str) -> str:
    """The form in which names that differ only in case, spacing or Unicode form are equal."""
    return folded(unicodedata.normalize("NFKC", name))


def read_pool(store: Store) -> Inputs:
    if not store.local_file():
        raise RbankError(
            f"{store.name}: no such pool; bank some runs first, or name files (`-` for standard input)"
        )
    inputs = Inputs(store.name)
    inputs.add_pool(store.read())
    return inputs


def read_files(names: Sequence[str], store: Store, progress: Progress = silent) -> Inputs:
    """The episodes in these files. The store's pool is read only to know their lessons."""
    batch = Batch(names)
    total = len(batch.paths)
    inputs = Inputs(files.display_name(names[0]) if len(names) == 1 else f"{total:,} files")
    for done, failure in enumerate(batch.read(lambda file: _add_file(inputs, file)), 1):
        progress(done, total)
        if isinstance(failure, BadInput):
            if failure.path in batch.named:
                raise failure.error
            inputs.problems.append(str(failure.error))
    inputs.notes += batch.notes()
    if inputs.problems and not inputs.runs:
        raise RbankError(inputs.problems[0])
    may_have_lessons = any(run.lessons_used or run.lessons_withheld or run.obstacles for run in inputs.runs)
    if may_have_lessons and store.local_file():
        inputs.pools.append(store.read())
    return inputs


def observed_episode(transcript: "Transcript") -> Episode:
    """The run's episode with its obstacles, as `extract` would record it."""
    from rbank.obstacles.observe import add_failures
    from rbank.transcripts.episode import episode_of

    episode = episode_of(transcript)
    add_failures(episode, transcript, trusts_user=transcript.user_owns_project)
    return episode


def _add_file(inputs: Inputs, file: File) -> None:
    # These two can be far larger than any other input, so each has a quick way.
    if (runs := _bare_episodes(file.data)) is not None:
        inputs.runs += runs
    elif pool := _as_pool(file.data, file.name):
        inputs.add_pool(pool)
    else:
        episodes = [
            inputs.courses.place(each) if has_course(each) else each for each in _episodes_in(file, inputs)
        ]
        inputs.add_records(episodes, f"{file.name}: episodes")


def _episodes_in(file: File, inputs: Inputs) -> list[Episode]:
    from rbank.inputs.read import Runs
    from rbank.inputs.records import Records

    content = file.content()
    match content:
        case Runs(transcripts, notes):
            episodes = [observed_episode(transcript) for transcript in transcripts]
            inputs.notes += notes
            if file.name != inputs.name:
                inputs.transcripts |= {episode["id"]: file.name for episode in episodes}
            return episodes
        case Records(experiences, episodes, problems):
            inputs.problems += problems
            return episodes + [episode for experience in experiences for episode in experience.episodes]
    raise file.refusal(content, WANTED)


def _bare_episodes(data: bytes) -> list[RunFacts] | None:
    """The quick way through a file of nothing but sound episodes. Any other is left to the full readers."""
    records: list[Any] = split_list(data) or [line for line in data.split(b"\n") if line.strip()]
    try:
        first = msgspec.json.decode(records[0], type=dict[str, Any])
    except (ValueError, IndexError):
        return None
    # A transcript or an experience may have an id and an outcome too, but has lists of its own.
    strange = (value for key, value in first.items() if key not in RunFacts.__struct_fields__)
    if not {"id", "outcome"} <= first.keys() or any(isinstance(value, list) for value in strange):
        return None
    found = Inputs("")
    found.add_records(records, "")
    return None if found.problems else found.runs


def _as_pool(data: bytes, name: str) -> Pool | None:
    if b'"items"' not in data:
        return None
    try:
        pool = Pool(data, name)
    except RbankError:
        return None
    # One line of `extract` has items and episodes too.
    return None if {"task_id", "query"} & set(pool.stored_names()) else pool


def _respell(record: object) -> RunFacts:
    if not isinstance(record, dict):
        raise RbankError("an episode must be an object")
    try:
        return msgspec.convert(parse_episode(record), RunFacts)
    except ValueError as error:
        raise RbankError(f"not a sound episode ({error})") from error

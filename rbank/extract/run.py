"""One call of `extract`: from what the caller gave to what it taught, and what that took."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from rbank.errors import RbankError
from rbank.extract.facts import Facts, checked_reward, markers_in, with_facts
from rbank.extract.learn import prompt_for, record, stream
from rbank.extract.runs import Result, Run
from rbank.extract.settings import Settings, settings_from
from rbank.extract.sources import Source, Sources, source_of
from rbank.inputs.given import Runs, names_in
from rbank.llm.asking import Asker, DryRun, Usage
from rbank.llm.model import Model
from rbank.pool.lessons import Experience
from rbank.progress import Progress, silent
from rbank.system.files import is_one_file
from rbank.text.handouts import Handouts
from rbank.text.memory_tag import Marker
from rbank.text.plain import as_list
from rbank.text.redact import redact_all
from rbank.transcripts.episode import memory_of
from rbank.transcripts.labels import scored

UNKNOWN_BLOCK = (
    "this bank has given out lessons, and the messages do not show whether this run had them, so its episode "
    "says that this is unknown; pass `injected=block`, or `injected=[]` if it had none"
)


@dataclass
class Extraction:
    # Ready to bank. A run whose model call failed is here too, with its episode and no lessons.
    experiences: list[Experience] = field(default_factory=list)
    runs: int = 0
    lessons: int = 0
    problems: list[str] = field(default_factory=list)
    # Worth saying, and no problem.
    notes: list[str] = field(default_factory=list)
    # How many of the problems are calls that were not made, and whether a refused key or quota is why.
    skipped: int = 0
    locked_out: bool = False
    usage: Usage = field(default_factory=Usage)

    def count(self, result: Result) -> None:
        self.runs += sum(len(experience.episodes) for experience in result.experiences)
        self.lessons += sum(len(experience.lessons) for experience in result.experiences)
        self.skipped += result.skipped
        if result.failure:
            self.problems.append(result.failure)
        if result.note:
            self.notes.append(result.note)


def extract(
    runs: Runs,
    options: Mapping[str, Any],
    model: Model | None,
    *,
    handouts: Handouts | None = None,
    record_only: bool = False,
    dry_run: bool = False,
    each: Callable[[Result], None] | None = None,
    progress: Progress = silent,
) -> Extraction:
    """The experiences are kept unless `each` takes them, so that a long batch need not fit in memory."""
    sources, settings = _read(runs, options, handouts)
    asker = None
    if model:
        asker = DryRun(model, settings.max_calls) if dry_run else Asker(model, settings.max_calls)
    found = Extraction()
    results = record(sources, settings, asker) if record_only else stream(sources, settings, asker, progress)
    with closing(results):
        for result in results:
            failure, note = redact_all([result.failure, result.note])
            result = result._replace(failure=failure, note=note)
            found.count(result)
            if dry_run:
                # No model was asked, so they are not what it would have taught.
                result = result._replace(experiences=())
            if each:
                each(result)
            else:
                found.experiences += result.experiences
    if asker:
        found.usage, found.locked_out = asker.usage, asker.locked_out
    return found


def extract_prompt(runs: Runs, options: Mapping[str, Any]) -> str:
    return prompt_for(*_read(runs, options))


def _read(
    runs: Runs, options: Mapping[str, Any], handouts: Handouts | None = None
) -> tuple[Iterable[Source], Settings]:
    rest = dict(options)
    only = [str(run) for run in as_list(rest.pop("only", ()))]
    facts = Facts(**{name: rest.pop(name, None) for name in Facts._fields})
    if isinstance(rest.get("outcome"), int | float):
        rest["outcome"] = scored(checked_reward(rest["outcome"]))
    if facts.reward is not None and not rest.get("outcome"):
        rest["outcome"] = scored(checked_reward(facts.reward))
    settings = settings_from(rest)
    names = names_in(runs)
    sources = Sources(names, settings, only) if names else _sources_in_memory(runs, settings, only)
    if facts.any_given or (handouts and (not names or is_one_file(names))):
        return _completed(list(sources), facts, handouts, settings), settings
    return sources, settings


def _sources_in_memory(runs: Runs, settings: Settings, only: list[str]) -> list[Source]:
    if only:
        raise RbankError("`only` chooses among the runs of files; give just the messages that you mean")
    from rbank.transcripts.read import read_messages

    sources: list[Source] = []
    for transcript in read_messages(runs):
        sources += [Result(note=f"the messages: {warning}") for warning in transcript.warnings]
        sources.append(source_of(transcript, "the messages", settings))
    return sources


def _completed(
    sources: list[Source], facts: Facts, handouts: Handouts | None, settings: Settings
) -> list[Source]:
    """With what is known of a single run beside its messages."""
    runs = [source for source in sources if isinstance(source, Run)]
    if len(runs) > 1 and facts.any_given:
        told = ", ".join(name for name, fact in facts._asdict().items() if fact is not None)
        raise RbankError(f"what you gave ({told}) is about one run, and the input holds {len(runs):,}")
    if len(runs) != 1:
        return sources
    (run,) = runs
    run.episode.update(with_facts(run.episode, facts, settings.labels.namespace))
    if facts.id is not None:
        # The caller's id alone says which run it is.
        run.episode.pop("course", None)
    markers = _claim(run, handouts) if handouts else []
    if facts.injected is not None:
        markers = markers_in(facts.injected)
    if markers is None:
        run.episode.update({"lessons_used": None, "lessons_withheld": None, "holdout": None})
        return [*sources, Result(note=UNKNOWN_BLOCK)]
    run.episode.update(memory_of(run.transcript, markers))
    return sources


def _claim(run: Run, handouts: Handouts) -> list[Marker] | None:
    messages = run.transcript.messages
    prompts = [message.text for message in messages if message.role in ("system", "user")]
    results = [message.text for message in messages if message.role == "tool_result"]
    return handouts.claim([run.requests[0].text, *prompts], results)

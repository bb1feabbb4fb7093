"""One call of `extract`: from what the caller gave to what it taught, and what that took."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from rbank.errors import RbankError
from rbank.extract.learn import prompt_for, stream
from rbank.extract.runs import Result
from rbank.extract.settings import Settings, settings_from
from rbank.extract.sources import Source, Sources, source_of
from rbank.inputs.given import Runs, names_in
from rbank.llm.asking import Asker, DryRun, Usage
from rbank.llm.model import Model
from rbank.pool.lessons import Experience
from rbank.progress import Progress, silent
from rbank.text.plain import as_list
from rbank.text.redact import redact_all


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
    dry_run: bool = False,
    each: Callable[[Result], None] | None = None,
    progress: Progress = silent,
) -> Extraction:
    """The experiences are kept unless `each` takes them, so that a long batch need not fit in memory."""
    sources, settings = _read(runs, options)
    asker = None
    if model:
        asker = DryRun(model, settings.max_calls) if dry_run else Asker(model, settings.max_calls)
    found = Extraction()
    with closing(stream(sources, settings, asker, progress)) as results:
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


def _read(runs: Runs, options: Mapping[str, Any]) -> tuple[Iterable[Source], Settings]:
    rest = dict(options)
    only = [str(run) for run in as_list(rest.pop("only", ()))]
    settings = settings_from(rest)
    if names := names_in(runs):
        return Sources(names, settings, only), settings
    if only:
        raise RbankError("`only` chooses among the runs of files; give just the messages that you mean")
    from rbank.transcripts.read import read_messages

    return [source_of(run, "the messages", settings) for run in read_messages(runs)], settings

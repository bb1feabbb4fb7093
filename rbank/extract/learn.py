"""Turns runs into experiences, with a model or without one."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from operator import length_hint

from rbank.errors import RbankError
from rbank.extract.contrast import RunsByTask, contrast
from rbank.extract.fixes import proven_fixes
from rbank.extract.method import judge, teach
from rbank.extract.prompts import RunExcerpt, lessons_prompt, study_of
from rbank.extract.rules import Statements, stated_lessons
from rbank.extract.runs import Result, Run, Task, file_lessons, task_of
from rbank.extract.settings import Settings
from rbank.extract.sources import Source
from rbank.llm.asking import Asker
from rbank.llm.batch import in_order
from rbank.pool.lessons import Lesson
from rbank.progress import Progress, silent, stage


def stream(
    sources: Iterable[Source], settings: Settings, asker: Asker | None, progress: Progress = silent
) -> Generator[Result, None, None]:
    """Results in input order, each as soon as it is ready. Closing this ends the calls under way."""
    if settings.contrast:
        if not asker:
            raise RbankError("a contrast needs a model; name one, or ask for the prompt and send it yourself")
        yield from _contrasted(sources, settings, asker, progress)
        return
    with closing(_with_model(sources, settings, asker) if asker else _offline(sources, settings)) as results:
        for done, result in enumerate(results, 1):
            progress(done, length_hint(sources))
            yield result


def record(
    sources: Iterable[Source], settings: Settings, asker: Asker | None
) -> Generator[Result, None, None]:
    """Each run's episode and no lesson. A model only judges the outcome."""
    for source in sources:
        if isinstance(source, Result):
            yield source._replace(experiences=())
            continue
        episode, verdict = source.episode, Result()
        if asker:
            study, verdict = judge(study_of(source, settings), asker, settings)
            episode = study.episode
        # Banking would derive lessons from these.
        episode.pop("obstacles", None)
        episode.pop("commands", None)
        yield verdict._replace(experiences=file_lessons(episode, task_of(source, 0, settings), {}))


def prompt_for(sources: Iterable[Source], settings: Settings) -> str:
    """The one prompt that asks for the lessons of this run or, to contrast, of these runs of one task."""
    shelf, count = RunsByTask(), 0
    with closing(shelf):
        for source in sources:
            if isinstance(source, Run):
                count += 1
                shelf.add(study_of(source, settings), Result())
            elif source.failure:
                raise RbankError(source.failure)
        if not count:
            raise RbankError("the prompt needs a transcript of an agent's run, and the input holds none")
        shown = next(iter(shelf)).shown
        task_id = shown[0].tasks[0].task_id
        if settings.contrast and len(shelf) > 1:
            raise RbankError(f"the input holds {len(shelf):,} tasks; choose one, as in `--only {task_id}`")
    if count > 1 and not settings.contrast:
        raise RbankError(
            f"the input holds {count:,} runs; choose one with `--only N` (1 to {count}), "
            f"or set one task's runs side by side with `--contrast --only {task_id}`"
        )
    return lessons_prompt(shown, settings, by_hand=True)


def learn_offline(run: Run, settings: Settings, statements: Statements | None = None) -> Result:
    """Give `statements` if they have been found already."""
    taught: dict[Task, list[Lesson]] = defaultdict(list)
    taught[task_of(run, 0, settings)] += stated_lessons(run, statements)
    for request, fixes in proven_fixes(run).items():
        taught[task_of(run, request, settings)] += fixes[: settings.most_lessons()]
    return Result(file_lessons(run.episode, task_of(run, 0, settings), taught))


def _offline(sources: Iterable[Source], settings: Settings) -> Generator[Result, None, None]:
    def learn_from(source: Source) -> Result:
        return source if isinstance(source, Result) else learn_offline(source, settings)

    yield from map(learn_from, sources)


def _with_model(sources: Iterable[Source], settings: Settings, asker: Asker) -> Generator[Result, None, None]:
    def learn_from(job: RunExcerpt | Result) -> Result:
        return job if isinstance(job, Result) else teach(*judge(job, asker, settings), asker, settings)

    return in_order(learn_from, _studies(sources, settings), settings.jobs, asker.stop)


def _contrasted(
    sources: Iterable[Source], settings: Settings, asker: Asker, progress: Progress
) -> Iterator[Result]:
    def judged(job: RunExcerpt | Result) -> tuple[RunExcerpt | None, Result]:
        return (None, job) if isinstance(job, Result) else judge(job, asker, settings)

    with closing(RunsByTask()) as shelf:
        with closing(in_order(judged, _studies(sources, settings), settings.jobs, asker.stop)) as verdicts:
            for done, (study, result) in enumerate(verdicts, 1):
                stage(progress, 0, 2)(done, length_hint(sources))
                if study:
                    shelf.add(study, result)
                # A judge's failure is reported with its task.
                yield Result(note=result.note) if study else result
        tasks = in_order(lambda trials: contrast(trials, asker, settings), shelf, settings.jobs, asker.stop)
        with closing(tasks):
            for done, result in enumerate(tasks, 1):
                stage(progress, 1, 2)(done, len(shelf))
                yield result


def _studies(sources: Iterable[Source], settings: Settings) -> Iterator[RunExcerpt | Result]:
    return (study_of(source, settings) if isinstance(source, Run) else source for source in sources)

"""Sets the runs of each task side by side."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from rbank.extract.method import ask_lessons, teach
from rbank.extract.prompts import RunExcerpt, side_by_side
from rbank.extract.runs import Result
from rbank.extract.settings import Settings
from rbank.llm.asking import Asker
from rbank.pool.episodes import Episode
from rbank.pool.lessons import Experience, Lesson


class Trials(NamedTuple):
    """The runs of one task."""

    shown: list[RunExcerpt]
    episodes: list[Episode]
    # The first failure of a judge's call, if there was one.
    verdict: Result
    # The rules and notes of them all.
    stated: list[Lesson]


class RunsByTask:
    """Judged runs by task. A task's last run may be in the last file, so they wait on disk, not in memory."""

    def __init__(self) -> None:
        # It has no name, holds only redacted text, and is read by nothing but this object.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[str, dict[str, tuple[str, int]]] = {}
        self._failures: dict[str, Result] = {}

    def add(self, study: RunExcerpt, verdict: Result) -> None:
        task_id = study.tasks[0].task_id
        # By its id, so that a copy of a run is not set beside the run itself.
        self._places.setdefault(task_id, {})[study.episode["id"]] = study.outcome, self._file.tell()
        pickle.dump(study, self._file)
        if verdict.failure:
            self._failures.setdefault(task_id, verdict)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Trials]:
        for task_id, places in self._places.items():
            outcomes, offsets = zip(*places.values(), strict=True)
            shown = [self._load(offsets[at]) for at in side_by_side(outcomes)]
            episodes, stated = [], []
            for study in map(self._load, offsets):
                episodes.append(study.episode)
                stated += study.stated
            yield Trials(shown, episodes, self._failures.get(task_id, Result()), stated)

    def close(self) -> None:
        self._file.close()

    def _load(self, offset: int) -> RunExcerpt:
        self._file.seek(offset)
        study: RunExcerpt = pickle.load(self._file)
        return study


def contrast(trials: Trials, asker: Asker, settings: Settings) -> Result:
    """One experience for the task, with every run's episode."""
    shown, episodes, verdict, stated = trials
    if len(shown) == 1:
        note = f"{shown[0].name}: the only run of its task, so it is learned from by itself"
        return teach(shown[0], verdict, asker, settings)._replace(note=note)
    lessons, result = ([], verdict) if verdict.failure else ask_lessons(shown, asker, settings)
    # The lessons lead to the best that any run did.
    outcomes = {study.outcome: study for study in reversed(shown)}
    best = next(outcomes[each] for each in ("success", "partial", "unknown", "failure") if each in outcomes)
    tags = {"episode": best.episode["id"], "contrasted": [study.episode["id"] for study in shown]}
    lessons = stated + [lesson._replace(tags={**lesson.tags, **tags}) for lesson in lessons]
    return result._replace(experiences=[Experience(*shown[0].tasks[0], best.outcome, lessons, episodes)])

"""The obstacles that several runs met: what they cost, and how often they came before and after a lesson.

It needs no outcomes, and does not load numpy.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from rbank.obstacles.weigh import History, Obstacle, choose, histories
from rbank.obstacles.wording import lesson_for
from rbank.pool import items
from rbank.pool.curation import FORGOTTEN, PROPOSED
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.reflect.error_groups import COMPARED_CHARS, ErrorGroup, failure_of, group_errors
from rbank.reflect.findings import Frequency, Mistake, MistakeLesson, shown
from rbank.reflect.inputs import Inputs, RunFacts
from rbank.reflect.mistake_lessons import HeldLesson, Lessons
from rbank.text.plain import clip
from rbank.text.times import stamp
from rbank.transcripts.failure import Cause
from rbank.transcripts.tools import ToolKind, guess_kind

LEAST_RUNS = 2
EXAMPLES = 3
NAME_CHARS, REMEDY_CHARS = 160, 600
# Without a remedy, these are ordinary work and no obstacle.
ORDINARY = (Cause.BUG, Cause.SLIP)
UNDATED = datetime.min.replace(tzinfo=UTC)


@dataclass
class Recurrence:
    call: str
    error: str
    # None if no run recorded more of it than its error.
    obstacle: Obstacle | None = None
    # The runs that met it, by their ids, and the steps that it cost them in all.
    runs: dict[str, RunFacts] = field(default_factory=dict)
    steps: int = 0

    def add(self, run: RunFacts, steps: int) -> None:
        self.runs[run.id] = run
        self.steps += steps


class Timeline:
    def __init__(self, moments: dict[str, Any]) -> None:
        """`moments` has each run's date, or its place in time, by its id. The oldest is first."""
        self.moments = list(moments.values())
        self._ranks = {run_id: rank for rank, run_id in enumerate(moments)}

    def split(self, run_ids: Iterable[str], cut: int) -> tuple[set[str], set[str]]:
        """Those among the first `cut` runs, and those among the rest."""
        known = self._ranks.keys() & run_ids
        before = {run_id for run_id in known if self._ranks[run_id] < cut}
        return before, known - before


def repeated_mistakes(
    episodes: Iterable[Episode], pools: Sequence[Pool] = (), limit: int = 20
) -> list[Mistake]:
    """The dearest first. The pools say which have a lesson. For a transcript, see `observed_episode`."""
    inputs = Inputs("episodes")
    inputs.add_records(episodes, "episodes")
    runs = inputs.distinct_runs()
    return Mistakes(runs, group_errors(runs), pools).dearest(limit)


class Mistakes:
    def __init__(
        self,
        runs: Sequence[RunFacts],
        errors: Sequence[ErrorGroup],
        pools: Sequence[Pool],
        among: Sequence[RunFacts] | None = None,
    ) -> None:
        """Only `runs` and their `errors` count. Remedies come from all that they were chosen `among`."""
        # An evaluation's runs record no obstacles, so would all seem to have met none.
        self._counted = [run for run in runs if not run.evaluation]
        self._lessons = Lessons(pools)
        # The mistakes of one project share one, so that none costs a pass over all runs.
        self._timelines: dict[History | frozenset[str], Timeline] = {}
        by_obstacle = self._obstacles(among or runs)
        by_error = self._bare_errors(runs, errors, by_obstacle)
        self.found = [each for each in (*by_obstacle.values(), *by_error) if len(each.runs) >= LEAST_RUNS]
        self.found.sort(key=lambda each: (-each.steps, -len(each.runs)))

    def dearest(self, limit: int) -> list[Mistake]:
        return [self._describe(each) for each in self.found[:limit]]

    @cached_property
    def _runs(self) -> dict[str, RunFacts]:
        return {run.id: run for run in self._counted}

    def _obstacles(self, runs: Sequence[RunFacts]) -> dict[tuple[str, str], Recurrence]:
        """By project and name."""
        projects = {run.task_type or "" for run in runs if run.obstacles}
        if not projects:
            return {}
        episodes = [_as_episode(run) for run in runs if (run.task_type or "") in projects]
        found = {}
        for history in histories(episodes).values():
            for obstacle in history.obstacles():
                if obstacle.choice is None and obstacle.failure.cause in ORDINARY:
                    continue
                meeting = (obstacle.choice.met if obstacle.choice else obstacle.met[-1]).meeting
                recurrence = Recurrence(meeting.call, meeting.error, obstacle)
                for met in obstacle.met:
                    if run := self._runs.get(met.episode["id"]):
                        recurrence.add(run, met.meeting.steps)
                found[history.project, obstacle.name] = recurrence
        return found

    def _bare_errors(
        self,
        runs: Sequence[RunFacts],
        groups: Sequence[ErrorGroup],
        by_obstacle: dict[tuple[str, str], Recurrence],
    ) -> list[Recurrence]:
        """Those of runs that recorded no obstacles. One that is a known obstacle is added to that instead."""
        found = []
        for group in groups:
            own = Recurrence(group.tool, group.errors[-1].message)
            for place in group.places:
                run = runs[place]
                if not (run.obstacles or run.commands or run.evaluation):
                    by_obstacle.get((run.task_type or "", group.failure.signature), own).add(run, 1)
            if len(own.runs) >= LEAST_RUNS and _is_obstacle(group):
                found.append(own)
        return found

    def _describe(self, recurrence: Recurrence) -> Mistake:
        runs = sorted(recurrence.runs.values(), key=_time)
        projects = {run.task_type or "" for run in runs}
        project = min(projects) if len(projects) == 1 else ""
        call, error = shown(recurrence.call, 60), shown(recurrence.error, COMPARED_CHARS)
        said = clip(failure_of(error).message, NAME_CHARS)
        mistake = Mistake(
            name=f"{call}: {said}" if call and not said.startswith(f"{call}:") else said,
            project=shown(project) or None,
            call=call,
            error=error,
            runs=len(runs),
            steps=recurrence.steps,
            examples=[shown(run.id) for run in runs[::-1][:EXAMPLES]],
        )
        obstacle = recurrence.obstacle
        lesson = self._lessons.for_mistake(obstacle.key if obstacle else "", recurrence.error, projects)
        _add_remedy(mistake, obstacle, lesson)
        if obstacle and obstacle.choice and (lesson is None or lesson.is_learned):
            timeline = self._in_order(obstacle.history)
            cut = bisect_right(timeline.moments, _first_grounds(obstacle))
        elif lesson and lesson.since:
            timeline = self._by_date(frozenset(projects))
            cut = bisect_right(timeline.moments, lesson.since)
        else:
            return mistake
        met_before, met_after = timeline.split(recurrence.runs, cut)
        _, given = timeline.split(self._given(lesson) if lesson else (), cut)
        mistake.before = Frequency(met=len(met_before), runs=cut)
        mistake.after = Frequency(met=len(met_after), runs=len(timeline.moments) - cut)
        mistake.given = Frequency(met=len(given & met_after), runs=len(given))
        return mistake

    def _in_order(self, history: History) -> Timeline:
        """The project's runs, each with its place in the history."""
        if history not in self._timelines:
            ids = (episode["id"] for episode in history.episodes)
            places = {run_id: place for place, run_id in enumerate(ids) if run_id in self._runs}
            self._timelines[history] = Timeline(places)
        return self._timelines[history]

    def _by_date(self, projects: frozenset[str]) -> Timeline:
        if projects not in self._timelines:
            dated = [run for run in self._counted if run.occurred_at and (run.task_type or "") in projects]
            self._timelines[projects] = Timeline({run.id: _time(run) for run in sorted(dated, key=_time)})
        return self._timelines[projects]

    def _given(self, lesson: HeldLesson) -> Iterator[str]:
        """The ids of the runs that were given it."""
        for (memory_id, key), run_ids in self._uses.items():
            if self._lessons.is_named(lesson, memory_id, key):
                yield from run_ids

    @cached_property
    def _uses(self) -> dict[tuple[str, str | None], list[str]]:
        """The ids of runs, by the id and the key of each lesson that they were given."""
        uses = defaultdict(list)
        for run in self._counted:
            for memory_id in run.lessons_used or ():
                uses[memory_id, (run.lesson_keys or {}).get(memory_id)].append(run.id)
        return uses


def _add_remedy(mistake: Mistake, obstacle: Obstacle | None, lesson: HeldLesson | None) -> None:
    if lesson:
        mistake.lesson = MistakeLesson(shown(lesson.memory_id), lesson.state)
        mistake.needs_review = lesson.state == PROPOSED
        if lesson.state != FORGOTTEN:
            mistake.remedy = shown(lesson.content, REMEDY_CHARS)
    elif obstacle and obstacle.choice:
        mistake.remedy = shown(f"{obstacle.choice.remedy.advice}.", REMEDY_CHARS)
        mistake.needs_review = items.PROPOSED in lesson_for(obstacle, obstacle.choice).tags


def _first_grounds(obstacle: Obstacle) -> int:
    """The place in time of the run with which a remedy could first be chosen."""
    for count, met in enumerate(obstacle.met, 1):
        if met.meeting.remedies and choose(obstacle.met[:count], obstacle.history):
            return met.order
    return obstacle.met[-1].order


def _is_obstacle(group: ErrorGroup) -> bool:
    """The first line of a command's log need be no error at all."""
    if group.failure.cause in ORDINARY:
        return False
    return group.failure.is_complaint or guess_kind(group.tool) is not ToolKind.SHELL


def _time(run: RunFacts) -> datetime:
    moment = run.occurred_at or UNDATED
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_episode(run: RunFacts) -> Episode:
    """As much of it as obstacles are weighed by."""
    return {
        "id": run.id,
        "outcome": run.outcome,
        "task_id": run.task_id,
        "task_type": run.task_type,
        "occurred_at": stamp(_time(run)) if run.occurred_at else None,
        "obstacles": run.obstacles,
        "commands": run.commands,
        "evaluation": run.evaluation,
    }

"""Runs with a lesson against runs without. Only a random holdout earns a verdict; the rest is observed."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbank.pool.episodes import WITH, WITHOUT
from rbank.reflect.findings import HELPS, HURTS, NO_EFFECT, UNDECIDED, ReflectSettings, percent, shown
from rbank.reflect.memory.arms import Arms
from rbank.reflect.memory.exposure import Exposure
from rbank.reflect.runs import RunColumns, encode, rows_by_code
from rbank.reflect.stats.distributions import Flags, Ints
from rbank.reflect.stats.estimates import benjamini_hochberg
from rbank.reflect.stats.sample import Sample, crossed

# Memory as a whole is one test at LEVEL. A lesson must reach that too, and survive the correction.
LEVEL = 0.02
FALSE_DISCOVERY_RATE = 0.04
# At which a lesson's effect counts as seen in the runs that lack its companion.
APART_LEVEL = 0.05
# A companion is in at least this share of a lesson's runs.
OVERLAP = 0.25


@dataclass
class Group:
    """Lessons that were in the same blocks every time, so that no run tells them apart."""

    members: list[Exposure]
    trial: Arms | None
    # None if there were too few runs for a test.
    q_value: float | None = None
    verdict: str = UNDECIDED
    caution: str = ""
    # Its trial has runs in which other lessons came and went with it.
    is_joint: bool = False


class Holdouts:
    def __init__(self, runs: RunColumns, exposures: list[Exposure], settings: ReflectSettings) -> None:
        self.runs, self.exposures, self.settings = runs, exposures, settings
        episodes = runs.episodes
        # Runs are compared with those that had the same draw: the same chance, or one task of one evaluation.
        draws, _ = encode((run.holdout, run.evaluation, run.evaluation and run.task_id) for run in episodes)
        self.strata: Ints = draws[np.argsort(runs.row_of)]
        self.with_all: Flags = runs.column([run.arm == WITH for run in episodes]) > 0
        self.with_none: Flags = runs.column([run.arm == WITHOUT for run in episodes]) > 0
        self.evaluated: Flags = runs.column([bool(run.evaluation) for run in episodes]) > 0
        self.given, self.withheld = self._count_draws()
        # These runs had several lessons or none of them, so they say nothing of any one.
        self.joint: Flags = (self.with_all | self.with_none) & (self.given + self.withheld > 1)
        chance = runs.column([run.holdout or 0 for run in episodes])
        # The whole run is set aside: a lesson that gives the answer away flatters those beside it.
        fair = runs.judged & ~runs.flags(each.own_task for each in exposures)
        self.randomised: Flags = fair & (chance > 0) & (chance < 1)
        self.unplanned: Flags = fair & ~self.randomised

    def whole(self) -> tuple[Group, Arms | None]:
        """All of a run's lessons against none: the trial, and what was observed outside it."""
        with_all = self.with_all | ((self.given > 0) & (self.withheld == 0))
        with_none = self.with_none | ((self.withheld > 0) & (self.given == 0))
        # The more lessons a run draws, the less often it has none of them.
        strata = crossed(self.strata, self.given + self.withheld)
        group = Group([], self._trial(np.flatnonzero(with_all), np.flatnonzero(with_none), strata))
        if group.trial and self._is_testable(group.trial):
            group.q_value = group.trial.p_value
            group.verdict = _verdict(group.trial, group.q_value)
        used = np.flatnonzero(self.runs.flags(each.used for each in self.exposures))
        return group, self.observed(used)

    def observed(self, used: Ints) -> Arms | None:
        """Among runs with no holdout: these against others of their task type."""
        given = used[self.unplanned[used]]
        return Arms(self._unplanned_sample, given) if len(given) else None

    def groups(self) -> list[Group]:
        together: defaultdict[object, list[Exposure]] = defaultdict(list)
        for each in self.exposures:
            used, withheld = self._sides(each)
            # Lessons go together by their runs in a trial, else by their other runs, else alone.
            if len(used) or len(withheld):
                together[used.tobytes(), withheld.tobytes()].append(each)
            else:
                seen = each.used[self.unplanned[each.used]]
                together[seen.tobytes() or each.lesson].append(each)
        groups = [
            Group(members, self._trial(*self._sides(members[0]), self.strata))
            for members in together.values()
        ]
        tested = [(group, group.trial) for group in groups if group.trial and self._is_testable(group.trial)]
        q_values = benjamini_hochberg([trial.p_value for _, trial in tested])
        for (group, trial), q_value in zip(tested, q_values, strict=True):
            group.q_value, group.verdict = q_value, _verdict(trial, q_value)
            group.is_joint = bool(self.joint[trial.rows].any())
        for verdict in (HELPS, HURTS):
            self._separate([(group, trial) for group, trial in tested if group.verdict == verdict])
        return groups

    def _count_draws(self) -> tuple[Ints, Ints]:
        """For each run, how many lessons the draw gave it, and how many it withheld."""
        given, withheld = np.zeros((2, len(self.runs.all)), np.int64)
        for each in self.exposures:
            # Outside an evaluation, a user's rule is given with no draw.
            drawn = each.used[self.evaluated[each.used]] if each.lesson.users_rule else each.used
            given[drawn] += 1
            withheld[each.withheld] += 1
        return given, withheld

    def _sides(self, each: Exposure) -> tuple[Ints, Ints]:
        """The randomised runs with and without a lesson: those with a draw of its own, if they will do."""
        used, withheld = (rows[self.randomised[rows]] for rows in (each.used, each.withheld))
        if len(each.reworded_since):
            used, withheld = (np.setdiff1d(rows, each.reworded_since) for rows in (used, withheld))
        own_used, own_withheld = (rows[~self.joint[rows]] for rows in (used, withheld))
        if min(len(own_used), len(own_withheld)) >= self.settings.min_samples:
            return own_used, own_withheld
        return used, withheld

    def _separate(self, decided: list[tuple[Group, Arms]]) -> None:
        """Withdraw a verdict that a lesson owes to the one that it is most often beside."""
        if len(decided) < 2:
            return
        rows = [trial.rows for _, trial in decided]
        owners = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
        in_run = rows_by_code(np.concatenate(rows), owners, len(self.runs.all))
        for at, (group, trial) in enumerate(decided):
            beside = np.bincount(np.concatenate([in_run[row] for row in trial.rows.tolist()]))
            beside[at] = 0
            (companion, its_trial), overlap = decided[beside.argmax()], beside.max() / len(trial.rows)
            if overlap < OVERLAP or self._holds_apart(trial, its_trial):
                continue
            name = shown(companion.members[0].lesson.memory_id)
            group.caution = f"{percent(overlap)} of its runs also had {name}"
            if self._holds_apart(its_trial, trial):
                group.verdict = UNDECIDED
                group.caution += ", which explains the difference."
            else:
                group.caution += "; the runs cannot tell which is the cause."

    def _holds_apart(self, trial: Arms, other: Arms) -> bool:
        """Among runs that are alike in the other lesson: it was given, withheld, or not in question."""
        other_side = self.runs.flags([other.rows]).astype(np.int64) + self.runs.flags([other.given])
        sample = self.runs.sample(trial.rows, self.runs.success, crossed(self.strata, other_side))
        apart = Arms(sample, trial.given)
        return apart.p_value <= APART_LEVEL and apart.direction == trial.direction

    def _trial(self, used: Ints, withheld: Ints, strata: Ints) -> Arms | None:
        used, withheld = (rows[self.randomised[rows]] for rows in (used, withheld))
        # A run that drew both ways belongs to neither side.
        rows = np.setxor1d(used, withheld, assume_unique=True)
        if not len(rows):
            return None
        given = np.setdiff1d(used, withheld, assume_unique=True)
        return Arms(self.runs.sample(rows, self.runs.success, strata), given)

    @cached_property
    def _unplanned_sample(self) -> Sample:
        return self.runs.sample(np.flatnonzero(self.unplanned), self.runs.success, self.runs.type)

    def _is_testable(self, trial: Arms) -> bool:
        return trial.contrast is not None and min(trial.contrast.sides()) >= self.settings.min_samples


def _verdict(trial: Arms, q_value: float) -> str:
    if trial.is_negligible:
        return NO_EFFECT
    if q_value <= FALSE_DISCOVERY_RATE and trial.p_value <= LEVEL:
        return trial.direction
    return UNDECIDED

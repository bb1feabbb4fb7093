"""Runs with a lesson against runs without. Only a random holdout earns a verdict; the rest is observed."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rbank.reflect.findings import HELPS, HURTS, UNDECIDED, Settings, Size, percent, shown
from rbank.reflect.memory.exposure import Exposure
from rbank.reflect.runs import RunColumns, rows_by_code
from rbank.reflect.stats.distributions import Flags, Ints
from rbank.reflect.stats.estimates import benjamini_hochberg
from rbank.reflect.stats.sample import Sample

# Memory as a whole is one test at LEVEL. A lesson must reach that too, and survive the correction.
LEVEL = 0.02
FALSE_DISCOVERY_RATE = 0.04
# At which a lesson's effect counts as seen in the runs that lack its companion.
APART_LEVEL = 0.05
# A companion is in at least this share of a lesson's runs.
OVERLAP = 0.25


class Arms:
    """The runs of a sample with something, against the sample's other runs."""

    def __init__(self, sample: Sample, given: Ints) -> None:
        self.rows, self.given, self.contrast = sample.rows, given, sample.contrast(given)
        self.successes = int(sample.hits.sum())
        self.size = self.contrast and Size(
            "success rate with, less without", "points", *self.contrast.difference()
        )

    @cached_property
    def p_value(self) -> float:
        return self.contrast.p_value() if self.contrast else 1.0

    @property
    def direction(self) -> str:
        return HELPS if self.size and self.size.value > 0 else HURTS


@dataclass
class Group:
    """Lessons that were in the same blocks every time, so that no run tells them apart."""

    members: list[Exposure]
    trial: Arms | None
    # None if there were too few runs for a test.
    q_value: float | None = None
    verdict: str = UNDECIDED
    caution: str = ""


class Holdouts:
    def __init__(self, runs: RunColumns, exposures: list[Exposure], settings: Settings) -> None:
        self.runs, self.exposures, self.settings = runs, exposures, settings
        chance = runs.column([run.holdout or 0 for run in runs.episodes])
        self.chance = np.unique(chance, return_inverse=True)[1]
        # The whole run is set aside: a lesson that gives the answer away flatters those beside it.
        fair = runs.judged & ~runs.flags(each.own_task for each in exposures)
        self.randomised: Flags = fair & (chance > 0) & (chance < 1)
        self.unplanned: Flags = fair & ~self.randomised

    def whole(self) -> tuple[Group, Arms | None]:
        """Any lesson against none: the trial, and what was observed outside it."""
        used = np.flatnonzero(self.runs.flags(each.used for each in self.exposures))
        withheld = np.flatnonzero(self.runs.flags(each.withheld for each in self.exposures))
        # The user's rules are given even when the draw withholds all else.
        group = Group([], self._trial(np.setdiff1d(used, withheld), withheld))
        if group.trial and self._is_testable(group.trial):
            group.q_value = group.trial.p_value
            group.verdict = group.trial.direction if group.q_value <= LEVEL else UNDECIDED
        return group, self.observed(used)

    def observed(self, used: Ints) -> Arms | None:
        """Among runs with no holdout: these against others of their task type."""
        given = used[self.unplanned[used]]
        return Arms(self._unplanned_sample, given) if len(given) else None

    def groups(self) -> list[Group]:
        together: defaultdict[object, list[Exposure]] = defaultdict(list)
        for each in self.exposures:
            used, withheld = (rows[self.randomised[rows]] for rows in (each.used, each.withheld))
            # Lessons go together by their runs in a trial, else by their other runs, else alone.
            if len(used) or len(withheld):
                together[used.tobytes(), withheld.tobytes()].append(each)
            else:
                seen = each.used[self.unplanned[each.used]]
                together[seen.tobytes() or each.lesson].append(each)
        groups = [
            Group(members, self._trial(members[0].used, members[0].withheld)) for members in together.values()
        ]
        tested = [(group, group.trial) for group in groups if group.trial and self._is_testable(group.trial)]
        q_values = benjamini_hochberg([trial.p_value for _, trial in tested])
        for (group, trial), q_value in zip(tested, q_values, strict=True):
            group.q_value = q_value
            if q_value <= FALSE_DISCOVERY_RATE and trial.p_value <= LEVEL:
                group.verdict = trial.direction
        for verdict in (HELPS, HURTS):
            self._separate([(group, trial) for group, trial in tested if group.verdict == verdict])
        return groups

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
        rows = np.setdiff1d(trial.rows, other.rows, assume_unique=True)
        apart = Arms(self.runs.sample(rows, self.runs.success, self.chance), trial.given)
        return apart.p_value <= APART_LEVEL and apart.direction == trial.direction

    def _trial(self, used: Ints, withheld: Ints) -> Arms | None:
        """Compared within each chance of a holdout, since the chance decides how the runs fall."""
        used, withheld = (rows[self.randomised[rows]] for rows in (used, withheld))
        # A run that drew both ways belongs to neither side.
        rows = np.setxor1d(used, withheld, assume_unique=True)
        if not len(rows):
            return None
        given = np.setdiff1d(used, withheld, assume_unique=True)
        return Arms(self.runs.sample(rows, self.runs.success, self.chance), given)

    @cached_property
    def _unplanned_sample(self) -> Sample:
        return self.runs.sample(np.flatnonzero(self.unplanned), self.runs.success, self.runs.type)

    def _is_testable(self, trial: Arms) -> bool:
        return trial.contrast is not None and min(trial.contrast.sides()) >= self.settings.min_samples

"""What goes with success: like against like, and corrected for the number of things tested."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rbank.reflect.findings import Finding, MissingDataError, ReflectSettings, Size, amount, percent, shown
from rbank.reflect.runs import FIELDS, UNTYPED, RunColumns, rows_by_code
from rbank.reflect.stats.distributions import Ints
from rbank.reflect.stats.estimates import Estimate, benjamini_hochberg
from rbank.reflect.stats.sample import Sample, crossed

FALSE_DISCOVERY_RATE = 0.04
# However few things are tested, a harmless one is named no more often than this.
LEVEL = 0.01
# What a tool must reach within tasks before the comparison between tasks may speak for it.
CONFIRMING_LEVEL = 0.04
# For each field: its type of finding, its name, and the runs that have much of it.
MEASURES = {
    "context": ("context_factor", "context length", "Runs with a longer task text"),
    "duration": ("duration_factor", "duration", "Longer runs"),
    "tokens": ("token_factor", "tokens", "Runs that use more tokens"),
    "actions": ("action_factor", "number of actions", "Runs with more actions"),
}


class Test(NamedTuple):
    p_value: float
    change: Estimate
    # Of a tool: the success rates with it and without.
    rates: tuple[float, float] | None = None


class Design(NamedTuple):
    """Runs, with the ways to split them in which a factor must hold."""

    rows: Ints
    alike: list[Sample]
    by_type: Sample
    mixed: Sample
    within: str


class Candidate(NamedTuple):
    # A tool's name and the runs that used it, or a field's name and None.
    subject: str
    users: Ints | None
    design: Design
    alike: Test | None
    mixed: Test | None


class Factors:
    def __init__(self, runs: RunColumns, settings: ReflectSettings) -> None:
        self.runs, self.settings = runs, settings
        self.candidates: list[Candidate] = []
        self._designs: dict[bytes, Design] = {}

    def test_tools(self) -> None:
        runs, design = self.runs, self._design("actions")

        def test(users: Ints, sample: Sample) -> Test | None:
            contrast = sample.contrast(users)
            if not contrast or min(contrast.sides()) < self.settings.min_samples:
                return None
            return Test(contrast.p_value(), contrast.difference(), contrast.rates())

        # Presence, not calls: a run that is going badly repeats them.
        by_tool = zip(runs.tools, rows_by_code(runs.call, runs.call_row, len(runs.tools)), strict=True)
        compared = [
            self._add(tool, users, design, partial(test, users))
            for tool, users in by_tool
            if len(users) >= self.settings.min_samples
        ]
        if not any(compared):
            raise MissingDataError(
                f"no tool is both used and unused in {self.settings.min_samples} like runs"
            )

    def test_measure(self, field: str) -> None:
        design = self._design(field)

        def test(sample: Sample) -> Test | None:
            slope = sample.slope(self.runs.values[field][design.rows])
            return slope and Test(slope.p_value, slope.change)

        if not self._add(field, None, design, test):
            raise MissingDataError(f"{FIELDS[field]} never differs within {design.within or 'these runs'}")

    def need_candidates(self) -> None:
        self.runs.need_outcomes()
        if not any(candidate.mixed for candidate in self.candidates):
            raise MissingDataError("no tool or measure differs between enough runs")

    def findings(self) -> tuple[list[Finding], list[Finding]]:
        """The factors, and the associations that hold only across the mix of tasks."""
        alike = _discoveries([candidate.alike for candidate in self.candidates])
        mixed = _discoveries([candidate.mixed for candidate in self.candidates])
        return (
            [self._finding(self.candidates[at], *found, is_factor=True) for at, found in alike.items()],
            [
                self._finding(self.candidates[at], *found, is_factor=False)
                for at, found in mixed.items()
                if at not in alike
            ],
        )

    def _add(
        self, subject: str, users: Ints | None, design: Design, test: Callable[[Sample], Test | None]
    ) -> bool:
        """Test one thing. True if it could be compared between like runs."""
        tests = [found for sample in design.alike if (found := test(sample))]
        weakest = max(tests) if len(tests) == len(design.alike) else None
        if weakest and len({found.change.value > 0 for found in tests}) > 1:
            weakest = weakest._replace(p_value=1.0)
        # Comparing within tasks spends evidence, and needlessly if the task does not decide who uses a tool.
        if weakest and users is not None and weakest.p_value <= CONFIRMING_LEVEL:
            use = self.runs.sample(design.rows, self.runs.flags([users]), self.runs.type)
            wider = None if use.follows_task() else test(design.by_type)
            if wider and wider.change.value * weakest.change.value > 0:
                weakest = wider
        self.candidates.append(Candidate(subject, users, design, weakest, test(design.mixed)))
        return weakest is not None

    def _design(self, field: str) -> Design:
        runs = self.runs
        runs.need_outcomes()
        usable = runs.having(field) & runs.judged
        if usable.sum() < 2 * self.settings.min_samples:
            raise MissingDataError(
                f"fewer than {2 * self.settings.min_samples} judged runs have {FIELDS[field]}"
            )
        if (key := usable.tobytes()) not in self._designs:
            self._designs[key] = _stratify(runs, np.flatnonzero(usable))
        return self._designs[key]

    def _finding(self, candidate: Candidate, test: Test, q_value: float, *, is_factor: bool) -> Finding:
        runs, rows, within = self.runs, candidate.design.rows, candidate.design.within
        how = "more often" if test.change.value > 0 else "less often"
        details: dict[str, object] = {"within": within if is_factor and within else None}
        if candidate.users is not None and test.rates:
            kind, name = "tool_factor", shown(candidate.subject)
            size = Size("success rate with it, less without", "points", *test.change)
            own = candidate.users[runs.judged[candidate.users]]
            counts = runs.sides(own, len(rows), int(runs.success[rows].sum()))
            details |= {"success_with": test.rates[0], "success_without": test.rates[1]}
            claim = f"Runs that use {name} succeed {how}"
            figures = f"{percent(test.rates[0])} against {percent(test.rates[1])}, {size}"
        else:
            field = candidate.subject
            kind, name, much = MEASURES[field]
            size = Size("success rate at the upper quartile, less at the lower", "points", *test.change)
            ordered = np.sort(runs.values[field][rows])
            own, counts = rows[runs.values[field][rows] >= ordered[len(rows) * 3 // 4]], runs.tally(rows)
            won, lost = (runs.median_of(field, rows[side[rows]]) for side in (runs.success, ~runs.success))
            details |= {"median_of_successes": won, "median_of_others": lost}
            claim = f"{much} succeed {how}"
            medians = f"median {amount(field, won or 0)} in successes, {amount(field, lost or 0)} in the rest"
            figures = f"{size} from the lower quartile to the upper; {medians}"
        if is_factor:
            message = f"{claim}{f', within {within}' if within else ''}: {figures}."
        else:
            message = f"{claim} across the mix of tasks: {figures}. Like runs do not confirm it."
        # The examples end as the finding would lead one to expect.
        typical = own[runs.success[own] == (test.change.value > 0)]
        fields = {"counts": counts, "size": size, "p_value": test.p_value, "q_value": q_value}
        kind = kind if is_factor else "association"
        return runs.finding(kind, name, message, typical if len(typical) else own, details=details, **fields)


def _stratify(runs: RunColumns, rows: Ints) -> Design:
    """Each run goes in the narrowest stratum that it shares: task and agent, task, or task type and agent."""
    # Two benchmarks may both have a task 1.
    task, agent, count = crossed(runs.task[rows], runs.type[rows]), runs.agent[rows], len(runs.all)
    trial, kind = crossed(task, agent), crossed(runs.type[rows], agent)
    repeated = np.bincount(trial)[trial] > 1
    shared = ~repeated & (np.bincount(task, ~repeated)[task] > 1)
    narrowest = np.where(repeated, trial, np.where(shared, count + task, 2 * count + kind))
    by_task = repeated | shared
    used = {
        "the same task": by_task.any(),
        "the same task type": not by_task.all() and runs.types != [UNTYPED],
    }
    within = "the same task or task type" if all(used.values()) else "".join(filter(used.get, used))
    within_task, by_type = (Sample(rows, runs.success[rows], task, strata) for strata in (narrowest, kind))
    # A shared task mixes agents, and a tool must not be blamed for the agent that favours it.
    alike = [within_task, by_type] if shared.any() else [within_task]
    # An association is a fact about these very tasks, so it makes no allowance for repeats.
    return Design(rows, alike, by_type, Sample(rows, runs.success[rows], tasks=rows), within)


def _discoveries(tests: list[Test | None]) -> dict[int, tuple[Test, float]]:
    """By position, the tests that pass and their q-values, the strongest first."""
    done = sorted(((test, at) for at, test in enumerate(tests) if test), key=lambda pair: pair[0].p_value)
    q_values = benjamini_hochberg([test.p_value for test, _ in done])
    return {
        at: (test, q_value)
        for (test, at), q_value in zip(done, q_values, strict=True)
        if q_value <= FALSE_DISCOVERY_RATE and test.p_value <= LEVEL
    }

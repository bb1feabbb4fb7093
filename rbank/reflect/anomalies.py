"""The recent window against the baseline before it, within each task type."""

import math
from collections.abc import Iterator

import numpy as np

from rbank.reflect.findings import (
    CRITICAL,
    NOTE,
    WARNING,
    Finding,
    MissingDataError,
    ReflectSettings,
    Size,
    amount,
    percent,
    shown,
)
from rbank.reflect.runs import FIELDS, UNTYPED, RunColumns, logs
from rbank.reflect.selection import DAY, HOUR
from rbank.reflect.stats.distributions import Flags, Floats, Ints, t95
from rbank.reflect.stats.estimates import median, ratio
from rbank.reflect.stats.outliers import find_outliers, prediction_p
from rbank.reflect.stats.sample import Contrast, dense
from rbank.text.plain import plural

# Each check's share of the chance of a false alarm. The last two are spent once a field: 5% in all.
SPIKE_LEVEL = 0.025
UNEXPECTED_LEVEL = 0.01
OUTLIER_LEVEL = 0.005
SHIFT_LEVEL = 0.0025

# A further hurdle for an outlier, which spends nothing.
NEW_TASK_LEVEL = 0.005

RELIABLE = 0.8
CRITICAL_RISE = 0.25
# A smaller change is not worth a warning, however sure.
LEAST_RATIO = 1.5


class Anomalies:
    def __init__(self, runs: RunColumns, settings: ReflectSettings, now: float) -> None:
        self.runs, self.settings = runs, settings
        edge = now - settings.recent_hours * HOUR
        self.recent: Flags = (runs.time > edge) & (runs.time <= now)
        self.baseline: Flags = (runs.time > edge - settings.baseline_days * DAY) & (runs.time <= edge)
        self.lately = f"the last {settings.recent_hours:g} hours"
        self.before = f"the {settings.baseline_days:g} days before"

    def failure_spike(self) -> Iterator[Finding]:
        runs, settings = self.runs, self.settings
        runs.need_times()
        runs.need_outcomes()
        rows = np.flatnonzero(runs.judged & (self.recent | self.baseline))
        contrast = runs.sample(rows, runs.failure, runs.type).contrast(rows[self.recent[rows]])
        recent, baseline = contrast.sides() if contrast else (0, 0)
        if not contrast or recent < settings.min_samples or baseline < settings.min_baseline:
            raise MissingDataError(self._too_few(settings.min_samples, "a known outcome"))
        if contrast.p_value(upward=True) <= SPIKE_LEVEL:
            yield self._failures("failure_spike", "failure rate", "Failures rose", rows, contrast)

    def unexpected_failures(self) -> Iterator[Finding]:
        """Recent failures in a reliable type. Those that chance explains have the severity of a note."""
        runs = self.runs
        runs.need_times()
        runs.need_outcomes()
        runs.need_types()
        groups = self._groups(runs.judged, "a known outcome")
        for name, baseline, recent in groups:
            if runs.success[baseline].mean() < RELIABLE or not runs.failure[recent].any():
                continue
            rows = np.concatenate((baseline, recent))
            if contrast := runs.sample(rows, runs.failure).contrast(recent):
                claim = f"{shown(name)} usually succeeds, but failed"
                finding = self._failures("unexpected_failure", shown(name), claim, rows, contrast)
                # Corrected for every type, since a lucky baseline is what makes one look reliable.
                finding.q_value = min((finding.p_value or 0) * len(groups), 1.0)
                if finding.q_value > UNEXPECTED_LEVEL:
                    finding.severity = NOTE
                    finding.message += " Chance can explain that."
                yield finding

    def unusual(self, field: str) -> Iterator[Finding]:
        self.runs.need_times()
        groups = self._groups(self.runs.having(field), FIELDS[field])
        rows = np.sort(np.concatenate([rows for _, *sides in groups for rows in sides]))
        scaled = np.zeros(len(self.runs.all))
        scaled[rows] = logs(self.runs.values[field][rows])
        pairs = [(scaled[baseline], scaled[recent]) for _, baseline, recent in groups]
        tested = sum(len(recent) for _, recent in pairs)
        yield from self._shift(field, rows, [(old - old.mean(), new - old.mean()) for old, new in pairs])
        for outlier in find_outliers(pairs, OUTLIER_LEVEL / tested, self.settings.limit):
            _, baseline, recent = groups[outlier.group]
            row = int(recent[outlier.position])
            finding = self._outlier(field, row, baseline, scaled)
            if finding.size and _is_large(finding.size) and not self._is_just_its_task(row, baseline, scaled):
                finding.p_value, finding.q_value = outlier.p_value, outlier.p_value * tested
                yield finding

    def _is_just_its_task(self, row: int, baseline: Ints, scaled: Floats) -> bool:
        """Many trials of a few tasks say little about a new one, which is also set against their means."""
        tasks = self.runs.task[baseline]
        numbers = dense(tasks)
        means = np.bincount(numbers, scaled[baseline]) / np.bincount(numbers)
        is_new = self.runs.task[row] not in tasks
        return is_new and len(means) > 1 and prediction_p(means, float(scaled[row])) > NEW_TASK_LEVEL

    def _groups(self, usable: Flags, what: str) -> list[tuple[str, Ints, Ints]]:
        """Each task type that has recent runs and enough of a baseline, with both."""
        groups = []
        for name, rows in zip(self.runs.types, self.runs.rows_by_type, strict=True):
            if len(rows) > self.settings.min_baseline:
                rows = rows[usable[rows]]
                baseline, recent = rows[self.baseline[rows]], rows[self.recent[rows]]
                if len(recent) and len(baseline) >= self.settings.min_baseline:
                    groups.append((name, baseline, recent))
        if not groups:
            raise MissingDataError(self._too_few(1, what))
        return groups

    def _too_few(self, recent: int, what: str) -> str:
        return (
            f"it needs {plural(recent, 'run')} with {what} in {self.lately}, "
            f"and {self.settings.min_baseline} of the same task type in {self.before}"
        )

    def _failures(self, kind: str, name: str, claim: str, rows: Ints, contrast: Contrast) -> Finding:
        runs, p_value = self.runs, contrast.p_value(upward=True)
        failed = rows[runs.failure[rows]]
        recent, new = int(self.recent[rows].sum()), failed[self.recent[failed]]
        counts = {
            "recent_runs": recent,
            "recent_failures": len(new),
            "baseline_runs": len(rows) - recent,
            "baseline_failures": len(failed) - len(new),
        }
        size = Size("rise in failure rate", "points", *contrast.difference())
        old = percent(counts["baseline_failures"] / counts["baseline_runs"])
        return runs.finding(
            kind,
            name,
            f"{claim} in {self.lately}: {len(new):,} of {plural(recent, 'run')} "
            f"({percent(len(new) / recent)}), against {old} in {self.before}.",
            new,
            counts=counts,
            size=size,
            p_value=p_value,
            q_value=p_value,
            severity=CRITICAL if size.value >= CRITICAL_RISE else WARNING,
        )

    def _shift(self, field: str, rows: Ints, gaps: list[tuple[Floats, Floats]]) -> Iterator[Finding]:
        """Recent runs as a whole have moved. `gaps` are logarithms, less the mean of the type's baseline."""
        runs = self.runs
        old, new = (np.concatenate(side) for side in zip(*gaps, strict=True))
        if len(new) < max(self.settings.min_samples, 2):
            return
        size = Size("recent over usual", "ratio", *ratio(new, old))
        if not _is_large(size):
            return
        slope = runs.sample(rows, self.recent, runs.type).slope(runs.values[field][rows])
        if slope and slope.p_value <= SHIFT_LEVEL:
            verb, noun = ("take", "time") if field == "duration" else ("use", field)
            yield runs.finding(
                f"unusual_{field}",
                f"recent {field}",
                f"Runs in {self.lately} {verb} {size.point()} the usual {noun} for their task type.",
                rows[self.recent[rows]],
                counts={"recent_runs": len(new), "baseline_runs": len(old)},
                size=size,
                p_value=slope.p_value,
                q_value=slope.p_value,
                severity=WARNING,
            )

    def _outlier(self, field: str, row: int, baseline: Ints, scaled: Floats) -> Finding:
        runs, old = self.runs, scaled[baseline]
        gap = float(scaled[row] - old.mean())
        reach = t95(len(old) - 1) * float(old.std(ddof=1)) / math.sqrt(len(old))
        size = Size("this run over usual", "ratio", *(math.exp(gap + side * reach) for side in (0, -1, 1)))
        name, kind = shown(runs.episode(row).id), runs.types[runs.type[row]]
        value, usual = float(runs.values[field][row]), median(runs.values[field][baseline])
        spent = f"took {amount(field, value)}" if field == "duration" else f"used {value:,.0f} tokens"
        where = "" if kind == UNTYPED else f" for {shown(kind)}"
        return runs.finding(
            f"unusual_{field}",
            name,
            f"{name} {spent}; the median{where} is {amount(field, usual)}.",
            np.array([row]),
            counts={"recent_runs": 1, "baseline_runs": len(old)},
            size=size,
            severity=WARNING,
            details={"value": value, "median": usual},
        )


def _is_large(size: Size) -> bool:
    return not 1 / LEAST_RATIO < size.value < LEAST_RATIO

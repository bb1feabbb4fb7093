"""Descriptions of what recurs. They claim nothing beyond these runs, so most carry no test."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rbank.reflect.findings import Finding, MissingDataError, ReflectSettings, Size, amount, percent, shown
from rbank.reflect.runs import UNTYPED, RunColumns, logs
from rbank.reflect.selection import DAY, HOUR
from rbank.reflect.stats.distributions import Floats, Ints, binomial_tail
from rbank.reflect.stats.estimates import median, ratio, wilson
from rbank.reflect.stats.sample import crossed
from rbank.text.plain import plural

OPENING_LENGTHS = range(2, 6)
PEAK_SHARE = 0.15
SLOW_RATIO = 1.5
TASKS_NAMED = 10


class Patterns:
    def __init__(self, runs: RunColumns, settings: ReflectSettings) -> None:
        self.runs, self.settings = runs, settings
        self.left_out: Counter[str] = Counter()

    def top(self, kind: str, scores: Ints | Floats, limit: int | None = None) -> list[int]:
        """Where the highest scores above 0 are. What the limit cuts is counted."""
        found = np.flatnonzero(scores > 0)
        kept = found[np.argsort(-scores[found], kind="stable")][: limit or self.settings.limit]
        self.left_out[kind] += len(found) - len(kept)
        return [int(at) for at in kept]

    def task_types(self) -> Iterator[Finding]:
        runs = self.runs
        if runs.types == [UNTYPED]:
            return
        for code in self.top("task_type", np.bincount(runs.type)):
            rows, name = runs.rows_by_type[code], shown(runs.types[code])
            size = runs.success_rate(rows)
            details = {f"median_{field}": runs.median_of(field, rows) for field in ("duration", "tokens")}
            message = f"{name}: {plural(len(rows), 'run')}" + (f", {size} succeed." if size else ".")
            yield runs.finding("task_type", name, message, rows, size=size, details=details)

    def recurring_outcomes(self) -> Iterator[Finding]:
        runs = self.runs
        runs.need_outcomes()
        runs.need_types()
        judged = np.bincount(runs.type, runs.judged)
        enough = (judged >= self.settings.min_samples) & (np.array(runs.types, object) != UNTYPED)
        if not enough.any():
            raise MissingDataError(f"no task type has {self.settings.min_samples} runs with a known outcome")
        sides = (("failure", "failed", runs.failure), ("success", "succeeded", runs.success))
        for noun, verb, result in sides:
            hits = np.bincount(runs.type, result)
            usual = enough & (hits / np.maximum(judged, 1) >= self.settings.min_rate)
            for code in self.top(f"recurring_{noun}", hits * usual):
                rows, name = runs.rows_by_type[code], shown(runs.types[code])
                size = runs.share(f"{noun} rate", rows[runs.judged[rows]], result)
                message = f"{name} {verb} in {hits[code]:,.0f} of {judged[code]:,.0f} runs, {size}."
                fields = {"counts": runs.tally(rows), "size": size}
                finding = runs.finding(f"recurring_{noun}", name, message, rows[result[rows]], **fields)
                if noun == "failure":
                    finding.p_value = self._worse_than_chance(rows[runs.judged[rows]])
                    finding.q_value = min(finding.p_value * int(enough.sum()), 1.0)
                yield finding

    def _worse_than_chance(self, rows: Ints) -> float:
        """The p-value for failing more than the other types do, or more often than not."""
        runs = self.runs
        own = runs.sample(rows, runs.failure)
        effective = max(round(len(rows) / own.design_effect()), 1)
        mostly = binomial_tail(int(own.rate().value * effective + 1e-9), effective, 0.5)
        others = runs.sample(runs.all[runs.judged], runs.failure).contrast(rows)
        return min(2 * min(mostly, others.p_value(upward=True) if others else 1.0), 1.0)

    def repeated_tasks(self) -> Iterator[Finding]:
        runs = self.runs
        runs.need_outcomes()
        rows = runs.all[runs.judged]
        task, trials, _ = runs.trials(rows, runs.task)
        if trials.max() < 2:
            raise MissingDataError("no task_id has two runs with a known outcome")
        failures = np.bincount(task, runs.failure[rows])
        tried = trials >= self.settings.min_samples
        if (never := tried & (failures == trials)).any():
            # How many tasks would fail every time if all those of one type were equally hard.
            rates = np.bincount(runs.type, runs.failure) / np.maximum(np.bincount(runs.type, runs.judged), 1)
            chances = np.exp(np.bincount(task, np.log(np.maximum(rates[runs.type[rows]], 1e-12))))[tried]
            finding = self._tasks("failing_tasks", "failed every trial", rows[never[task]], int(tried.sum()))
            finding.p_value = binomial_tail(int(never.sum()), len(chances), float(chances.mean()))
            finding.details["expected_tasks"] = float(chances.sum())
            yield finding
        # One agent passing what another fails is a difference between them, and no flakiness.
        trial, _, successes = runs.trials(rows, crossed(runs.task, runs.agent))
        if (flaky := (successes > 0) & (np.bincount(trial, runs.failure[rows]) > 0)).any():
            repeated = int((trials > 1).sum())
            yield self._tasks("flaky_tasks", "both succeeded and failed", rows[flaky[trial]], repeated)

    def _tasks(self, kind: str, what: str, rows: Ints, among: int) -> Finding:
        runs = self.runs
        tasks = [task for task, _ in Counter(runs.task[rows].tolist()).most_common()]
        names = [shown(str(runs.task_ids[task])) for task in tasks[:TASKS_NAMED]]
        return runs.finding(
            kind,
            f"tasks that {what}",
            f"{len(tasks):,} of {plural(among, 'repeated task')} {what}.",
            rows,
            counts={"tasks": len(tasks), "repeated_tasks": among, **runs.tally(rows)},
            size=Size("share of repeated tasks", "share", *wilson(len(tasks) / among, among)),
            details={"tasks": names},
        )

    def openings(self) -> Iterator[Finding]:
        """Those that mostly succeed, mostly fail, or begin most runs."""
        runs, settings = self.runs, self.settings
        known = np.flatnonzero(runs.having("actions"))
        lengths = np.nan_to_num(runs.values["actions"]).astype(np.int64)
        rows = np.flatnonzero(lengths)
        opening = runs.call[runs.first_call[rows]]
        found: list[tuple[int, Ints]] = []
        for length in OPENING_LENGTHS:
            rows, opening = rows[lengths[rows] >= length], opening[lengths[rows] >= length]
            opening = crossed(opening, runs.call[runs.first_call[rows] + length - 1])
            count, judged = np.bincount(opening), np.bincount(opening, runs.judged[rows])
            alike = np.maximum(*(np.bincount(opening, side[rows]) for side in (runs.success, runs.failure)))
            usual = (judged >= settings.min_samples) & (alike / np.maximum(judged, 1) >= settings.min_rate)
            usual |= (count >= settings.min_samples) & (count / len(known) >= settings.min_rate)
            best = self.top("common_opening", count * usual)
            found += [(length, rows[opening == code]) for code in best]
        # An opening that always goes on in one way is given once, at its longest.
        distinct = list({(int(rows[0]), len(rows)): (length, rows) for length, rows in found}.values())
        sizes = np.array([len(rows) for _, rows in distinct], np.int64)
        for at in self.top("common_opening", sizes, max(settings.limit // 4, 1)):
            length, rows = distinct[at]
            actions = [shown(tool, 60) for tool in (runs.episode(rows[0]).actions or ())[:length]]
            name, size = " → ".join(actions), runs.success_rate(rows)
            message = f"{len(rows):,} runs open with {name}" + (f"; {size} succeed." if size else ".")
            size = size or runs.portion("share of runs", rows, known)
            yield runs.finding("common_opening", name, message, rows, size=size, details={"actions": actions})

    def peak_hours(self) -> Iterator[Finding]:
        runs = self.runs
        runs.need_times()
        rows = runs.all[runs.dated]
        hours = (runs.time[rows] % DAY // HOUR).astype(np.int64)
        counts = np.bincount(hours)
        peaks = (counts >= self.settings.min_samples) & (counts / len(rows) >= PEAK_SHARE)
        for hour in self.top("peak_hour", counts * peaks):
            name = f"{hour:02}:00 to {hour:02}:59 UTC"
            own = rows[hours == hour]
            size = runs.portion("share of runs", own, rows)
            message = f"{percent(len(own) / len(rows))} of runs happen from {name}."
            yield runs.finding("peak_hour", name, message, own, size=size, details={"hour": hour})

    def slow_failures(self) -> Iterator[Finding]:
        runs, least = self.runs, max(self.settings.min_samples, 2)
        runs.need_outcomes()
        rows = np.flatnonzero(runs.having("duration") & (runs.success | runs.failure))
        failed, seconds = runs.failure[rows], runs.values["duration"][rows]
        if min(failed.sum(), (~failed).sum()) < least:
            raise MissingDataError(f"it needs {least} failures and {least} successes with duration_seconds")
        scaled = logs(seconds)
        size = Size("duration of failures over successes", "ratio", *ratio(scaled[failed], scaled[~failed]))
        if size.value >= SLOW_RATIO - 1e-9:
            slow, quick = (amount("duration", median(seconds[side])) for side in (failed, ~failed))
            message = f"Failures take {size.point()} as long as successes (medians {slow} and {quick})."
            counts = {"failure": int(failed.sum()), "success": int((~failed).sum())}
            yield runs.finding(
                "slow_failures", "slow failures", message, rows[failed], counts=counts, size=size
            )

    def cheap_successes(self) -> Iterator[Finding]:
        runs, least = self.runs, max(self.settings.min_samples, 2)
        runs.need_outcomes()
        rows = np.flatnonzero(runs.having("tokens") & runs.success)
        if len(rows) < least:
            raise MissingDataError(f"it needs {least} successes with tokens_used")
        tokens = runs.values["tokens"][rows]
        bound = float(tokens.mean() - tokens.std(ddof=1))
        if len(cheap := rows[tokens < bound]):
            yield runs.finding(
                "cheap_successes",
                "cheap successes",
                f"{len(cheap):,} of {len(rows):,} successes used under {bound:,.0f} tokens; "
                f"the mean is {tokens.mean():,.0f}.",
                cheap,
                counts={"runs": len(cheap), "success": len(rows)},
                size=runs.portion("share of successes", cheap, rows),
                details={"below_tokens": bound},
            )

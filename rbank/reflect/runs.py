"""The episodes as columns. A row is a run, and rows are in order of time, the undated first."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np

from rbank.pool.episodes import OUTCOMES
from rbank.reflect.findings import Finding, MissingDataError, Size, shown
from rbank.reflect.inputs import RunFacts, name_key
from rbank.reflect.stats.distributions import Flags, Floats, Ints
from rbank.reflect.stats.estimates import median
from rbank.reflect.stats.sample import Sample, dense
from rbank.text.times import stamp

T = TypeVar("T", bound=Hashable)

EXAMPLES = 3
UNTYPED = "(no type)"
# Times outside 1970 to 9000 are some program's way to write "unknown".
LAST_SECOND = 2.2e11
FIELDS = {
    "context": "context_chars",
    "duration": "duration_seconds",
    "tokens": "tokens_used",
    "actions": "actions",
}


def encode(values: Iterable[T]) -> tuple[Ints, list[T]]:
    """A number for each value, and the values by number."""
    numbers: defaultdict[T, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, values), np.int64), list(numbers)


def encode_names(names: Iterable[str]) -> tuple[Ints, list[str]]:
    """Like `encode`, with one number for all spellings of a name, which goes by the commonest."""
    codes, spellings = encode(names)
    numbers, keys = encode(map(name_key, spellings))
    commonest = {int(numbers[at]): spellings[at] for at in np.argsort(np.bincount(codes), kind="stable")}
    return numbers[codes], [commonest[number] for number in range(len(keys))]


def rows_by_code(codes: Ints, rows: Ints, groups: int) -> list[Ints]:
    """For each code, the rows that have it: each once, ascending."""
    width = int(rows.max(initial=0)) + 1
    pairs = np.sort(codes * width + rows)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.split(pairs % width, np.searchsorted(pairs, np.arange(1, groups) * width))[:groups]


def seconds_of(episodes: Sequence[RunFacts]) -> Floats:
    stamps = []
    for run in episodes:
        moment = run.occurred_at
        if moment and not moment.tzinfo:
            moment = moment.replace(tzinfo=UTC)
        stamps.append(moment.timestamp() if moment else 0)
    seconds = np.array(stamps, float)
    return np.where((seconds > 0) & (seconds < LAST_SECOND), np.floor(seconds), np.nan)


def when(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(seconds, UTC))


def logs(values: Floats) -> Floats:
    """Logarithms, with anything below a thousandth of the median, such as 0, raised to that."""
    positive = values[values > 0]
    return np.log(np.maximum(values, max(median(positive) / 1000, 1e-9) if len(positive) else 1))


class RunColumns:
    def __init__(self, episodes: Sequence[RunFacts]) -> None:
        # Left as they came: a pass over many objects is several times slower out of that order.
        self.episodes = episodes
        seconds = seconds_of(episodes)
        self._order = order = np.argsort(np.nan_to_num(seconds), kind="stable")
        self.all = np.arange(len(episodes))
        # The row of each episode, by its place in `episodes`.
        self.row_of = np.argsort(order)
        self.time = seconds[order]
        self.dated: Flags = ~np.isnan(self.time)
        self.outcome = np.array([OUTCOMES.index(run.outcome) for run in episodes], np.int64)[order]
        self.success: Flags = self.outcome == OUTCOMES.index("success")
        self.failure: Flags = self.outcome == OUTCOMES.index("failure")
        self.judged: Flags = self.outcome != OUTCOMES.index("unknown")
        # A run with no task id is a task of its own.
        task, self.task_ids = encode([run.task_id or at for at, run in enumerate(episodes)])
        kind, self.types = encode_names([run.task_type or UNTYPED for run in episodes])
        agent, self.agents = encode_names([run.agent or "" for run in episodes])
        self.task, self.type, self.agent = task[order], kind[order], agent[order]
        # Every call of every run, as a tool's number, with its row; and where each row's calls begin.
        calls = [run.actions or () for run in episodes]
        self.call, self.tools = encode_names(chain.from_iterable(calls))
        lengths = np.fromiter(map(len, calls), np.int64)
        self.call_row = np.repeat(self.row_of, lengths)
        self.first_call = (np.cumsum(lengths) - lengths)[order]
        self.values = {
            "context": self.column([run.context_chars for run in episodes]),
            "duration": self.column([run.duration_seconds for run in episodes]),
            "tokens": self.column([run.tokens_used for run in episodes]),
            "actions": self.column([None if run.actions is None else len(run.actions) for run in episodes]),
        }
        # The row of each run that a finding gives as an example, by its id as shown.
        self.cited: dict[str, int] = {}

    def episode(self, row: int) -> RunFacts:
        return self.episodes[int(self._order[row])]

    def column(self, values: Sequence[float | None]) -> Floats:
        """A value for each episode, put in the order of rows. What is unknown becomes NaN."""
        return np.array(values, float)[self._order]

    def owners(self, lists: Sequence[Sequence[object]]) -> Ints:
        """Given a list for each episode, the row of each entry in turn."""
        return np.repeat(self.row_of, np.fromiter(map(len, lists), np.int64))

    @cached_property
    def rows_by_type(self) -> list[Ints]:
        return rows_by_code(self.type, self.all, len(self.types))

    def having(self, field: str) -> Flags:
        known: Flags = ~np.isnan(self.values[field])
        if not known.any():
            raise MissingDataError(f"no episode has {FIELDS[field]}")
        return known

    def need_outcomes(self) -> None:
        if not self.judged.any():
            raise MissingDataError("no episode has a known outcome")

    def need_types(self) -> None:
        if self.types == [UNTYPED]:
            raise MissingDataError("no episode has a task_type")

    def need_times(self) -> None:
        if not self.dated.any():
            raise MissingDataError("no episode has occurred_at")

    def sample(self, rows: Ints, result: Flags, strata: Ints | None = None) -> Sample:
        """These rows, to compare. `result` and `strata` are whole columns."""
        return Sample(rows, result[rows], self.task[rows], None if strata is None else strata[rows])

    def share(self, measure: str, rows: Ints, result: Flags) -> Size | None:
        return Size(measure, "share", *self.sample(rows, result).rate()) if len(rows) else None

    def portion(self, measure: str, members: Ints, rows: Ints) -> Size | None:
        """The share of these rows that are members."""
        return self.share(measure, rows, self.flags([members]))

    def flags(self, lists: Iterable[Ints]) -> Flags:
        """Whether each row is in any of these."""
        flags = np.zeros(len(self.all), bool)
        for rows in lists:
            flags[rows] = True
        return flags

    def success_rate(self, rows: Ints) -> Size | None:
        return self.share("success rate", rows[self.judged[rows]], self.success)

    def tally(self, rows: Ints) -> dict[str, int]:
        counts = np.bincount(self.outcome[rows], minlength=len(OUTCOMES)).tolist()
        return {"runs": len(rows), **dict(zip(OUTCOMES, counts, strict=True))}

    def sides(self, members: Ints, runs: int, successes: int) -> dict[str, int]:
        """The counts of a comparison between these rows and the rest of so many runs and successes."""
        own = int(self.success[members].sum())
        return {
            "runs_with": len(members),
            "successes_with": own,
            "runs_without": runs - len(members),
            "successes_without": successes - own,
        }

    def trials(self, rows: Ints, groups: Ints) -> tuple[Ints, Ints, Ints]:
        """Each row's group, renumbered, and each group's runs and successes."""
        numbers = dense(groups[rows])
        runs = np.bincount(numbers)
        return numbers, runs, np.bincount(numbers[self.success[rows]], minlength=len(runs))

    def median_of(self, field: str, rows: Ints) -> float | None:
        values = self.values[field][rows]
        values = values[~np.isnan(values)]
        return median(values) if len(values) else None

    def seen(self, rows: Ints) -> dict[str, Any]:
        """The fields of a finding that point at its episodes."""
        times = self.time[rows[self.dated[rows]]]
        examples = {shown(self.episode(row).id): row for row in rows[::-1][:EXAMPLES].tolist()}
        self.cited |= examples
        return {
            "examples": list(examples),
            "first_seen": when(times[0]) if len(times) else None,
            "last_seen": when(times[-1]) if len(times) else None,
        }

    def finding(self, kind: str, name: str, message: str, rows: Ints, **fields: Any) -> Finding:
        """A finding about these rows. Unless told otherwise, it counts their outcomes."""
        fields = {"counts": self.tally(rows), **self.seen(rows), **fields}
        return Finding(type=kind, name=name, message=message, **fields)

    def newest(self) -> float | None:
        return float(self.time[-1]) if self.dated.any() else None

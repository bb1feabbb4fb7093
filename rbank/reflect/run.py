"""One call of `reflect`: from the runs that the caller gave to a report, and what its gates say."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.inputs.given import Runs, names_in
from rbank.pool.episodes import PER_LESSON, WITHOUT
from rbank.pool.store import Store
from rbank.progress import Progress
from rbank.reflect import gates, regression
from rbank.reflect.findings import ReflectSettings, Report
from rbank.reflect.inputs import Inputs, read_files, read_pool
from rbank.reflect.report import reflect
from rbank.reflect.selection import select
from rbank.text.plain import as_list, plural


class Reflection(NamedTuple):
    report: Report
    # The episodes and files that could not be read, and what else is worth saying of the input.
    problems: list[str]
    notes: list[str]
    # Why each gate that tripped did so, and why each that could not be checked could not.
    failed_on: list[str]
    unchecked: list[str]
    # How the runs compare with the pool's, if the regression gate asked.
    against_earlier: str = ""

    def to_json(self) -> dict[str, Any]:
        return {**self.report.to_json(), "failed_on": self.failed_on}


def reflect_on(
    store: Store, runs: Runs | None, settings: ReflectSettings, fail_on: Sequence[str], progress: Progress
) -> Reflection:
    wanted = gates.parse_gates(as_list(fail_on))
    compares = gates.Gate(gates.REGRESSION) in wanted
    if runs is None and compares:
        raise RbankError("the regression gate compares new runs with the pool's: name their files or folder")
    if runs is None:
        inputs = read_pool(store)
    elif names := names_in(runs):
        inputs = read_files(names, store, progress)
    else:
        raise RbankError("a report takes files or folders of runs; `learn` puts messages in the pool for it")
    report = reflect(inputs, settings)
    result = Reflection(
        report,
        problems=inputs.problems,
        notes=inputs.notes,
        failed_on=gates.tripped(report, wanted),
        unchecked=gates.unchecked(report, wanted),
    )
    if (denied := report.episodes_analyzed - report.overview.runs) > 0:
        result.notes.append(
            f"{plural(denied, 'run')} that an evaluation denied lessons count only in judging them."
        )
    if compares and report.success_rate is not None:
        verdict = _against_pool(inputs, store, settings)
        result = result._replace(against_earlier=verdict.message)
        if verdict.worse:
            result.failed_on.append(f"{gates.REGRESSION}: {verdict.message}")
        else:
            result.notes.append(verdict.message)
    return result


def _against_pool(inputs: Inputs, store: Store, settings: ReflectSettings) -> regression.Verdict:
    banked = read_pool(store).distinct_runs() if store.local_file() else []
    banked = [run for run in banked if run.arm not in (WITHOUT, PER_LESSON)]
    # The dates choose among the new runs only.
    earlier = select(banked, settings._replace(since=None, until=None))
    return regression.judge(select(inputs.distinct_runs(), settings), earlier)

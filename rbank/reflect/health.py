"""The trend over all the runs, and the health score."""

from collections.abc import Sequence

import numpy as np

from rbank.reflect.findings import CRITICAL, WARNING, Finding, MissingDataError, ReflectSettings, Size
from rbank.reflect.runs import RunColumns

LEVEL = 0.01
PENALTIES = {CRITICAL: 0.2, WARNING: 0.05}
DECLINE_PENALTY = 0.1


def trend(runs: RunColumns, settings: ReflectSettings) -> Finding:
    """Whether success moves with time within task types, so that a change in the mix is not taken for one."""
    runs.need_times()
    runs.need_outcomes()
    rows = np.flatnonzero(runs.dated & runs.judged)
    least = 2 * settings.min_baseline
    slope = runs.sample(rows, runs.success, runs.type).slope(runs.time[rows]) if len(rows) >= least else None
    if not slope:
        raise MissingDataError(f"it needs {least} runs with a known outcome, at different times")
    size = Size("success rate in later runs, less in earlier", "points", *slope.change)
    kind, claim = "steady_trend", "Success shows no clear trend"
    if slope.p_value <= LEVEL:
        word = "improving" if size.value > 0 else "declining"
        kind, claim = f"{word}_trend", f"Success is {word}"
    message = f"{claim}: {size} from the earlier half of the runs to the later."
    return runs.finding(kind, "success over time", message, rows, size=size, p_value=slope.p_value)


def health(success_rate: float, anomalies: Sequence[Finding], trend: Finding | None) -> int:
    """From 0 to 100: the success rate, less a share for each type of anomaly and for a declining trend."""
    worst: dict[str, float] = {}
    for anomaly in anomalies:
        worst[anomaly.type] = max(worst.get(anomaly.type, 0), PENALTIES[anomaly.severity or WARNING])
    declining = trend is not None and trend.type == "declining_trend"
    return round(100 * success_rate * (1 - sum(worst.values()) - DECLINE_PENALTY * declining))

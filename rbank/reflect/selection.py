"""Narrows the episodes to those that the user asked about."""

import re
from collections.abc import Iterable

import numpy as np

from rbank.errors import RbankError
from rbank.reflect.findings import ReflectSettings, shown
from rbank.reflect.inputs import RunFacts, name_key
from rbank.reflect.runs import LAST_SECOND, seconds_of
from rbank.text.times import parse_time

HOUR, DAY = 3600, 86400
UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}


def select(episodes: list[RunFacts], settings: ReflectSettings) -> list[RunFacts]:
    if settings.task_type is not None:
        wanted = spellings(settings.task_type, (run.task_type for run in episodes))
        episodes = [run for run in episodes if run.task_type in wanted]
    if settings.agent is not None:
        wanted = spellings(settings.agent, (run.agent for run in episodes))
        episodes = [run for run in episodes if run.agent in wanted]
    if not (settings.since or settings.until):
        return episodes
    seconds = seconds_of(episodes)
    now = moment("--now", settings.now) if settings.now else float(np.nanmax(seconds, initial=0))
    since = _bound("--since", settings.since, now) if settings.since else -np.inf
    until = _bound("--until", settings.until, now) if settings.until else np.inf
    if settings.until and until % DAY == 0 and not re.search(r":|\d{9}|^\d+[hdw]$", settings.until):
        # A date alone means all of that day.
        until += DAY - 1
    if since > until:
        raise RbankError("`since` is later than `until`")
    return [episodes[at] for at in np.flatnonzero((seconds >= since) & (seconds <= until)).tolist()]


def spellings(wanted: str, names: Iterable[str | None]) -> set[str]:
    """Those of the names that are this one."""
    return {name for name in set(names) if name and name_key(name) == name_key(wanted)}


def why_none(episodes: list[RunFacts], settings: ReflectSettings) -> str:
    """Why the selection is empty."""
    for noun, wanted, names in (
        ("task type", settings.task_type, [run.task_type for run in episodes]),
        ("agent", settings.agent, [run.agent for run in episodes]),
    ):
        if episodes and wanted is not None and not spellings(wanted, names):
            return no_such(noun, wanted, names)
    if not episodes:
        return "there are no episodes"
    if (settings.since or settings.until) and not any(run.occurred_at for run in episodes):
        return "no episode has occurred_at, which `since` and `until` need"
    return f"none of the {len(episodes):,} episodes is in the selection"


def no_such(noun: str, wanted: str, names: Iterable[str | None]) -> str:
    known = ", ".join(shown(name, 60) for name in sorted({name for name in names if name})[:10])
    return f"no episode has the {noun} {shown(wanted)!r}; they have {known or 'none'}"


def moment(flag: str, text: str) -> float:
    try:
        seconds = parse_time(text).timestamp()
    except RbankError as error:
        raise RbankError(f"{flag}: {error}") from error
    return min(max(seconds, 0), LAST_SECOND)


def _bound(flag: str, text: str, now: float) -> float:
    if ago := re.fullmatch(r"(\d{1,6})([hdw])", text.strip().lower()):
        return now - int(ago[1]) * UNITS[ago[2]]
    return moment(flag, text)

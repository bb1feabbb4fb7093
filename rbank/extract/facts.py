"""What a caller knows of one run, and its messages may not show."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.pool.courses import id_of, opening_of
from rbank.pool.episodes import Episode, parse_episode
from rbank.pool.lessons import in_namespace
from rbank.text.memory_tag import Marker, find_markers
from rbank.text.plain import digest, printable
from rbank.text.redact import redact


class Facts(NamedTuple):
    id: str | int | None = None
    trial: str | int | None = None
    # When it began.
    time: datetime | str | float | None = None
    # Seconds.
    duration: float | timedelta | None = None
    tokens: int | None = None
    reward: float | None = None
    # Blocks, or their texts. Empty if the run was given none.
    injected: Any = None

    @property
    def any_given(self) -> bool:
        return any(fact is not None for fact in self)


def with_facts(episode: Episode, facts: Facts, namespace: str | None) -> Episode:
    """The caller's word stands over what the messages say."""
    seconds = facts.duration.total_seconds() if isinstance(facts.duration, timedelta) else facts.duration
    # To Python, a datetime with no zone is local time.
    time = facts.time.astimezone() if isinstance(facts.time, datetime) else facts.time
    fields = {
        "trial": _label(facts.trial),
        "occurred_at": time,
        "duration_seconds": seconds,
        "tokens_used": facts.tokens,
        "reward": None if facts.reward is None else checked_reward(facts.reward),
    }
    told = parse_episode(episode | {name: value for name, value in fields.items() if value is not None})
    if facts.id is not None:
        name = redact(printable(str(facts.id))).strip()
        if not name:
            raise RbankError("a run's id cannot be empty")
        # Ids that are masked alike must stay apart.
        if name != str(facts.id):
            name = f"{name}-{digest(str(facts.id), length=8)}"
        told["id"] = in_namespace(name, namespace)
    elif facts.trial is not None or facts.time is not None:
        # Trials may read alike, word for word.
        parts = (opening_of(episode["id"]), episode["task_id"], facts.trial, time)
        trial_id = digest(*map(str, parts), length=16)
        told["id"] = in_namespace(id_of(trial_id, episode.get("course", "")), namespace)
    return told


def checked_reward(reward: Any) -> float:
    try:
        number = float(reward)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise RbankError(f"a reward must be a number, not {str(reward)[:40]!r}")
    return number


def markers_in(injected: Any) -> list[Marker]:
    """Of a block, a text that holds blocks, or a list of either."""
    if isinstance(marker := getattr(injected, "marker", None), Marker):
        return [marker]
    if isinstance(injected, str):
        markers = find_markers(injected)
        if markers or not injected.strip():
            return markers
    elif isinstance(injected, Sequence):
        return [marker for each in injected for marker in markers_in(each)]
    raise RbankError("`injected` takes what `inject` returned, its text, or a list of those")


def _label(value: str | int | None) -> str | int | None:
    return value if value is None or isinstance(value, int) else redact(printable(str(value)))

"""Unites two pools' episodes, whichever side is which."""

from typing import Any, cast

from rbank.pool.document import Pool
from rbank.pool.episodes import Episode, occurred_before, update_episode
from rbank.pool.items import as_text
from rbank.system import jsonio
from rbank.text.times import parse_time


def merge_episodes(ours: Pool, theirs: Pool, base: Pool) -> int:
    """Returns how many are new or changed in `ours`."""
    mine, others, shared = (
        {_identity(each): each for each in pool.episodes} for pool in (ours, theirs, base)
    )
    my_date, their_date = (str(pool.curation.get("pruned_before", "")) for pool in (ours, theirs))
    cutoff = parse_time(max(my_date, their_date)) if my_date != their_date else None

    def is_pruned(episode: Episode, by_other_side: bool) -> bool:
        # With a base, an old run that was banked since is known to be new.
        known = not base.stored_names() or _identity(episode) in shared
        return by_other_side and known and cutoff is not None and occurred_before(episode, cutoff)

    united = []
    for episode in ours.episodes:
        if other := others.get(name := _identity(episode)):
            united.append(_reconcile(episode, other, shared.get(name)))
        elif not is_pruned(episode, their_date > my_date):
            united.append(episode)
    united += [
        each
        for name, each in others.items()
        if name not in mine and not is_pruned(each, my_date > their_date)
    ]
    ours.episodes[:] = united
    if their_date > my_date:
        ours.curation["pruned_before"] = their_date
    return sum(episode != mine.get(_identity(episode)) for episode in united)


def _identity(episode: Episode) -> str | bytes:
    return as_text(episode.get("id")) or jsonio.dumps(episode)


def _reconcile(one: Episode, other: Episode, base: Episode | None) -> Episode:
    if one == other or other == base:
        return one
    if one == base:
        return other
    shorter, longer = sorted((one, other), key=_length)
    if _length(shorter) < _length(longer):
        return update_episode(shorter, longer)
    # Nothing says which is newer, so each field takes the greater of its known values.
    fields: dict[str, Any] = dict(one)
    for name, value in other.items():
        fields[name] = max(fields.get(name), value, key=_rank)
    return cast(Episode, fields)


def _length(episode: Episode) -> int:
    actions = episode.get("actions")
    return len(actions) if isinstance(actions, list) else 0


def _rank(value: object) -> tuple[bool, float, int, bytes]:
    text = jsonio.dumps(value)
    return value not in (None, "unknown"), value if isinstance(value, int | float) else 0, len(text), text

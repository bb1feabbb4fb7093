"""Keeps a pool's episodes: one for each run, tied to the lessons that it used."""

from collections.abc import Sequence
from itertools import chain

from rbank.base.curation import marks_of
from rbank.base.episodes import Episode, update_episode
from rbank.base.items import as_text
from rbank.services.store.pool import Pool


def add_episodes(pool: Pool, episodes: Sequence[Episode]) -> int:
    """Add or update each, and count those that changed."""
    stored = pool.episodes
    places = {as_text(episode.get("id")): at for at, episode in enumerate(stored)}
    before: dict[int, Episode | None] = {}
    for episode in episodes:
        at = places.setdefault(episode["id"], len(stored))
        if at == len(stored):
            before[at] = None
            stored.append(episode)
        else:
            before.setdefault(at, stored[at])
            stored[at] = update_episode(stored[at], episode)
    pin_lesson_keys(pool, list(before))
    return sum(stored[at] != old for at, old in before.items())


def pin_lesson_keys(pool: Pool, places: Sequence[int] | None = None) -> None:
    """An id is only a label, so it is tied to its lesson's key while it still means that lesson."""
    stored = pool.episodes
    loose = [at for at in (range(len(stored)) if places is None else places) if _unpinned(stored[at])]
    if not loose:
        return
    keys = {as_text(mark.get("memory_id")): key for key, mark in marks_of(pool.curation).items()}
    keys |= {lesson.memory_id: lesson.key for lesson in pool.lessons()}
    for at in loose:
        if found := {label: keys[label] for label in _unpinned(stored[at]) if label in keys}:
            stored[at] = {**stored[at], "lesson_keys": {**(stored[at].get("lesson_keys") or {}), **found}}


def _unpinned(episode: Episode) -> list[str]:
    lists = (episode.get("lessons_used"), episode.get("lessons_withheld"))
    labels = map(as_text, chain.from_iterable(each for each in lists if isinstance(each, list)))
    return [label for label in labels if label not in (episode.get("lesson_keys") or ())]

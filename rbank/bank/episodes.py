"""Keeps a pool's episodes: one for each run, tied to the lessons that it used."""

from collections.abc import Sequence

from rbank.pool.curation import marks_of
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode, update_episode
from rbank.pool.items import as_text, read_item
from rbank.pool.ledger import Ledger
from rbank.text.memory_tag import SHORT_KEY, keys_by_short_id


def add_episodes(pool: Pool, episodes: Sequence[Episode]) -> int:
    """Add or update each, and count those that changed."""
    places = {as_text(episode.get("id")): at for at, episode in enumerate(pool.outline("episodes"))}
    known = list(places.keys() & {episode["id"] for episode in episodes})
    stored = dict(zip(known, pool.pick("episodes", [places[name] for name in known]), strict=True))
    latest = dict(stored)
    for episode in episodes:
        old = latest.get(episode["id"])
        latest[episode["id"]] = update_episode(old, episode) if old else episode
    pinned = zip(latest, _pinned(pool, list(latest.values())), strict=True)
    changed = {name: episode for name, episode in pinned if episode != stored.get(name)}
    for name in changed.keys() & stored.keys():
        pool.episodes[places[name]] = changed[name]
    pool.extend("episodes", [episode for name, episode in changed.items() if name not in stored])
    return len(changed)


def pin_lesson_keys(pool: Pool) -> None:
    pool.episodes[:] = _pinned(pool, pool.episodes)


def _pinned(pool: Pool, episodes: list[Episode]) -> list[Episode]:
    """An id is only a label, so it is tied to its lesson's key while it still means that lesson."""
    if not (labels := {label for episode in episodes for label in _unpinned(episode)}):
        return episodes
    if any(label.startswith(SHORT_KEY) for label in labels):
        episodes = _with_full_ids(pool, episodes)
        labels = {label for episode in episodes for label in _unpinned(episode)}
    places = [at for at, item in enumerate(pool.outline("items")) if as_text(item.get("memory_id")) in labels]
    keys = {as_text(mark.get("memory_id")): key for key, mark in marks_of(pool.curation).items()}
    keys |= {lesson.memory_id: lesson.key for lesson in map(read_item, pool.pick("items", places))}

    def pin(episode: Episode) -> Episode:
        found = {label: keys[label] for label in _unpinned(episode) if label in keys}
        return {**episode, "lesson_keys": {**_stored_keys(episode), **found}} if found else episode

    return [pin(episode) for episode in episodes]


def _with_full_ids(pool: Pool, episodes: list[Episode]) -> list[Episode]:
    """A playbook in a file names its lessons by the starts of their keys."""
    lessons = Ledger(pool).lessons
    known = {name: lessons[key] for name, key in keys_by_short_id(lessons).items()}

    def expand(episode: Episode) -> Episode:
        found = {label: known[label] for label in _unpinned(episode) if label in known}
        if not found:
            return episode
        ids = [
            found[label].memory_id if label in found else label for label in episode.get("lessons_used") or ()
        ]
        keys = {lesson.memory_id: lesson.key for lesson in found.values()}
        return {
            **episode,
            "lessons_used": list(dict.fromkeys(ids)),
            "lesson_keys": _stored_keys(episode) | keys,
        }

    return list(map(expand, episodes))


def _stored_keys(episode: Episode) -> dict[str, str]:
    keys = episode.get("lesson_keys")
    return keys if isinstance(keys, dict) else {}


def _unpinned(episode: Episode) -> list[str]:
    labels: list[str] = []
    for ids in (episode.get("lessons_used"), episode.get("lessons_withheld")):
        if ids and isinstance(ids, list):
            labels += map(as_text, ids)
    keys = _stored_keys(episode)
    return [label for label in labels if label not in keys] if keys else labels

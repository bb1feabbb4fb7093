"""Keeps a pool's episodes: one for each run, tied to the lessons that it used."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, reduce

from rbank.pool.curation import marks_of
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode, update_episode
from rbank.pool.items import StoredLesson, as_text, read_item
from rbank.pool.ledger import Ledger
from rbank.text.memory_tag import SHORT_KEY, keys_by_short_id


def add_episodes(pool: Pool, episodes: Sequence[Episode]) -> int:
    """Add or update each, and count those that changed."""
    places = {as_text(episode.get("id")): at for at, episode in enumerate(pool.outline("episodes"))}
    readings = defaultdict(list)
    for episode in episodes:
        readings[episode["id"]].append(episode)
    labels = _Labels(pool)
    known = [name for name in readings if name in places]
    updated = {}
    for name, stored in zip(known, pool.each("episodes", [places[name] for name in known]), strict=True):
        episode = labels.pinned(reduce(update_episode, readings.pop(name), stored))
        if episode != stored:
            updated[places[name]] = episode
    new = [labels.pinned(reduce(update_episode, each)) for each in readings.values()]
    pool.put("episodes", updated)
    pool.extend("episodes", new)
    return len(updated) + len(new)


def pin_lesson_keys(pool: Pool) -> None:
    labels = _Labels(pool)
    episodes = pool.episodes
    for at, episode in enumerate(episodes):
        episodes[at] = labels.pinned(episode)


class _Labels:
    """An id is only a label, so it is tied to its lesson's key while it still means that lesson."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._keys: dict[str, str] = {}

    def pinned(self, episode: Episode) -> Episode:
        labels = _unpinned(episode)
        if not labels:
            return episode
        if short := [label for label in labels if label.startswith(SHORT_KEY)]:
            episode = self._with_full_ids(episode, short)
            labels = _unpinned(episode)
        found = {label: key for label in labels if (key := self._key_of(label)) is not None}
        return {**episode, "lesson_keys": _stored_keys(episode) | found} if found else episode

    def _key_of(self, label: str) -> str | None:
        if label not in self._keys and label in self._places:
            (item,) = self._pool.pick("items", [self._places[label]])
            self._keys[label] = read_item(item).key
        return self._keys.get(label) or self._marked.get(label)

    def _with_full_ids(self, episode: Episode, labels: list[str]) -> Episode:
        """A playbook in a file names its lessons by the starts of their keys."""
        found = {label: self._by_short_id[label] for label in labels if label in self._by_short_id}
        if not found:
            return episode
        used = episode.get("lessons_used") or ()
        ids = [found[label].memory_id if label in found else label for label in used]
        keys = _stored_keys(episode) | {lesson.memory_id: lesson.key for lesson in found.values()}
        return {**episode, "lessons_used": list(dict.fromkeys(ids)), "lesson_keys": keys}

    @cached_property
    def _places(self) -> dict[str, int]:
        return {as_text(item.get("memory_id")): at for at, item in enumerate(self._pool.outline("items"))}

    @cached_property
    def _marked(self) -> dict[str, str]:
        return {as_text(mark.get("memory_id")): key for key, mark in marks_of(self._pool.curation).items()}

    @cached_property
    def _by_short_id(self) -> dict[str, StoredLesson]:
        lessons = Ledger(self._pool).lessons
        return {name: lessons[key] for name, key in keys_by_short_id(lessons).items()}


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

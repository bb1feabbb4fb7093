"""Tells whether a pool has a lesson already, or had it until a person forgot or reworded it."""

from collections.abc import Mapping
from typing import Any

from rbank.pool.curation import FORGOTTEN
from rbank.pool.edits import former_contents
from rbank.pool.items import Item, StoredLesson, exact_digest, former_wordings
from rbank.pool.wordings import content_digest, scope_of, text_digest, version_1_digest


class Known:
    """The lessons of one task or project, by every text that they have had."""

    def __init__(self) -> None:
        self._current: dict[str, StoredLesson] = {}
        self._former: dict[str, StoredLesson] = {}

    def add(self, item: Item, lesson: StoredLesson) -> None:
        self._current.setdefault(text_digest(lesson.title, lesson.content), lesson)
        for name in (lesson.key, *former_wordings(item), *former_contents(item)):
            self._former.setdefault(name, lesson)

    def find(self, lesson: StoredLesson) -> StoredLesson | None:
        if same := self._current.get(text_digest(lesson.title, lesson.content)):
            return same
        names = (
            lesson.key,
            lesson.wording_digest(),
            exact_digest(lesson.title, lesson.content),
            content_digest(lesson.content),
        )
        return next((self._former[name] for name in names if name in self._former), None)


class Bans:
    def __init__(self, marks: Mapping[str, Mapping[str, Any]]) -> None:
        # The key of each forgotten lesson, by all that it is known by.
        self._keys: dict[object, str] = {}
        for key, mark in marks.items():
            if mark.get("state") == FORGOTTEN:
                contents = ((mark.get("scope"), content) for content in mark.get("contents", ()))
                self._keys |= dict.fromkeys((key, mark.get("wording"), *contents), key)

    def find(self, lesson: StoredLesson) -> str | None:
        """The key of the forgotten lesson that this one would bring back."""
        if not self._keys:
            return None
        names = lesson.key, version_1_digest(lesson), (scope_of(lesson), content_digest(lesson.content))
        return next((self._keys[name] for name in names if name in self._keys), None)

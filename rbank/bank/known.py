"""Tells whether a pool has a lesson already, or had it until a person forgot or reworded it."""

from collections.abc import Mapping
from typing import Any

from rbank.pool.curation import FORGOTTEN
from rbank.pool.edits import former_contents
from rbank.pool.items import Item, StoredLesson, exact_digest, former_wordings
from rbank.pool.wordings import content_digest, first_words, scope_of, text_digest, version_1_digest


class Known:
    """The lessons of one task or project, by every text that they have had."""

    def __init__(self) -> None:
        self._current: dict[str, StoredLesson] = {}
        self._former: dict[str, StoredLesson] = {}
        # By their first words, the lessons whose digest has not been needed yet.
        self._unread: dict[str, list[StoredLesson]] = {}
        self._has_former_contents = False

    def add(self, item: Item, lesson: StoredLesson) -> None:
        self._unread.setdefault(first_words(lesson.content), []).append(lesson)
        contents = former_contents(item)
        self._has_former_contents |= bool(contents)
        for name in (lesson.key, *former_wordings(item), *contents):
            self._former.setdefault(name, lesson)

    def find(self, lesson: StoredLesson) -> StoredLesson | None:
        if same := self._with_same_text(lesson):
            return same
        names = [lesson.key, lesson.wording_digest(), exact_digest(lesson.title, lesson.content)]
        if self._has_former_contents:
            names.append(content_digest(lesson.content))
        for name in names:
            if name in self._former:
                return self._former[name]
        return None

    def _with_same_text(self, lesson: StoredLesson) -> StoredLesson | None:
        unread = self._unread.get(first_words(lesson.content))
        if unread is None:
            return None
        for each in unread:
            self._current.setdefault(text_digest(each.title, each.content), each)
        unread.clear()
        return self._current.get(text_digest(lesson.title, lesson.content))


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

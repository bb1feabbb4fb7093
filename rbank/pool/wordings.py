"""Digests by which a lesson's text is known again."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from rbank.pool.items import StoredLesson
from rbank.text.identity import canonical
from rbank.text.plain import digest, folded

FIRST_WORDS = 12


def quotes_content(title: str, content: str) -> bool:
    """Whether a title says nothing of its own."""
    return folded(title).rstrip("….!") in folded(content)


def text_digest(title: str, content: str) -> str:
    """The same for two lessons exactly when they are the same text."""
    own_title = "" if quotes_content(title, content) else canonical(title)
    return digest(own_title, canonical(content))


def first_words(content: str) -> str:
    """The same for lessons of the same text, and far quicker to work out than their digests."""
    words = unicodedata.normalize("NFC", content).split(maxsplit=FIRST_WORDS)[:FIRST_WORDS]
    return " ".join(words).casefold().rstrip(" .!。！")


def same_texts(lessons: Iterable[StoredLesson]) -> list[list[int]]:
    """The places in each group of lessons that have one text and are given at the same times."""
    alike: dict[str, list[tuple[int, StoredLesson]]] = defaultdict(list)
    for at, lesson in enumerate(lessons):
        alike[first_words(lesson.content)].append((at, lesson))
    groups = defaultdict(list)
    for at, lesson in chain.from_iterable(each for each in alike.values() if len(each) > 1):
        groups[text_digest(lesson.title, lesson.content), lesson.when_given()].append(at)
    return sorted(group for group in groups.values() if len(group) > 1)


def content_digest(content: str) -> str:
    """Knows a forgotten or replaced content again, under any title."""
    return digest(canonical(content))


def version_1_digest(lesson: StoredLesson) -> str:
    """What a mark of format version 1 keeps in `wording`. A banned text is gone, so this must stay."""
    return digest(lesson.sources[0].task_id, folded(lesson.content).rstrip("."))


def project_key(lesson: StoredLesson) -> str:
    """The key of a new standing, error or proposed lesson. Every clone works out the same."""
    return digest("project", lesson.project, text_digest(lesson.title, lesson.content))


def scope_of(lesson: StoredLesson) -> str:
    """Where the same text is the same lesson: in its project if it has a trigger, or else in its task."""
    if lesson.always or lesson.on_error:
        return digest("project", lesson.project)
    return digest("task", lesson.sources[0].task_id)

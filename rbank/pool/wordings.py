"""Digests by which a lesson's text is known again."""

from rbank.pool.items import StoredLesson
from rbank.text.identity import canonical
from rbank.text.plain import digest, folded


def quotes_content(title: str, content: str) -> bool:
    """Whether a title says nothing of its own."""
    return folded(title).rstrip("….!") in folded(content)


def text_digest(title: str, content: str) -> str:
    """The same for two lessons exactly when they are the same text."""
    own_title = "" if quotes_content(title, content) else canonical(title)
    return digest(own_title, canonical(content))


def project_key(lesson: StoredLesson) -> str:
    """The key of a new standing, error or proposed lesson. Every clone works out the same."""
    return digest("project", lesson.project, text_digest(lesson.title, lesson.content))

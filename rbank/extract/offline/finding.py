"""A lesson with the place in the run that it came from."""

from typing import NamedTuple

from rbank.pool.lessons import Lesson


class Finding(NamedTuple):
    request: int
    lesson: Lesson


def finding(request: int, evidence: str, title: str, description: str, content: str) -> Finding:
    return Finding(request, Lesson(title, description, content, {"found": "offline", "evidence": evidence}))

"""The one line that tells the person what was learned or given, and how to take it back."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rbank.hosts.session import Session
from rbank.inject.layout import title_and_content
from rbank.pool.items import StoredLesson
from rbank.retrieve.retriever import Retriever
from rbank.system.folders import data_folder, private_folder
from rbank.text.plain import clip, digest, one_line, plural, printable
from rbank.text.redact import redact

QUOTE_CHARS = 60


def add_news(session: Session, keys: Sequence[str]) -> None:
    """Only keys are kept, so that a lesson which is forgotten leaves no text here."""
    path = _news_file(session)
    private_folder(path.parent)
    with path.open("a") as file:
        file.write("".join(f"{json.dumps(key)}\n" for key in keys))


def take_news(session: Session) -> list[str]:
    """The keys of the lessons that were learned since the last call, under any host."""
    with suppress(OSError, ValueError):
        path = _news_file(session)
        lines = path.read_bytes().splitlines()
        path.unlink()
        return list(dict.fromkeys(map(json.loads, lines)))
    return []


def line(session: Session, given: list[StoredLesson], learned: list[str], retriever: Retriever) -> str:
    keys = {*learned, *(lesson.key for lesson in given)}
    if not keys:
        return ""
    # Plain commands reach the pools of a project that is set up, but not one that the hook was given.
    pool = ["-p", session.writes] if session.names_its_pool else []
    if len(keys) == 1:
        [key] = keys
        verb = "learned" if learned else "gave"
        quote = _quote(key, given, retriever)
        lesson = f"1 lesson: {quote}" if quote else "1 lesson"
        return f"rbank {verb} {lesson}. `{_command('forget', key, *pool)}` takes it back."
    counts = {"learned": len(learned), "gave": len(given)}
    deeds = " and ".join(f"{verb} {plural(count, 'lesson')}" for verb, count in counts.items() if count)
    # What is new matters most, since the person has yet to judge it.
    if learned and (quote := _quote(learned[-1], given, retriever)):
        deeds += f" (new: {quote})"
    return f"rbank {deeds}. `{_command('list', *pool)}` shows them, `rbank forget ID` takes one back."


def _quote(key: str, given: list[StoredLesson], retriever: Retriever) -> str:
    """Empty if the text is not at hand. Reading a whole pool for it would take too long."""
    lessons = {lesson.key: lesson for lesson in given}
    if key not in lessons:
        lessons = {each.lesson.key: each.lesson for each in retriever.standing(retriever.projects())}
    if key not in lessons:
        return ""
    _, content = title_and_content(lessons[key])
    return f'"{clip(one_line(content).rstrip("."), QUOTE_CHARS)}"'


def _command(*words: str) -> str:
    return one_line(redact(printable(shlex.join(["rbank", *words]))))


def _news_file(session: Session) -> Path:
    return data_folder() / "news" / digest(session.writes, length=24)

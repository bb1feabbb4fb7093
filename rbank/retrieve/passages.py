"""The texts that a lesson is found by, and the parts of a long prompt that may hold its request."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rbank.pool.items import Source, StoredLesson
from rbank.retrieve.index_file import IN_LESSON, text_digest
from rbank.transcripts.requests import request_text

# Up to this many characters, a text is taken as one thought.
SHORT = 200
MOST_CHARACTERS = 20_000
MOST_PROMPT_CHARACTERS = 200_000
MOST_SENTENCES = 300
# It ends at a line's end, at a Chinese stop, or at a space that follows a Latin one.
SENTENCE = r"(?:[^\s。！？]+|(?<![.!?])[^\S\n])+"
PIECE = rf"\S.{{0,{SHORT}}}\S{{0,20}}"


class Passage(NamedTuple):
    source: Source
    text: str
    # A whole task or lesson, or only its opening.
    whole: bool = True


class Row(NamedTuple):
    # Which of the lesson's passages it is.
    passage: int
    experience: int
    text: str
    # The texts to take terms from, by what is added to those terms.
    searched: dict[int, str]


def passages(lesson: StoredLesson) -> list[Passage]:
    """Each source's task, or the lesson itself if there is none; and the opening of a long one."""
    found = []
    for source in lesson.sources:
        text = ends(request_text(source.query)) or lesson_text(lesson)
        found.append(Passage(source, text))
        if len(text) > SHORT:
            opening = text if source.query else lesson.description or lesson.title or text
            found += [Passage(source, each, False) for _, each in islice(_shapes(opening[: 2 * SHORT]), 1)]
    return found


def rows_of(lesson: StoredLesson) -> Iterator[Row]:
    """What the search index keeps of a lesson."""
    if not lesson.content or lesson.waits_for_error:
        return
    for at, (source, text, whole) in enumerate(passages(lesson)):
        # With no task, a lesson is an experience of its own, whatever id it shares.
        experience = text_digest(source.task_id if source.query else f"\0{lesson.key}")
        searched = {0: text} if whole else {}
        if source.query and not at:
            searched[IN_LESSON] = lesson_text(lesson)
        yield Row(at, experience, text, searched)


def lesson_text(lesson: StoredLesson) -> str:
    return ends(f"{lesson.title}\n{lesson.description}\n{lesson.content}")


def sentences(text: str) -> list[str]:
    """Sentences and lines. Of those that differ only in their numbers, as a log's do, the first."""
    found: dict[str, str] = {}
    for shape, piece in _shapes(text):
        found.setdefault(shape, piece)
    kept = list(found.values())
    return kept if len(kept) <= MOST_SENTENCES else kept[: MOST_SENTENCES // 2] + kept[-MOST_SENTENCES // 2 :]


def _shapes(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence of two words or more, after its words alone. A long one comes in pieces."""
    for sentence in re.finditer(SENTENCE, text):
        for piece in re.findall(PIECE, sentence[0]):
            shape = re.sub(r"[\W\d]+", " ", piece).strip()
            if " " in shape or not shape.isascii():
                yield shape, piece


def ends(text: str, limit: int = MOST_CHARACTERS) -> str:
    """The text, without its middle if it is over the limit."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"

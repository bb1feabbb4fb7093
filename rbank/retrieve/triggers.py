"""The trigger index: where a pool's standing lessons and error lessons are. It needs no vectors.

Each row files one item, by its number, under a term, which is a digest. Rows are sorted by both.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from xxhash import xxh3_64_hexdigest

from rbank.pool.curation import Votes
from rbank.pool.items import StoredLesson
from rbank.retrieve.index_file import VERSION, IndexFile, text_digest
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.system.folders import PACKAGE

if TYPE_CHECKING:
    from rbank.retrieve.same_error import FailedCall

# The kinds of term, and the detail that their rows have.
# Of a project's standing lessons: the identity of an error that the lesson has, or 0.
STANDING = "standing"
# Of all standing lessons that have a project: the digest of its name.
PROJECT = "project"
# Of an error's signature, and of a fragment's words: the identity of the error.
SIGNATURE, FRAGMENT = "signature", "fragment"
# Of a fragment's first word: its number of words.
OPENING = "opening"
# The code that decides the terms. A release that changes it must not use an earlier one's index.
DEFINITIONS = (
    "retrieve/triggers.py",
    "retrieve/triggers_build.py",
    "retrieve/same_error.py",
    "transcripts/failure.py",
    "transcripts/error_lines.py",
    "transcripts/command.py",
)


class Triggered(NamedTuple):
    lesson: StoredLesson
    votes: Votes
    # The identities of the errors that it is given for.
    errors: frozenset[int]


class Triggers:
    def __init__(self, pool: IndexedPool, index: IndexFile) -> None:
        self._pool, self._index = pool, index

    def projects(self, allows: Callable[[StoredLesson], bool]) -> list[str]:
        """Those that have an allowed standing lesson. As a rule it reads only one lesson of each."""
        rows = self._rows(term(PROJECT))
        names: dict[int, str] = {}
        for row, project in zip(rows, self._index.part("detail", rows.start, rows.stop), strict=True):
            if project not in names and allows(self._lesson(row)):
                names[project] = self._lesson(row).project
        return list(names.values())

    def standing(self, projects: Iterable[str]) -> list[Triggered]:
        """Those of these projects, where "" is none. In the pool's order."""
        rows = [row for project in projects for row in self._rows(term(STANDING, project))]
        errors: dict[StoredLesson, set[int]] = {}
        for row in sorted(rows, key=self._index["number"].__getitem__):
            errors.setdefault(self._lesson(row), set()).add(self._index["detail"][row])
        return [self._triggered(lesson, found - {0}) for lesson, found in errors.items()]

    def for_error(self, call: "FailedCall") -> list[Triggered]:
        """In the pool's order."""
        from rbank.retrieve.same_error import KnownError

        terms = {term(SIGNATURE, signature) for signature in call.signatures}
        if self._index.header["has_fragments"]:
            terms.update(self._fragment_terms(call.lines))
        rows = sorted(
            (row for each in terms for row in self._rows(each)), key=self._index["number"].__getitem__
        )
        found = []
        for lesson in dict.fromkeys(map(self._lesson, rows)):
            known = [KnownError(trigger, lesson) for trigger in lesson.on_error]
            if errors := {text_digest(error.identity) for error in known if call.shows(error)}:
                found.append(self._triggered(lesson, errors))
        return found

    def is_empty(self) -> bool:
        return not self._index.size("term")

    def _fragment_terms(self, lines: list[str]) -> Iterator[int]:
        """A term for each run of words that opens as some fragment does, and is as long."""
        lengths: dict[str, set[int]] = {}
        for line in lines:
            words = words_of(line)
            for at, word in enumerate(words):
                if word not in lengths:
                    rows = self._rows(term(OPENING, word))
                    lengths[word] = set(self._index.part("detail", rows.start, rows.stop)) if rows else set()
                for length in lengths[word]:
                    yield term(FRAGMENT, *words[at : at + length])

    def _lesson(self, row: int) -> StoredLesson:
        return self._pool.lesson(self._index["number"][row])

    def _rows(self, wanted: int) -> range:
        terms = self._index["term"]
        return range(bisect_left(terms, wanted), bisect_right(terms, wanted))

    def _triggered(self, lesson: StoredLesson, errors: set[int]) -> Triggered:
        return Triggered(lesson, self._pool.votes(lesson.key), frozenset(errors))


def term(kind: str, *texts: str) -> int:
    return text_digest("\0".join((kind, *texts)))


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def errors_of(lesson: StoredLesson) -> frozenset[int]:
    """The identities of all its errors. It loads the readers of failures, which the index spares."""
    if not lesson.on_error:
        return frozenset()
    from rbank.retrieve.same_error import KnownError

    return frozenset(text_digest(KnownError(trigger, lesson).identity) for trigger in lesson.on_error)


@cache
def file_name() -> str:
    code = b"".join((PACKAGE / name).read_bytes() for name in DEFINITIONS)
    return f"{xxh3_64_hexdigest(code, VERSION)}.triggers"

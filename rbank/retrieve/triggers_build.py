"""Brings a trigger index up to date. The old one only spares the work on items that it has seen."""

from rbank.pool.items import ALWAYS, ON_ERROR, StoredLesson
from rbank.retrieve.index_file import Content, IndexFile, packed, text_digest
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.triggers import FRAGMENT, OPENING, PROJECT, SIGNATURE, STANDING, errors_of, term, words_of

# An item's term and detail.
Filing = tuple[int, int]
# Every item that has a fragment is filed here too.
ANY_FRAGMENT = term(FRAGMENT)
# An item whose JSON has neither of these need not be parsed.
ALWAYS_TAG, ON_ERROR_TAG = f'"{ALWAYS}"'.encode(), f'"{ON_ERROR}"'.encode()


def build_triggers(pool: IndexedPool, before: IndexFile | None) -> Content:
    renumbered, unseen = pool.changes_since(before["item"] if before else ())
    rows = []
    if before:
        numbers = map(renumbered.__getitem__, before["number"])
        rows = [row for row in zip(before["term"], numbers, before["detail"], strict=True) if row[1] >= 0]
    for number in unseen:
        text = pool.text(number)
        if ALWAYS_TAG in text or ON_ERROR_TAG in text:
            rows += [(each, number, detail) for each, detail in _filings(pool.lesson(number))]
    rows.sort()
    terms = [row[0] for row in rows]
    arrays = packed(term=terms, number=[row[1] for row in rows], detail=[row[2] for row in rows])
    header = {"items_digest": pool.items_digest, "has_fragments": ANY_FRAGMENT in terms}
    return Content(header, {**arrays, "item": pool.digests})


def _filings(lesson: StoredLesson) -> set[Filing]:
    if not lesson.content:
        return set()
    filings = _error_filings(lesson) if lesson.on_error else set()
    if lesson.always:
        filings.update((term(STANDING, lesson.project), error) for error in errors_of(lesson) or [0])
    if lesson.always and lesson.project:
        filings.add((term(PROJECT), text_digest(lesson.project)))
    return filings


def _error_filings(lesson: StoredLesson) -> set[Filing]:
    from rbank.retrieve.same_error import KnownError

    filings = set()
    for trigger in lesson.on_error:
        error = KnownError(trigger, lesson)
        identity = text_digest(error.identity)
        if error.signature:
            filings.add((term(SIGNATURE, error.signature), identity))
        for words in filter(None, map(words_of, error.fragments)):
            filings.add((term(FRAGMENT, *words), identity))
            filings.add((term(OPENING, words[0]), len(words)))
            filings.add((ANY_FRAGMENT, 0))
    return filings

"""Brings a trigger index up to date. The old one only spares the work on items that it has seen."""

from array import array
from collections import defaultdict

from xxhash import xxh3_64_intdigest

from rbank.pool.items import ALWAYS, ON_ERROR, StoredLesson
from rbank.retrieve.index_file import TRIGGER_ARRAYS, Content, IndexFile, text_digest
from rbank.retrieve.items import Items
from rbank.retrieve.triggers import FRAGMENT, OPENING, PROJECT, SIGNATURE, STANDING, errors_of, term, words_of

# An item's term and detail.
Filing = tuple[int, int]
# Every item that has a fragment is filed here too.
ANY_FRAGMENT = term(FRAGMENT)


def build_triggers(items: Items, before: IndexFile | None) -> Content:
    # It raises if an item is no object, so that a pool with an index is known to be sound.
    items.pool.outline("items")
    known: dict[int, set[Filing]] = defaultdict(set)
    if before:
        for item, each, detail in zip(before["item"], before["term"], before["detail"], strict=True):
            known[item].add((each, detail))
    rows = []
    for number in items.holding(f'"{ALWAYS}"', f'"{ON_ERROR}"'):
        text = items.texts[number]
        item = xxh3_64_intdigest(text)
        for each, detail in known.get(item) or _filings(items.lesson(number)):
            rows.append((each, items.starts[number], len(text), item, detail))
    rows.sort()
    arrays = {}
    for at, (name, kind) in enumerate(TRIGGER_ARRAYS.items()):
        arrays[name] = memoryview(array(kind, [row[at] for row in rows]))
    return Content({"has_fragments": ANY_FRAGMENT in arrays["term"]}, arrays)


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

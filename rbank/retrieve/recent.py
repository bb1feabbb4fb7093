"""The recent index: what has changed since the main one was made. It is small, and made without numpy.

An experience that has gained or lost a row is hidden in the main index, and indexed here whole. Rows and
entries are numbered on from the main index's. The vectors and postings are only those of the new ones,
but the other arrays, which are small, cover both indexes.
"""

import math
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from rbank.retrieve.embedder import Embedder
from rbank.retrieve.index_file import Content, IndexFile, packed, text_digest
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.passages import Row, rows_of
from rbank.retrieve.words import terms

# It is made anew after every write. With more than this to read, or to hide, the main index is updated.
MOST_BYTES, MOST_HIDDEN_ROWS = 100_000, 200


def build_recent(pool: IndexedPool, main: IndexFile, embedder: Embedder) -> Content | None:
    """None if too much has changed."""
    renumbered, new_items = pool.changes_since(main["item"])
    numbers = [renumbered[number] for number in main["number"]]
    if not numbers or _is_too_much(pool, new_items):
        return None
    experiences = main["experience"]
    changed = {row.experience for number in new_items for row in rows_of(pool.lesson(number))}
    changed.update(experiences[row] for row, number in enumerate(numbers) if number < 0)
    hidden: list[int] = []
    for experience in sorted(changed):
        hidden += range(bisect_left(experiences, experience), bisect_right(experiences, experience))
    items = {*new_items, *(numbers[row] for row in hidden)} - {-1}
    if len(hidden) > MOST_HIDDEN_ROWS or _is_too_much(pool, items):
        return None
    for row in hidden:
        # It is never read, and the array cannot hold the -1 of an item that has gone.
        numbers[row] = 0
    header = {"items_digest": pool.items_digest, "main": main.header["items_digest"], "hidden": hidden}
    return Content(header, _arrays(main, numbers, _sorted_rows(pool, items, changed), embedder))


def _arrays(
    main: IndexFile, numbers: list[int], rows: list[tuple[int, Row]], embedder: Embedder
) -> dict[str, memoryview]:
    """`numbers` has the item of each row of the main index, and `rows` are the new ones."""
    # By its experience and text, the first row of each entry.
    entries: dict[tuple[int, str], int] = {}
    postings = defaultdict(list)
    for at, (_, row) in enumerate(rows, len(numbers)):
        entries.setdefault((row.experience, row.text), at)
        for added, text in row.searched.items():
            for term in terms(text):
                postings[term + added].append(at)
    sorted_terms = sorted(postings)
    vectors = [_unit_vector(vector) for vector in embedder.embed([text for _, text in entries])]
    arrays = packed(
        number=numbers + [number for number, _ in rows],
        passage=main["passage"].tolist() + [row.passage for _, row in rows],
        experience=main["experience"].tolist() + [row.experience for _, row in rows],
        first_row=[*main["first_row"][:-1], *entries.values(), len(numbers) + len(rows)],
        terms=sorted_terms,
        first_posting=accumulate((len(postings[term]) for term in sorted_terms), initial=0),
        postings=chain.from_iterable(postings[term] for term in sorted_terms),
    )
    arrays["vectors"] = memoryview(b"".join(vectors))
    arrays["signs"] = memoryview(_sign_columns(main, vectors))
    return arrays


def _is_too_much(pool: IndexedPool, items: Iterable[int]) -> bool:
    return sum(map(pool.size_of, items)) > MOST_BYTES


def _sorted_rows(pool: IndexedPool, items: set[int], experiences: set[int]) -> list[tuple[int, Row]]:
    """The rows that these items have in these experiences, each after its item's number."""
    rows = [(number, row) for number in sorted(items) for row in rows_of(pool.lesson(number))]
    rows = [(number, row) for number, row in rows if row.experience in experiences]
    return sorted(rows, key=lambda each: (each[1].experience, text_digest(each[1].text)))


def _unit_vector(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector) or 1.0
    return struct.pack(f"{len(vector)}e", *(value / length for value in vector))


def _sign_columns(main: IndexFile, vectors: list[bytes]) -> bytes:
    """The main index's columns, each with a byte more for each of these vectors."""
    old, entries = main.read("signs"), len(main["first_row"]) - 1
    signs = []
    for vector in vectors:
        # As integers, half floats keep their sign.
        bits = sum(1 << at for at, value in enumerate(memoryview(vector).cast("h")) if value > 0)
        signs.append(bits.to_bytes(len(old) // entries, "little"))
    columns = []
    for column, start in enumerate(range(0, len(old), entries)):
        columns.append(old[start : start + entries] + bytes(each[column] for each in signs))
    return b"".join(columns)

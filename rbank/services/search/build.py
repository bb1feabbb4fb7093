"""Brings an index up to date. A first build, a `bank` and an outside edit all come this way.

The result depends on the pool alone; the old index only spares the work on items that it has seen.
"""

import struct
from array import array
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from rbank.base.progress import Progress, silent, stage
from rbank.services.search.embedder import BUILT_IN, Embedder
from rbank.services.search.items import Items
from rbank.services.search.layout import ARRAYS, IN_LESSON, IndexFile
from rbank.services.search.passages import lesson_text, passages
from rbank.services.search.words import terms

if TYPE_CHECKING:
    from rbank.services.search.embedder import Matrix

ROW_FIELDS = ("item", "passage", "experience", "text")
# Items between two reports of progress. Fewer than this take no time worth a bar.
STEP = 2_000


class Fresh(NamedTuple):
    """What was read from the items that the old index lacks."""

    rows: "Matrix"
    texts: dict[int, str]
    terms: "Matrix"
    term_rows: "Matrix"


def build_arrays(
    items: Items, before: IndexFile | None, embedder: Embedder, progress: Progress
) -> dict[str, memoryview]:
    old = {name: np.frombuffer(before[name] if before else b"", kind) for name, kind in ARRAYS.items()}
    digests = np.fromiter(map(xxh3_64_intdigest, items.texts), "Q")
    unseen = np.flatnonzero(_find(digests, old["item"]) < 0)
    if len(unseen) < STEP and embedder is BUILT_IN:
        progress = silent
    fresh = _read(items, unseen.tolist(), stage(progress, 0, 2))

    rows = {name: np.concatenate([old[name], fresh.rows[:, at]]) for at, name in enumerate(ROW_FIELDS)}
    # The first of identical items stands for them all, and a row whose item has gone is dropped.
    numbers = _find(rows["item"], digests)
    order = np.lexsort((rows["passage"], numbers, rows["text"], rows["experience"]))
    order = order[numbers[order] >= 0]
    order = order[_run_starts(numbers[order], rows["passage"][order])]
    new = {name: column[order] for name, column in rows.items()}
    new["start"] = np.array(items.starts)[numbers[order]]
    new["length"] = np.fromiter(map(len, items.texts), int)[numbers[order]]

    first_rows = _run_starts(new["experience"], new["text"])
    new["first_row"] = np.append(first_rows, len(order))
    new["vectors"], new["signs"] = _vectors(
        new["text"][first_rows], old, fresh, embedder, stage(progress, 1, 2)
    )
    moved = np.full(len(numbers), -1, np.int32)
    moved[order] = np.arange(len(order))
    new["terms"], new["first_posting"], new["postings"] = _postings(old, fresh, moved)
    return {name: np.ascontiguousarray(new[name], kind).ravel().data for name, kind in ARRAYS.items()}


def _read(items: Items, numbers: list[int], progress: Progress) -> Fresh:
    @cache
    def packed_terms(run: str) -> bytes:
        found = terms(run)
        return struct.pack(f"{len(found)}I", *found)

    rows, texts = array("Q"), {}
    # Two for each row: the terms of its task, and those of its lesson.
    packed: list[bytes] = []
    for done, number in enumerate(numbers):
        if done % STEP == 0:
            progress(done, len(numbers))
        item, lesson = xxh3_64_intdigest(items.texts[number]), items.lesson(number)
        for at, (source, passage, whole) in enumerate(passages(lesson) if lesson.content else ()):
            # With no task, a lesson is an experience of its own, whatever id it shares.
            experience = _digest(source.task_id if source.query else f"\0{lesson.key}")
            texts[digest := _digest(passage)] = passage
            rows.extend((item, at, experience, digest))
            packed.append(b"".join(map(packed_terms, passage.split())) if whole else b"")
            own = lesson_text(lesson) if source.query and not at else ""
            packed.append(b"".join(map(packed_terms, own.split())))
    counts = np.fromiter(map(len, packed), int) // 4
    owners = np.repeat(np.arange(len(packed), dtype="I"), counts)
    found = np.frombuffer(b"".join(packed), "I") | (owners & IN_LESSON)
    return Fresh(np.frombuffer(rows, "Q").reshape(-1, len(ROW_FIELDS)), texts, found, owners >> 1)


def _vectors(
    wanted: "Matrix", old: "dict[str, Matrix]", fresh: Fresh, embedder: Embedder, progress: Progress
) -> "tuple[Matrix, Matrix]":
    """The vectors and signs for these text digests. No text is embedded twice."""
    if not len(wanted):
        return wanted, wanted
    known = old["text"][old["first_row"][:-1]]
    blocks = [old["vectors"].view(np.float16).reshape(len(known), -1)] if len(known) else []
    missing = np.fromiter(fresh.texts, "Q")
    missing = missing[_find(missing, known) < 0]
    done = 0
    for block in embedder.embed_many([fresh.texts[digest] for digest in missing.tolist()]):
        lengths = np.sqrt(np.square(block).sum(axis=1, keepdims=True))
        blocks.append((block / np.maximum(lengths, 1e-9)).astype(np.float16))
        progress(done := done + len(block), len(missing))
    vectors = np.concatenate(blocks)[_find(wanted, np.concatenate([known, missing]))]
    # As integers, which have the same sign and compare far faster than half floats.
    signs = np.packbits(vectors.view(np.int16) > 0, axis=1, bitorder="little")
    return vectors.view("B"), signs.T


def _postings(old: "dict[str, Matrix]", fresh: Fresh, moved: "Matrix") -> "tuple[Matrix, Matrix, Matrix]":
    """Terms, where each one's rows begin, and the rows. `moved` gives each row's new number, or -1."""
    # A pair is sorted as one number, with the term as its high half.
    pairs = np.empty((len(old["postings"]) + len(fresh.terms), 2), "<i4")
    pairs[:, 0] = moved[np.concatenate([old["postings"], fresh.term_rows + len(old["item"])])]
    pairs[:, 1] = np.concatenate([np.repeat(old["terms"], np.diff(old["first_posting"])), fresh.terms])
    numbers = pairs.view("<u8").ravel()
    numbers.sort()
    kept = pairs[:, 0] >= 0
    kept[1:] &= numbers[1:] != numbers[:-1]
    rows, found = numbers[kept].view("<u4").reshape(-1, 2).T
    starts = _run_starts(found)
    return found[starts], np.append(starts, len(rows)), rows


def _find(values: "Matrix", among: "Matrix") -> "Matrix":
    """Where each value first stands, or -1."""
    if not len(among):
        return np.full(len(values), -1)
    order = np.argsort(among, kind="stable")
    places = order[np.searchsorted(among[order], values).clip(max=len(among) - 1)]
    return np.where(among[places] == values, places, -1)


def _run_starts(*columns: "Matrix") -> "Matrix":
    """The places at which any column differs from the place before."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)


def _digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))

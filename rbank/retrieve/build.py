"""Brings a search index up to date. A first build, a `bank` and an outside edit all come this way.

The result depends on the pool alone; the old index only spares the work on items that it has seen.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from rbank.progress import Progress, stage
from rbank.retrieve.embedder import Embedder
from rbank.retrieve.index_file import ARRAYS, IN_LESSON, IndexFile, text_digest
from rbank.retrieve.items import Items
from rbank.retrieve.passages import lesson_text, passages
from rbank.retrieve.postings import merge_postings, postings_of, run_starts

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

ROW_FIELDS = ("item", "passage", "experience", "text")
# Few enough items for their words to stay in the processor's cache.
BATCH = 250


class Fresh(NamedTuple):
    """What was read from the items that the old index lacks."""

    rows: "Matrix"
    texts: dict[int, str]
    postings: "list[Matrix]"


def build_arrays(
    items: Items, before: IndexFile | None, embedder: Embedder, progress: Progress
) -> dict[str, memoryview]:
    old = {name: np.frombuffer(before[name] if before else b"", kind) for name, kind in ARRAYS.items()}
    digests = np.fromiter(map(xxh3_64_intdigest, items.texts), "Q")
    unseen = np.flatnonzero(_find(digests, old["item"]) < 0)
    fresh = _read(items, unseen.tolist(), len(old["item"]), stage(progress, 0, 2))

    rows = {name: np.concatenate([old[name], fresh.rows[:, at]]) for at, name in enumerate(ROW_FIELDS)}
    # The first of identical items stands for them all, and a row whose item has gone is dropped.
    numbers = _find(rows["item"], digests)
    order = np.lexsort((rows["passage"], numbers, rows["text"], rows["experience"]))
    order = order[numbers[order] >= 0]
    order = order[run_starts(numbers[order], rows["passage"][order])]
    new = {name: column[order] for name, column in rows.items()}
    new["start"] = np.array(items.starts)[numbers[order]]
    new["length"] = np.fromiter(map(len, items.texts), int)[numbers[order]]

    first_rows = run_starts(new["experience"], new["text"])
    new["first_row"] = np.append(first_rows, len(order))
    texts = new["text"][first_rows]
    new["vectors"], new["signs"] = _vectors(texts, old, fresh, embedder, stage(progress, 1, 2))
    moved = np.full(len(numbers), -1, np.int32)
    moved[order] = np.arange(len(order))
    new["terms"], new["first_posting"], new["postings"] = merge_postings(old, fresh.postings, moved)
    return {name: np.ascontiguousarray(new[name], kind).ravel().data for name, kind in ARRAYS.items()}


def _read(items: Items, numbers: list[int], first_row: int, progress: Progress) -> Fresh:
    rows: list[tuple[int, int, int, int]] = []
    texts, postings = {}, []
    for done in range(0, len(numbers), BATCH):
        progress(done, len(numbers))
        # The texts to take terms from, by the label that their postings get.
        labelled = {}
        for number in numbers[done : done + BATCH]:
            item, lesson = xxh3_64_intdigest(items.texts[number]), items.lesson(number)
            if not lesson.content or lesson.waits_for_error:
                continue
            for at, (source, passage, whole) in enumerate(passages(lesson)):
                row = first_row + len(rows)
                # With no task, a lesson is an experience of its own, whatever id it shares.
                experience = text_digest(source.task_id if source.query else f"\0{lesson.key}")
                texts[digest := text_digest(passage)] = passage
                rows.append((item, at, experience, digest))
                if whole:
                    labelled[row] = passage
                if source.query and not at:
                    labelled[IN_LESSON << 32 | row] = lesson_text(lesson)
        postings.append(postings_of(list(labelled.values()), list(labelled)))
    return Fresh(np.array(rows, "Q").reshape(-1, len(ROW_FIELDS)), texts, postings)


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


def _find(values: "Matrix", among: "Matrix") -> "Matrix":
    """Where each value first stands, or -1."""
    if not len(among):
        return np.full(len(values), -1)
    order = np.argsort(among, kind="stable")
    places = order[np.searchsorted(among[order], values).clip(max=len(among) - 1)]
    return np.where(among[places] == values, places, -1)

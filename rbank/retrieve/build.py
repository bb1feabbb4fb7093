"""Brings the main search index up to date, in bulk.

The result depends on the pool alone; the old index only spares the work on items that it has seen.
"""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rbank.pool.items import read_item
from rbank.pool.serialize import parse
from rbank.progress import Progress, stage
from rbank.retrieve.embedder import Embedder
from rbank.retrieve.index_file import SEARCH_ARRAYS, Content, IndexFile, text_digest
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.passages import rows_of
from rbank.retrieve.postings import merge_postings, postings_of, run_starts

if TYPE_CHECKING:
    from rbank.retrieve.matrix import Matrix

ROW_FIELDS = ("number", "passage", "experience", "text")
# Few enough items for their words to stay in the processor's cache.
BATCH = 250


class Fresh(NamedTuple):
    """What was read from the items that the old index lacks."""

    rows: "Matrix"
    texts: dict[int, str]
    postings: "list[Matrix]"


def build_main(
    pool: IndexedPool, before: IndexFile | None, embedder: Embedder, progress: Progress
) -> Content:
    old = {
        name: np.frombuffer(before.read(name) if before else b"", kind)
        for name, kind in SEARCH_ARRAYS.items()
    }
    digests = np.frombuffer(pool.digests, "Q")
    # The first of identical items stands for them all.
    is_first = _find(digests, digests) == np.arange(len(digests))
    unseen = np.flatnonzero(is_first & (_find(digests, old["item"]) < 0))
    fresh = _read(pool, unseen.tolist(), len(old["number"]), stage(progress, 0, 2))
    pool.let_go()

    rows = {name: np.concatenate([old[name], fresh.rows[:, at]]) for at, name in enumerate(ROW_FIELDS)}
    # An old row's item has a new number, or -1 if it has gone.
    numbers = rows["number"] = rows["number"].astype(int)
    numbers[: len(old["number"])] = _find(old["item"], digests)[old["number"]]
    order = np.lexsort((rows["passage"], numbers, rows["text"], rows["experience"]))
    order = order[numbers[order] >= 0]
    new = {name: column[order] for name, column in rows.items()}
    new["item"] = digests

    moved = np.full(len(numbers), -1, np.int32)
    moved[order] = np.arange(len(order))
    new["terms"], new["first_posting"], new["postings"] = merge_postings(old, fresh.postings, moved)
    # Its memory is needed for the vectors.
    fresh.postings.clear()
    first_rows = run_starts(new["experience"], new["text"])
    new["first_row"] = np.append(first_rows, len(order))
    texts = new["text"][first_rows]
    new["vectors"], new["signs"] = _vectors(texts, old, fresh, embedder, stage(progress, 1, 2))
    arrays = {
        name: np.ascontiguousarray(new[name], kind).ravel().data for name, kind in SEARCH_ARRAYS.items()
    }
    return Content({"items_digest": pool.items_digest, "items_size": pool.items_size}, arrays)


def _read(pool: IndexedPool, numbers: list[int], first_row: int, progress: Progress) -> Fresh:
    rows: list[tuple[int, int, int, int]] = []
    texts, postings = {}, []
    for done in range(0, len(numbers), BATCH):
        progress(done, len(numbers))
        # The texts to take terms from, by the label that their postings get.
        labelled = {}
        for number in numbers[done : done + BATCH]:
            for row in rows_of(read_item(parse(pool.text(number)))):
                for added, text in row.searched.items():
                    labelled[added << 32 | first_row + len(rows)] = text
                digest = text_digest(row.text)
                texts[digest] = row.text
                rows.append((number, row.passage, row.experience, digest))
        postings.append(postings_of(list(labelled.values()), list(labelled)))
    return Fresh(np.array(rows, "Q").reshape(-1, len(ROW_FIELDS)), texts, postings)


def _vectors(
    wanted: "Matrix", old: "dict[str, Matrix]", fresh: Fresh, embedder: Embedder, progress: Progress
) -> "tuple[Matrix, Matrix]":
    """The vectors and signs for these text digests. No text is embedded twice."""
    if not len(wanted):
        return wanted, wanted
    known = old["text"][old["first_row"][:-1]]
    missing = np.fromiter(fresh.texts, "Q")
    missing = missing[_find(missing, known) < 0]
    # Each entry's place among the known texts and the missing ones, as they come in blocks.
    places = _find(wanted, np.concatenate([known, missing]))
    blocks = _unit_vectors([fresh.texts[digest] for digest in missing.tolist()], embedder, progress)
    if len(known):
        blocks = chain([old["vectors"].view(np.float16).reshape(len(known), -1)], blocks)
    done = 0
    for block in blocks:
        if not done:
            vectors = np.empty((len(wanted), block.shape[1]), np.float16)
        entries = np.flatnonzero((done <= places) & (places < done + len(block)))
        vectors[entries] = block[places[entries] - done]
        done += len(block)
    # As integers, which have the same sign and compare far faster than half floats.
    signs = np.packbits(vectors.view(np.int16) > 0, axis=1, bitorder="little")
    return vectors.view("B"), signs.T


def _unit_vectors(texts: list[str], embedder: Embedder, progress: Progress) -> "Iterator[Matrix]":
    done = 0
    for block in embedder.embed_many(texts):
        lengths = np.sqrt(np.square(block).sum(axis=1, keepdims=True))
        yield (block / np.maximum(lengths, 1e-9)).astype(np.float16)
        progress(done := done + len(block), len(texts))


def _find(values: "Matrix", among: "Matrix") -> "Matrix":
    """Where each value first stands, or -1."""
    if not len(among):
        return np.full(len(values), -1)
    order = np.argsort(among, kind="stable")
    places = order[np.searchsorted(among[order], values).clip(max=len(among) - 1)]
    return np.where(among[places] == values, places, -1)

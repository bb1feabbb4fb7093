"""The parts of a search that only show in a pool with more tasks than are scored."""

import math
import random

import numpy as np

from rbank.pool.store import open_store
from rbank.retrieve import ranking, retriever
from tests.pools import item, save

SIZE = 64


class PlacedEmbedder:
    """Gives each text the vector that the test chose, and lets no shared word count."""

    name, share = "placed", 1.0

    def __init__(self, vectors):
        self.vectors = vectors

    def floor(self, query):
        return 0.0

    def embed(self, texts):
        return [self.vectors[text] for text in texts]

    def embed_many(self, texts):
        yield np.array(self.embed(texts))


def search(monkeypatch, query_vector, tasks, k):
    save({"items": [item(task, "Advice.", query=task) for task in tasks]})
    embedder = PlacedEmbedder({"query": query_vector, **tasks})
    monkeypatch.setattr(retriever, "choose_embedder", lambda name, base_url: embedder)
    return retriever.Retriever([open_store("pool.json")]).search("query", k)


def test_the_nearest_task_is_found_by_its_vector_alone(monkeypatch):
    chance = random.Random(1)
    tasks = {f"task{at}": [chance.gauss(0, 1) for _ in range(SIZE)] for at in range(10 * ranking.NEIGHBOURS)}
    for wanted in ("task7", "task250", "task479"):
        near = [value + chance.gauss(0, 0.3) for value in tasks[wanted]]
        assert search(monkeypatch, near, tasks, 1)[0].task_id == wanted


def vector(cosine, axis):
    """A unit vector with this cosine to the first axis, and the rest of it along another."""
    values = [0.0] * SIZE
    values[0], values[axis] = cosine, math.sqrt(1 - cosine**2)
    return values


def test_a_match_that_its_kin_do_not_share_counts_for_less(monkeypatch):
    tasks = {"fluke": vector(0.55, 1), "sound": vector(0.5, 2)}
    tasks |= {f"flukekin{at}": vector(0.3, 1) for at in range(3)}
    tasks |= {f"soundkin{at}": vector(0.48, 2) for at in range(3)}
    scores = {hit.task_id: hit.score for hit in search(monkeypatch, vector(1, 1), tasks, len(tasks))}
    assert scores["fluke"] < 0.45 < scores["sound"]


def test_the_floor_only_cuts_the_ranking_short(monkeypatch):
    chance = random.Random(2)
    centres = [[chance.gauss(0, 1) for _ in range(SIZE)] for _ in range(6)]
    tasks = {f"task{at}": [value + chance.gauss(0, 0.8) for value in centres[at % 6]] for at in range(90)}
    query = [one + other / 2 for one, other in zip(centres[0], centres[1], strict=True)]
    everything = search(monkeypatch, query, tasks, 40)
    for floor in (hit.score for hit in everything[::3]):
        hits = retriever.Retriever([open_store("pool.json")]).search("query", 40, floor)
        assert hits == [hit for hit in everything if hit.score >= floor]


def test_of_tasks_with_the_same_words_that_in_the_querys_order_is_first():
    tasks = {"to-csv": "convert the JSON export to CSV", "to-json": "convert the CSV export to JSON"}
    save({"items": [item(name, "Advice.", query=task) for name, task in tasks.items()]})
    searcher = retriever.Retriever([open_store("pool.json")])
    for name, task in tasks.items():
        assert searcher.search(task)[0].task_id == searcher.search(f"now {task}")[0].task_id == name

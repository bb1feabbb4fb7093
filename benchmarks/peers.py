"""The peers' side of speed.py, run by an interpreter that has `llm` and `rank_bm25`."""

import json
import re
import sys


def bm25(items, query):
    """What one would write without rbank: load the pool and rank its tasks."""
    from rank_bm25 import BM25Okapi

    tasks = list({item["source_task_id"]: item["tags"]["query"] for item in items}.values())
    scores = BM25Okapi([re.findall(r"\w+", task.lower()) for task in tasks]).get_scores(
        re.findall(r"\w+", query)
    )
    print(tasks[scores.argmax()])


def fill_llm(items):
    """Random vectors of MiniLM's size. `llm similar` is asked by id, which spares it loading a model."""
    import random

    import llm
    import sqlite_utils

    class Random(llm.EmbeddingModel):
        model_id = "text-embedding-3-small"

        def embed_batch(self, texts):
            return ([random.random() for _ in range(384)] for _ in texts)

    collection = llm.Collection("lessons", sqlite_utils.Database("llm.db"), model=Random())
    collection.embed_multi(((item["memory_id"], item["text"]) for item in items), store=True, batch_size=5000)


if __name__ == "__main__":
    with open("lessons.json", encoding="utf-8") as file:
        {"bm25": bm25, "fill-llm": fill_llm}[sys.argv[1]](json.load(file)["items"], *sys.argv[2:])

"""How often retrieval finds the right task, and how often it stays silent when it should.

    python benchmarks/retrieval_quality.py CORPUS [--embedder NAME]

CORPUS holds `retrieval/*.json`, each {"bank": [{id, query, label}], "queries": [{query, label}]}, where a
null label marks an off-topic query.
"""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path
from statistics import mean

from rbank.pool.items import Source, new_item
from rbank.pool.lessons import Lesson
from rbank.pool.store import open_store
from rbank.retrieve.retriever import Retriever

LOG_LINES = (
    "2027-01-02 09:{0:02}:11 INFO worker-{1} heartbeat ok, queue depth {2}",
    '  File "/srv/app/handlers/job_{1}.py", line {2}, in run',
    "WARN retrying upstream call after {2} ms (attempt {1})",
    "[{0}/60] compiled module chunk-{2}.js",
)


def retriever_for(bank: list[dict], folder: Path, embedder: str | None) -> Retriever:
    """Labels stay out of the pool, and every task has the same lesson."""
    lesson = Lesson("Lesson", "", "Placeholder.")
    items = [new_item(lesson, f"{t['id']}#0", Source(t["id"], t["query"], "success"), "") for t in bank]
    (pool := folder / "pool.json").write_text(json.dumps({"items": items}))
    return Retriever([open_store(pool)], embedder, os.environ.get("OPENAI_BASE_URL"))


def measure(retriever: Retriever, bank: list[dict], queries: list[dict]) -> list[float]:
    """Right first hits; the share of those that the floor keeps; off-topic queries refused."""
    labels = {task["id"]: task["label"] for task in bank}
    right, kept, refused = [], [], []
    for query in queries:
        passes = bool(hits := retriever.search(query["query"]))
        hits = hits or retriever.search(query["query"], min_score=0)
        if query["label"] is None:
            refused.append(not passes)
        else:
            right.append(bool(hits) and labels[hits[0].task_id] == query["label"])
            kept += [passes] if right[-1] else []
    return [mean(each) if each else float("nan") for each in (right, kept, refused)]


def among_logs(queries: list[dict], chance: random.Random) -> list[dict]:
    """Each query on a line of its own, somewhere in three pages of made-up logs."""
    buried = []
    for query in queries:
        numbers = ([chance.randrange(top) for top in (60, 9, 999)] for _ in range(160))
        lines = [chance.choice(LOG_LINES).format(*each) for each in numbers]
        lines.insert(chance.choice((0, 80, 160)), query["query"])
        buried.append({**query, "query": "\n".join(lines)})
    return buried


def report(path: Path, folder: Path, embedder: str | None) -> None:
    data, chance = json.loads(path.read_bytes()), random.Random(0)
    bank, queries = data["bank"], data["queries"]
    half = queries[1::2]

    def show(case: str, tasks: list[dict], asked: list[dict]) -> None:
        figures = measure(retriever_for(tasks, folder, embedder), tasks, asked)
        print(f"| {path.stem} | {case} | {len(asked):,} |", " | ".join(f"{x:.3f}" for x in figures), "|")

    show("all queries", bank, queries)
    show("among logs", bank, among_logs(half, chance))
    for size in (10, 1):
        figures = []
        for _ in range(20):
            tasks = chance.sample(bank, size)
            labels = {task["label"] for task in tasks}
            asked = [query for query in half if query["label"] in labels]
            asked += chance.sample([query for query in half if query["label"] is None], 25)
            figures.append(measure(retriever_for(tasks, folder, embedder), tasks, asked))
        means = (mean(x for x in column if x == x) for column in zip(*figures, strict=True))
        print(f"| {path.stem} | 20 pools of {size} | |", " | ".join(f"{x:.3f}" for x in means), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--embedder")
    arguments = parser.parse_args()
    print("| set | case | queries | right first hit | kept by the floor | off-topic refused |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RBANK_CACHE_DIR"] = folder
        for path in sorted((arguments.corpus / "retrieval").glob("*.json")):
            report(path, Path(folder), arguments.embedder)


if __name__ == "__main__":
    main()

from rbank.cli import searching
from rbank.cli.options import BaseUrl, Json, PoolPath
from rbank.cli.views.terminal import print_json, print_table, say
from rbank.pool.store import DEFAULT_POOL
from rbank.retrieve.retriever import Hit
from rbank.text.plain import clip, one_line
from rbank.text.redact import redact


def command(
    query: searching.Task = None,
    k: searching.Count = 1,
    min_score: searching.MinScore = None,
    queries: searching.Queries = None,
    exclude_task: searching.ExcludeTask = None,
    pool: PoolPath = DEFAULT_POOL,
    also: searching.Also = None,
    require_pool: searching.RequirePool = False,
    embedder: searching.EmbedderName = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> None:
    """Find the past tasks most like a new one, and their lessons. With nothing relevant, it finds nothing.

    Example: `rbank retrieve "the login test is flaky again" -k 3`
    """
    retriever = searching.open_pools([pool, *(also or ())], embedder, base_url, require_pool)
    tasks = searching.read_queries(query, queries)
    searching.build_indexes(retriever, require_pool)
    for task in tasks:
        hits = retriever.search(task, k, min_score, exclude_task or ())
        if json:
            print_json({"query": redact(task), "hits": [hit.to_json() for hit in hits]})
        elif hits:
            _show(hits, _brief(redact(task)) if queries else "")
        elif retriever.stores:
            say(f"Nothing relevant to: {_brief(redact(task))}")


def _show(hits: list[Hit], title: str) -> None:
    rows = []
    for hit in (each.to_json() for each in hits):
        task = f"Task ({hit['outcome']}): {_brief(hit['query'])}" if hit["query"] else ""
        for item in hit["items"]:
            lesson = "\n".join(filter(None, (item["title"], item["content"], task)))
            rows.append([f"{hit['score']:.2f}", item["memory_id"], lesson])
    print_table([">score", "=id", "lesson"], rows, title=title)


def _brief(task: str) -> str:
    return clip(one_line(task), 100)

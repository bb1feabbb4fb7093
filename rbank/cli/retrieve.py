"""`rbank retrieve`"""

from rbank.cli import searching
from rbank.cli.options import BaseUrl, Json, PoolPath
from rbank.cli.pools import chosen_pools
from rbank.cli.views.terminal import print_json, print_table, say
from rbank.retrieve.retriever import Hit
from rbank.text.plain import clip, one_line
from rbank.text.redact import redact


def command(
    query: searching.Task = None,
    k: searching.Count = 1,
    min_score: searching.MinScore = None,
    queries: searching.Queries = None,
    exclude_task: searching.ExcludeTask = None,
    pool: PoolPath = None,
    also: searching.Also = None,
    require_pool: searching.RequirePool = False,
    embedder: searching.EmbedderName = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> None:
    """Find the past tasks most like a new one, and their lessons. If none is close, it finds nothing.

    Example: `rbank retrieve "the login test is flaky again" -k 3`
    """
    bank = searching.open_for_search(chosen_pools(pool, also), embedder, base_url, require_pool)
    tasks = searching.read_queries(query, queries)
    searching.build_index(bank, require_pool)
    for task in tasks:
        hits = bank.retrieve(task, k, min_score=min_score, exclude_task=exclude_task or ())
        shown = redact(task)
        if json:
            print_json({"query": shown, "hits": [hit.to_json() for hit in hits]})
        elif hits:
            _show(hits, _brief(shown) if queries else "")
        elif any(store.local_file() for store in bank.pools.searched()):
            say(f"Nothing relevant to: {_brief(shown)}")


def _show(hits: list[Hit], title: str) -> None:
    rows = []
    for hit in hits:
        task = f"Task ({hit.outcome}): {_brief(hit.query)}" if hit.query else ""
        for lesson in hit.lessons:
            text = "\n".join(filter(None, (lesson.title, lesson.content, task)))
            rows.append([f"{hit.score:.2f}", lesson.memory_id, text])
    print_table([">score", "=id", "lesson"], rows, title=title)


def _brief(task: str) -> str:
    return clip(one_line(task), 100)

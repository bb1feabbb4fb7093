"""What `retrieve` and `inject` share: their flags, their queries and their pools."""

import sys
from typing import Annotated

from typer import Argument, Option

from rbank.api import Bank
from rbank.cli.views.terminal import progress_bar, say
from rbank.errors import RbankError
from rbank.pool.choice import Pools
from rbank.system import files
from rbank.system.program import spare_numpy_threads

Task = Annotated[
    str | None,
    Argument(metavar="QUERY", help="The new task; `-` or none for standard input.", show_default=False),
]
Count = Annotated[int, Option("-k", min=1, help="How many past tasks to give.")]
MinScore = Annotated[
    float | None,
    Option(min=0, help="The lowest score that counts as relevant; with 0, any does.", show_default=False),
]
Queries = Annotated[str | None, Option("--queries", metavar="FILE", help="A file of queries, one a line.")]
ExcludeTask = Annotated[
    list[str] | None, Option(metavar="ID", help="Leave out all that this task taught. May be repeated.")
]
Also = Annotated[list[str] | None, Option(metavar="POOL", help="Search this pool too. May be repeated.")]
RequirePool = Annotated[bool, Option("--require-pool", help="Exit 2 if a pool is missing or empty.")]
EmbedderName = Annotated[
    str | None,
    Option(
        "--embedder",
        envvar="RBANK_EMBEDDER",
        metavar="NAME",
        help="Match with another model than the built-in one: an ONNX model (`./folder`, `owner/name`), "
        "or one at an OpenAI-compatible endpoint.",
    ),
]


def open_for_search(pools: Pools, embedder: str | None, base_url: str | None, required: bool) -> Bank:
    spare_numpy_threads()
    pools = pools.fetched()
    if required:
        pools.require()
    for store in pools.missing():
        say(f"rbank: {store.name} does not exist yet, so it has no lessons")
    return Bank(pools, embedder=embedder, base_url=base_url)


def build_index(bank: Bank, required: bool) -> None:
    """Do a long build ahead of the search, where it can have a progress bar."""
    with progress_bar("Indexing") as progress:
        bank.build_index(require_pool=required, progress=progress)


def read_queries(query: str | None, queries: str | None, *, optional: bool = False) -> list[str]:
    if queries is not None:
        if query is not None:
            raise RbankError("give a query or --queries, not both")
        return [line.strip() for line in files.read_text(queries).split("\n") if line.strip()]
    if query is not None and query != files.STDIN:
        return [query]
    piped = files.read_text(files.STDIN).strip() if sys.stdin and not sys.stdin.isatty() else ""
    if not piped and not optional:
        raise RbankError("no query: give the task as an argument, or pipe it in")
    return [piped]

"""Keeps a block in a file that a team shares, such as AGENTS.md."""

from pathlib import Path

from rbank.errors import RbankError
from rbank.inject.block import Injection
from rbank.inject.recall import Request, recall
from rbank.inject.section import MARKERS_SIZE, has_section, write_section
from rbank.pool.choice import Pools
from rbank.retrieve.retriever import Retriever
from rbank.system.files import STDIN


def recall_into(
    file: str | Path, pools: Pools, request: Request, embedder: str | None, base_url: str | None
) -> Injection:
    """The user's own pools stay out of it, and so do the rules that were imported from this very file."""
    if str(file) in ("", STDIN):
        raise RbankError("the block needs a file to go into, such as AGENTS.md")
    path = Path(file).expanduser()
    pool_files = (store.local_file() for store in pools.searched())
    if path.resolve() in (each.resolve() for each in pool_files if each):
        raise RbankError(f"{file}: is a pool; the block goes into a file such as AGENTS.md")
    pools = pools.shared()
    # A mistyped pool must not erase the lessons that the file holds.
    if has_section(path):
        pools.require()
    budget = request.budget - MARKERS_SIZE
    request = request._replace(budget=budget, loaded=lambda lesson: lesson.rules_file == path.name)
    block = recall(Retriever(pools.searched(), embedder, base_url), request)
    return block._replace(file_changed=write_section(path, block.text))

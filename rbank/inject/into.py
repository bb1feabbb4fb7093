"""Keeps a block in a file that a team shares, such as AGENTS.md."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rbank.errors import RbankError
from rbank.inject.block import Block, Injection
from rbank.inject.recall import Request, recall
from rbank.inject.section import MARKERS_SIZE, has_section, write_section
from rbank.pool.choice import Pools
from rbank.pool.items import StoredLesson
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
    request = request._replace(in_file=request.whole_bank or bool(request.standing))
    block = recall(Retriever(pools.searched(), embedder, base_url), request)
    return block._replace(file_changed=write_section(path, block.text))


def playbook_size(lessons: Sequence[StoredLesson]) -> int:
    """The budget in which all of these are given, whether they are printed or kept in a file."""
    standing = sorted((each for each in lessons if each.always), key=lambda each: not each.users_rule)
    others = [each for each in lessons if not each.always and not each.waits_for_error]

    def size(*, in_file: bool) -> int:
        block = Block(sys.maxsize, in_file=in_file)
        block.add_standing(standing, standing, sys.maxsize, show_keys=False)
        block.add_playbook(others)
        return block.size

    return max(size(in_file=False), size(in_file=True) + MARKERS_SIZE)

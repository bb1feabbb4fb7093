"""The `Bank` that a command's --pool means, and what to tell the user about it."""

from collections.abc import Sequence
from pathlib import Path

from rbank.api import Bank
from rbank.cli.views.terminal import say
from rbank.errors import RbankError
from rbank.pool.choice import PERSONAL, Pools, named_pools, project_pools


def chosen_pools(pool: str | None, also: Sequence[str] | None = None) -> Pools:
    if pool is None:
        return project_pools(".", also or ())
    return named_pools(pool, also or ())


def open_bank(pool: str | None) -> Bank:
    return Bank(chosen_pools(pool))


def open_lessons(pool: str | None) -> Bank:
    """For a command that needs lessons to be there. If there are none, the folder is likely to be wrong."""
    bank = open_bank(pool)
    if pool is None and not bank.pools.project and not bank.pools.main.local_file():
        raise RbankError(
            f"{bank.pools.main.name}: no such pool in {Path.cwd()}, and no host is set up there\n"
            "Go to your project's folder, or start here with `rbank setup claude-code` or `rbank add`."
        )
    return bank


def open_main(pool: str | None) -> Bank:
    """For a command that works on one pool, and does not name it in its output."""
    bank = open_bank(pool)
    if bank.pools.project:
        say(f"The pool is {bank.pools.main.name}.")
    return bank


def mention_personal(bank: Bank) -> None:
    """The hooks' lessons are easily thought to be in the pool that a command works on."""
    if bank.pools.project and bank.pools.own[PERSONAL].local_file():
        say("For your own lessons, add `--pool :personal`.")


def announced_name(bank: Bank) -> str:
    """From the wrong folder, a write would otherwise start a second pool unnoticed."""
    store = bank.pools.main
    if not bank.pools.hooks_read_main():
        return f"{store.name} in this folder, which the project's hooks do not read"
    try:
        return store.name if store.local_file() else f"a new pool, {store.name}"
    except RbankError:
        # A bucket may let a pool be made without saying that it is missing. If not, the write says why.
        return store.name

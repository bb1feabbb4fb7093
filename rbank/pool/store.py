"""What every kind of store offers, and which one a `--pool` value means."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from rbank.errors import RbankError
from rbank.pool.local import LocalStore
from rbank.system.projects import current_project, global_pool

if TYPE_CHECKING:
    from rbank.pool.document import Pool

T = TypeVar("T")

DEFAULT_POOL = "pool.json"
# The user's own pools: for this project, and for all of their projects.
PERSONAL, GLOBAL = ":personal", ":global"


class Store(Protocol):
    # For messages.
    name: str

    def local_file(self) -> Path | None:
        """A file that holds the pool as it is now, or None if there is no pool yet."""

    def read(self) -> "Pool":
        """The pool as it is now. A missing one is empty."""

    def check_writable(self) -> None:
        """Raise RbankError if a change is sure to fail. It writes nothing."""

    def change(self, edit: "Callable[[Pool], T]") -> T:
        """Run `edit` on the pool and save what it changed, losing no other writer's work.

        `edit` may run more than once, so it must do nothing but change the pool it is given.
        """


def open_store(location: str | Path) -> Store:
    if location == PERSONAL:
        return LocalStore(current_project().personal_pool, private=True)
    if location == GLOBAL:
        return LocalStore(global_pool(), private=True)
    if isinstance(location, str) and location.startswith(":"):
        raise RbankError(f"{location}: no such pool; the named ones are {PERSONAL} and {GLOBAL}")
    if str(location).startswith("s3://"):
        from rbank.pool.bucket import BucketStore

        return BucketStore(str(location))
    if "://" in str(location):
        raise RbankError(f"{location}: a pool is a file or s3://bucket/key")
    return LocalStore(Path(location).expanduser())


def absolute_location(location: str | Path) -> str:
    """The same pool, from whatever folder it is opened."""
    is_file = location not in (PERSONAL, GLOBAL) and "://" not in str(location)
    return os.path.abspath(os.path.expanduser(location)) if is_file else str(location)


def existing(store: Store) -> Store:
    """For operations to which a missing pool is a mistake, not an empty bank."""
    if not store.local_file():
        hint = "banking a lesson makes one, or name another pool"
        if f":{store.name}" in (PERSONAL, GLOBAL):
            hint = f"did you mean :{store.name}?"
        raise RbankError(f"{store.name}: no such pool; {hint}")
    return store


def apply(store: Store, edit: "Callable[[Pool], T]", *, dry_run: bool = False) -> T:
    """Make a change, or with `dry_run` only work out its result."""
    return edit(store.read()) if dry_run else store.change(edit)

"""What every kind of store offers, and which one a `--pool` value means."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from rbank.services.folders import find_project, personal_pool
from rbank.services.store.local import LocalStore

if TYPE_CHECKING:
    from rbank.services.store.pool import Pool

T = TypeVar("T")

DEFAULT_POOL = "pool.json"
PERSONAL = ":personal"


class Store(Protocol):
    # For messages.
    name: str

    def local_file(self) -> Path | None:
        """A file that holds the pool as it is now, or None if there is no pool yet."""

    def read(self) -> "Pool":
        """The pool as it is now. A missing one is empty."""

    def change(self, edit: "Callable[[Pool], T]") -> T:
        """Run `edit` on the pool and save what it changed, losing no other writer's work.

        `edit` may run more than once, so it must do nothing but change the pool it is given.
        """


def open_store(location: str | Path) -> Store:
    if location == PERSONAL:
        return LocalStore(personal_pool(find_project(Path.cwd())), private=True)
    return LocalStore(Path(location).expanduser())


def apply(store: Store, edit: "Callable[[Pool], T]", *, dry_run: bool = False) -> T:
    """Make a change, or with `dry_run` only work out its result."""
    return edit(store.read()) if dry_run else store.change(edit)

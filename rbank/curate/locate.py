"""Which of a project's pools have the lesson that an id or a key names."""

from functools import cached_property
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.choice import Pools
from rbank.pool.curation import FORGOTTEN
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store


class Home(NamedTuple):
    label: str
    store: Store
    # What finds the lesson there.
    name: str


class Locator:
    def __init__(self, pools: Pools) -> None:
        self.stores = pools.with_lessons()

    def homes(self, name: str, *, forgotten: bool = False) -> list[Home]:
        """At least one. The pools that still keep it are preferred, or those that have `forgotten` it."""
        if len(self.stores) == 1:
            # The operation says so if it is not there, and the pool is not read twice.
            return [Home(label, store, name) for label, store in self.stores.items()]
        found = self._named(name, forgotten)
        if not found:
            raise RbankError(f"no lesson has the id {name!r} in any of the pools; `rbank list` shows the ids")
        if len({home.name for home in found}) > 1:
            keys = ", ".join(f"{home.name} ({home.label})" for home in found[:5])
            raise RbankError(f"several lessons have the id {name!r}; use a key: {keys}")
        # Another pool may have its copy under another id.
        return self._named(found[0].name, forgotten)

    def _named(self, name: str, forgotten: bool) -> list[Home]:
        found, preferred = [], []
        for label, ledger in self._ledgers.items():
            for key in ledger.keys_named(name):
                found.append(Home(label, self.stores[label], key))
                if (ledger.state(key) == FORGOTTEN) == forgotten:
                    preferred.append(found[-1])
        return preferred or found

    @cached_property
    def _ledgers(self) -> dict[str, Ledger]:
        return {label: Ledger(store.read()) for label, store in self.stores.items()}

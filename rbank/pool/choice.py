"""Which pools an operation reads and writes: the one that is named, or those of a project that is set up."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.local import LocalStore
from rbank.pool.store import DEFAULT_POOL, Store, existing, open_store
from rbank.system.projects import Project, global_pool, nearest_project, set_up_project

TEAM, PERSONAL, GLOBAL = "team", "personal", "global"


class Pools(NamedTuple):
    # What `bank`, `add` and most others work on.
    main: Store
    # By label, the pools whose lessons are read, and changed where they live.
    own: Mapping[str, Store]
    # Where `learn` writes.
    learned: Store
    # These are only searched.
    also: Sequence[Store] = ()
    # The project that chose them. None of its pools need exist yet.
    project: Project | None = None
    # Where they were chosen.
    folder: Path = Path()

    def searched(self) -> list[Store]:
        by_name = {store.name: store for store in (*self.own.values(), *self.also)}
        return list(by_name.values())

    def with_lessons(self) -> dict[str, Store]:
        """The own pools that exist. One that stands alone must, or its name is likely to be wrong."""
        if len(self.own) == 1:
            existing(self.main)
        return {label: store for label, store in self.own.items() if store.local_file()}

    def in_use(self) -> list[Store]:
        """The main pool and the own ones, as far as they exist. With none, the main one."""
        if not self.project:
            return [self.main]
        by_name = {store.name: store for store in (self.main, *self.own.values()) if store.local_file()}
        return list(by_name.values()) or [self.main]

    def missing(self) -> list[Store]:
        """The searched pools that do not exist, if that is worth saying."""
        expected = self.searched()
        if self.project and any(store.local_file() for store in self.own.values()):
            expected = list(self.also)
        elif self.project:
            expected = [*list(self.own.values())[:1], *self.also]
        return [store for store in expected if not store.local_file()]

    def require(self) -> None:
        for store in self.missing():
            existing(store)

    def shared(self) -> "Pools":
        """Without the user's own pools, for what others will read."""
        return self._replace(own={TEAM: self.own[TEAM]}) if self.project else self

    def fetched(self) -> "Pools":
        """For searching only: each remote pool is fetched now, and not again for every query."""
        own = {label: _local_copy(store) for label, store in self.own.items()}
        return self._replace(own=own, also=[_local_copy(store) for store in self.also])

    def all_own(self) -> "Pools":
        """With the lessons of `also` open to change, too."""
        return self._replace(own={**self.own, **{store.name: store for store in self.also}}, also=())

    def enclosing_project(self) -> Project:
        """Whether or not it is set up."""
        return set_up_project(self.folder) or nearest_project(self.folder)

    def personal_and_team(self) -> tuple[Store, Store]:
        """What `publish` reads and writes."""
        if self.project:
            return self.own[PERSONAL], self.own[TEAM]
        return LocalStore(self.enclosing_project().personal_pool, private=True), self.main

    def with_runs(self) -> Store:
        """What a report is on: the main pool, unless only the hooks' one has runs."""
        if self.learned is self.main or (self.main.local_file() and self.main.read().outline("episodes")):
            return self.main
        return self.learned if self.learned.local_file() else self.main

    def hooks_read_main(self) -> bool:
        return any(store is self.main for store in self.own.values())


def named_pools(pool: str | Path, also: Sequence[str | Path] = ()) -> Pools:
    store = open_store(pool)
    return Pools(store, {store.name: store}, store, _opened(also))


def project_pools(folder: str | Path = ".", also: Sequence[str | Path] = ()) -> Pools:
    """Those that the hooks use, if the folder is in a project that is set up. Else its own pool.json."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise RbankError(f"{folder}: no such folder")
    here = folder / DEFAULT_POOL
    project = set_up_project(folder)
    if not project or not project.hosts():
        return named_pools(here, also)._replace(folder=folder.absolute())

    is_team_pool = here.resolve() == Path(project.team_pool()).resolve()
    team = open_store(here if is_team_pool else project.team_pool())
    own = {
        TEAM: team,
        PERSONAL: LocalStore(project.personal_pool, private=True),
        GLOBAL: LocalStore(global_pool(), private=True),
    }
    main = open_store(here) if here.exists() and not is_team_pool else team
    learned = team if project.learning_pool() == project.team_pool() else own[PERSONAL]
    return Pools(main, own, learned, _opened(also), project, folder.absolute())


def _opened(locations: Sequence[str | Path]) -> list[Store]:
    if isinstance(locations, str | Path):
        locations = [locations]
    return [open_store(location) for location in locations]


def _local_copy(store: Store) -> Store:
    path = store.local_file()
    if path is None:
        return store
    copy = LocalStore(path)
    copy.name = store.name
    return copy

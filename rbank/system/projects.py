"""A project, and what this user has chosen for it.

The choices are kept in the user's data folder, so nothing in a cloned repository can switch hooks on,
name a command to run or pick an address to send text to.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.system.files import replace_file
from rbank.system.folders import data_folder, private_folder
from rbank.system.repositories import repository_of_worktree
from rbank.text.plain import digest

RECORD = "setup.json"
# Holds a random token by which a repository is known after a move. A clone does not carry it.
MARK = ".git/rbank-project"


class Choices(NamedTuple):
    """What `rbank setup HOST` was told."""

    pool: str
    # The host's settings file that holds the hooks.
    settings: str = ""
    inject: bool = True
    compact: bool = True
    learn: bool = True
    # Learn into the team's pool, not the personal one.
    shared: bool = False
    k: int = 1
    holdout: float | None = None
    model: str | None = None
    base_url: str | None = None
    model_command: str | None = None
    # Invite the agent to leave notes.
    notes: bool = True


class Project(NamedTuple):
    # Of a repository: its main working tree, whichever worktree one is in.
    root: Path

    @property
    def folder(self) -> Path:
        # With the digest, two projects with one folder name share nothing.
        return data_folder() / "projects" / f"{self.root.name[:64]}-{digest(str(self.root), length=24)}"

    @property
    def personal_pool(self) -> Path:
        return self.folder / "pool.json"

    @property
    def name(self) -> str:
        """What its lessons and runs are filed under. A move does not change it."""
        return [*self.former_roots(), self.root][0].name.removesuffix(".git")

    def is_set_up(self) -> bool:
        return (self.folder / RECORD).exists()

    def hosts(self) -> dict[str, Choices]:
        return _hosts_in(self._record(), self.folder / RECORD)

    def save_hosts(self, hosts: dict[str, Choices]) -> None:
        record = self._record()
        record["hosts"] = {name: choices._asdict() for name, choices in hosts.items()}
        self._save(record)

    def team_pool(self) -> str:
        return next((choices.pool for choices in self.hosts().values()), str(self.root / "pool.json"))

    def learning_pool(self) -> str | None:
        """Where the hooks write, or None if none is set up. If hosts differ, the personal pool."""
        hosts = self.hosts().values()
        if not hosts:
            return None
        return self.team_pool() if all(choices.shared for choices in hosts) else str(self.personal_pool)

    def own_pools(self) -> list[str]:
        """What is read beside the team's pool: the personal one, and the global one if there is one."""
        pools = [str(self.personal_pool)]
        if global_pool().exists():
            pools.append(str(global_pool()))
        return pools

    def former_roots(self) -> list[Path]:
        """Where it was before it was moved, oldest first."""
        return [Path(root) for root in self._record().get("former_roots", [])]

    def take_over(self, old: "Project") -> None:
        """Bring along the set-up and the personal pool that this project had before it was moved."""
        if not old.is_set_up():
            raise RbankError(f"{old.root}: no project was set up there")
        if old.root.exists():
            raise RbankError(f"{old.root}: is still there, so it has not moved")
        if self.personal_pool.exists():
            raise RbankError(
                f"{self.root} has a personal pool of its own; "
                f"add the old one to it with `rbank merge {old.personal_pool} -p :personal`"
            )
        hosts = {}
        for name, choices in old.hosts().items():
            pool, settings = (_moved(path, old.root, self.root) for path in (choices.pool, choices.settings))
            hosts[name] = choices._replace(pool=pool, settings=settings)._asdict()
        record = old._record()
        record["hosts"] = hosts | self._record()["hosts"]
        record["former_roots"] = [*record.get("former_roots", []), str(old.root)]
        private_folder(self.folder)
        for path in old.folder.iterdir():
            if path.name != RECORD:
                path.replace(self.folder / path.name)
        self._save(record)
        (old.folder / RECORD).unlink()
        old.folder.rmdir()

    def _record(self) -> dict[str, Any]:
        return _read_record(self.folder / RECORD) if self.is_set_up() else {"hosts": {}}

    def _save(self, record: dict[str, Any]) -> None:
        record = {**record, "root": str(self.root), "inode": self.root.stat().st_ino}
        # A new token each time, since a copy of a repository has its original's.
        token = os.urandom(16).hex()
        # A plain folder, or a repository that is read-only, goes without.
        with suppress(OSError):
            # An unpacked archive could have a link there.
            (self.root / MARK).unlink(missing_ok=True)
            (self.root / MARK).write_text(token)
            record["token"] = token
        replace_file(private_folder(self.folder) / RECORD, json.dumps(record, indent=2).encode())


def global_pool() -> Path:
    """Holds the lessons for all of this user's projects."""
    return data_folder() / "global" / "pool.json"


def set_up_project(start: Path) -> Project | None:
    """The nearest folder at or above `start` where this user ran `setup`, even if it has moved since.

    A repository that was cloned into another is a project of its own. A submodule is not.
    """
    has_left_repository = False
    for folder in _enclosing(start):
        project, is_repository = Project(folder), os.path.isdir(folder / ".git")
        if is_repository and has_left_repository:
            return None
        if project.is_set_up() or (is_repository and _follow_move(project)):
            return project
        has_left_repository |= is_repository
    return None


def nearest_project(start: Path) -> Project:
    """The nearest folder that was set up or is a repository, else `start`."""
    for folder in _enclosing(start):
        is_worktree = repository_of_worktree(folder) is not None
        if Project(folder).is_set_up() or (_is_repository(folder) and not is_worktree):
            return Project(folder)
    return Project(start.resolve())


def current_project() -> Project:
    """The project that the hooks would act on here, or that `setup` would make."""
    return set_up_project(Path.cwd()) or nearest_project(Path.cwd())


def left_behind(start: Path) -> Project | None:
    """A project that is gone from where it was set up, and looks like this one. Only the user can tell."""
    root = nearest_project(start).root
    for old, record in _gone_projects():
        # Inodes are used again, so they count only where no token could have shown the move.
        is_same_folder = "token" not in record and record.get("inode") == root.stat().st_ino
        if record["hosts"] and (is_same_folder or old.root.name == root.name):
            return old
    return None


def others_use(settings: Path, project: Project) -> bool:
    """Whether another project needs the hooks in this settings file."""
    for path in _record_files():
        hosts = _hosts_in(_read_record(path), path) if path.parent != project.folder else {}
        if any(choices.settings == str(settings) for choices in hosts.values()):
            return True
    return False


def _enclosing(start: Path) -> Iterator[Path]:
    """`start` and the folders above it. From the top of a worktree, the way leads to its repository."""
    start = start.resolve()
    for folder in (start, *start.parents):
        yield folder
        if repository := repository_of_worktree(folder):
            yield from (repository, *repository.parents)
            return


def _is_repository(folder: Path) -> bool:
    is_bare = os.path.isdir(folder / "worktrees") and os.path.isfile(folder / "HEAD")
    return is_bare or os.path.exists(folder / ".git")


def _follow_move(project: Project) -> bool:
    """Whether this repository was set up under another path. If so, its memory is brought along."""
    if not os.path.isfile(project.root / MARK):
        return False
    # Two hooks may try at once, and the second then finds the work done.
    with suppress(OSError, RbankError):
        token = (project.root / MARK).read_text(errors="replace")
        for old, record in _gone_projects():
            if record.get("token") == token:
                project.take_over(old)
    return project.is_set_up()


def _gone_projects() -> Iterator[tuple[Project, dict[str, Any]]]:
    for path in _record_files():
        try:
            record = _read_record(path)
        except (OSError, RbankError):
            # Another project's damaged record is no fault of this one.
            continue
        if not os.path.exists(record["root"]):
            yield Project(Path(record["root"])), record


def _moved(path: str, old: Path, new: Path) -> str:
    return str(new / Path(path).relative_to(old)) if Path(path).is_relative_to(old) else path


def _record_files() -> list[Path]:
    return sorted(data_folder().glob(f"projects/*/{RECORD}"))


def _read_record(path: Path) -> dict[str, Any]:
    with suppress(ValueError):
        match record := json.loads(path.read_bytes()):
            case {"root": str(), "hosts": dict()}:
                return dict(record)
    raise _damaged(path)


def _hosts_in(record: dict[str, Any], path: Path) -> dict[str, Choices]:
    try:
        return {name: Choices(**fields) for name, fields in record["hosts"].items()}
    except TypeError as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> RbankError:
    return RbankError(f"{path}: is damaged; delete it and run `rbank setup` again")

"""A project, and what this user has chosen for it.

The choices are kept in the user's data folder, so nothing in a cloned repository can switch hooks on,
name a command to run or pick an address to send text to.
"""

import json
from pathlib import Path
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.system.files import replace_file
from rbank.system.folders import data_folder, private_folder
from rbank.text.plain import digest

RECORD = "setup.json"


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


class Project(NamedTuple):
    root: Path

    @property
    def folder(self) -> Path:
        # With the digest, two projects with one folder name share nothing.
        return data_folder() / "projects" / f"{self.root.name[:64]}-{digest(str(self.root), length=24)}"

    @property
    def personal_pool(self) -> Path:
        return self.folder / "pool.json"

    def is_set_up(self) -> bool:
        return (self.folder / RECORD).exists()

    def hosts(self) -> dict[str, Choices]:
        return _read_hosts(self.folder / RECORD) if self.is_set_up() else {}

    def save_hosts(self, hosts: dict[str, Choices]) -> None:
        record = {"root": str(self.root), "hosts": {name: each._asdict() for name, each in hosts.items()}}
        replace_file(private_folder(self.folder) / RECORD, json.dumps(record, indent=2).encode())

    def team_pool(self) -> str:
        return next((choices.pool for choices in self.hosts().values()), str(self.root / "pool.json"))


def set_up_project(start: Path) -> Project | None:
    """The nearest folder at or above `start` where this user ran `setup`."""
    return next((project for project in _enclosing(start) if project.is_set_up()), None)


def nearest_project(start: Path) -> Project:
    """The nearest folder that was set up or is a repository, else `start`."""
    candidates = _enclosing(start)
    return next(
        (each for each in candidates if each.is_set_up() or (each.root / ".git").exists()), candidates[0]
    )


def current_project() -> Project:
    """The project that the hooks would act on here, or that `setup` would make."""
    return set_up_project(Path.cwd()) or nearest_project(Path.cwd())


def others_use(settings: Path, project: Project) -> bool:
    """Whether another project needs the hooks in this settings file."""
    records = (path for path in project.folder.parent.glob(f"*/{RECORD}") if path.parent != project.folder)
    return any(each.settings == str(settings) for path in records for each in _read_hosts(path).values())


def _enclosing(start: Path) -> list[Project]:
    start = start.resolve()
    return [Project(folder) for folder in (start, *start.parents)]


def _read_hosts(path: Path) -> dict[str, Choices]:
    try:
        return {name: Choices(**fields) for name, fields in json.loads(path.read_bytes())["hosts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RbankError(f"{path}: is damaged; delete it and run `rbank setup` again") from error

"""Where rbank keeps things: its own data, the user's cache and the user's personal pools."""

import os
from pathlib import Path

from rbank.base.text import digest

PACKAGE = Path(__file__).parent.parent


def shipped(name: str) -> Path:
    """A data folder: inside the package once installed, beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def cache_folder(name: str) -> Path:
    """A folder of the cache, made if need be, for this user alone. Raises OSError if it cannot be."""
    root = os.environ.get("RBANK_CACHE_DIR")
    if not root:
        import platformdirs

        root = platformdirs.user_cache_dir("rbank")
    return private_folder(private_folder(Path(root).expanduser()) / name)


def data_folder() -> Path:
    """Holds what must outlive the cache. It may not exist yet."""
    root = os.environ.get("RBANK_DATA_DIR")
    if not root:
        import platformdirs

        root = platformdirs.user_data_dir("rbank")
    return Path(root).expanduser()


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def project_folder(project: Path) -> Path:
    """This user's own data about a project. Two projects with one folder name get two."""
    return data_folder() / "projects" / f"{project.name}-{digest(str(project))}"


def find_project(start: Path) -> Path:
    """The nearest folder at or above `start` that the user set up or that is a repository, else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if project_folder(folder).is_dir() or (folder / ".git").exists():
            return folder
    return start


def personal_pool(project: Path) -> Path:
    return project_folder(project) / "pool.json"

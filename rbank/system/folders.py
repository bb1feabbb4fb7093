"""Where rbank keeps things: its own data, and the user's cache and data."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# The folder of the cache that `learn` keeps its bookmarks in, and that `forget` empties.
BOOKMARKS = "bookmarks"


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

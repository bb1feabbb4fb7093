"""The git repository that a folder is in, found from git's own files and without running git."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    # The top of the working tree that holds the folder.
    root: Path
    # The same for every worktree of a repository: its main working tree, or its own folder if it is bare.
    repository: Path

    @property
    def name(self) -> str:
        return self.repository.name.removesuffix(".git")


def checkout_of(folder: Path) -> Checkout | None:
    """The nearest working tree at or above an absolute folder."""
    home = Path(os.path.expanduser("~"))
    for root in (folder, *folder.parents):
        # A repository of dotfiles does not make one project of everything in the home folder.
        if root == home and root != folder:
            return None
        if os.path.exists(root / ".git"):
            return Checkout(root, repository_of_worktree(root) or root)
    return None


def repository_of_worktree(root: Path) -> Path | None:
    """A linked worktree's `.git` is a file that names `<repository>/.git/worktrees/<name>`."""
    try:
        record = _path_in(root / ".git")
        # Any folder can claim to be a worktree, so the repository must name it in return.
        if record.parent.name != "worktrees" or _path_in(record / "gitdir") != (root / ".git").resolve():
            return None
    except (OSError, ValueError, RuntimeError):
        return None
    git_folder = record.parent.parent
    return git_folder.parent if git_folder.name.startswith(".") else git_folder


def worktrees_of(repository: Path) -> list[Path]:
    """The linked worktrees that it lists. Some may have been deleted."""
    found = []
    for record in sorted(_git_folder(repository).glob("worktrees/*/gitdir")):
        with suppress(OSError, ValueError, RuntimeError):
            found.append(_path_in(record).parent)
    return found


def remotes_of(repository: Path) -> list[str]:
    try:
        config = (_git_folder(repository) / "config").read_text("utf-8", "replace")
    except OSError:
        return []
    # A submodule's section has a `url` too.
    sections = [section for section in re.split(r"(?m)^\[", config) if section.startswith("remote ")]
    return re.findall(r"(?m)^[ \t]*url ?= ?(\S+)", "\n".join(sections))


def _git_folder(repository: Path) -> Path:
    # A file in its place names the folder.
    with suppress(OSError, ValueError, RuntimeError):
        return _path_in(repository / ".git")
    return repository / ".git" if os.path.isdir(repository / ".git") else repository


def _path_in(file: Path) -> Path:
    if not file.is_file():
        raise FileNotFoundError(file)
    with file.open("rb") as stream:
        line = os.fsdecode(stream.readline(4096))
    return (file.parent / line.removeprefix("gitdir:").strip()).resolve()

"""The git repository that a folder is in, found from git's own files and without running git."""

import os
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


def _path_in(file: Path) -> Path:
    if not file.is_file():
        raise FileNotFoundError(file)
    with file.open("rb") as stream:
        line = os.fsdecode(stream.readline(4096))
    return (file.parent / line.removeprefix("gitdir:").strip()).resolve()

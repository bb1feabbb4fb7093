"""Whether a session belongs to a project, going by where it began. That folder may be gone."""

import os
import re
from pathlib import Path

from rbank.learn.opening import Origin
from rbank.system.projects import Project
from rbank.system.repositories import checkout_of, remotes_of, repository_of_worktree, worktrees_of


class Belonging:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._remotes = set(map(_address, remotes_of(project.root)))
        # Where it is or was checked out.
        self.roots = [project.root, *worktrees_of(project.root), *project.former_roots()]

    def includes(self, origin: Origin) -> bool:
        # Looking at a path such as //host/share would reach for the network.
        is_remote = re.match(r"[/\\]{2}", origin.folder) and not origin.folder.startswith(str(self._root))
        if is_remote or not os.path.isabs(origin.folder) or "\0" in origin.folder:
            return False
        folder = Path(os.path.realpath(origin.folder))
        is_gone = not os.path.isdir(folder)
        if is_gone and origin.remote and self._remotes:
            # Codex removes its worktrees, and only this is left to know them by.
            return _address(origin.remote) in self._remotes
        roots = [root for root in self.roots if folder.is_relative_to(root)]
        if not roots:
            return False
        root = max(roots, key=lambda root: len(root.parts))
        if root != self._root and root.exists() and repository_of_worktree(root) != self._root:
            # Something else has taken that place.
            return False
        # A repository inside the project is a project of its own.
        checkout = checkout_of(folder)
        return not checkout or checkout.repository == self._root or root.is_relative_to(checkout.root)


def _address(remote: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    place = remote.rpartition("://")[2].rpartition("@")[2]
    return place.replace(":", "/").rstrip("/").removesuffix(".git").lower()

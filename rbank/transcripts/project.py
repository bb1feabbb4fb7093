"""The project that a session ran in. Its folder may be gone, or on another machine."""

import os
import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from rbank.system.repositories import checkout_of

# These keep a repository's worktrees in `<repository>/<their folder>/worktrees/<name>`.
HOST_FOLDERS = (".claude", ".gemini")
LONGEST_PATH = 4096


class Place(NamedTuple):
    # The repository's name, else the folder's.
    project: str | None
    # The top of the working tree, else the folder itself.
    root: str


def locate(cwd: str, branch: str = "", remote: str = "") -> Place:
    """From the file system, else the path's shape, else the session's git branch and remote."""
    folder = PureWindowsPath(cwd) if re.match(r"[A-Za-z]:|\\", cwd) else PurePosixPath(cwd)
    if len(cwd) > LONGEST_PATH:
        return Place(folder.name or None, cwd)
    worktree = _as_worktree(folder, branch)
    # Looking at a path such as //host/share would reach for the network.
    is_local = os.path.isabs(cwd) and not re.match(r"[/\\]{2}", cwd)
    checkout = checkout_of(Path(cwd)) if is_local else None
    # Of a worktree that was removed, only the checkout round it is left.
    if checkout and (worktree is None or len(str(checkout.root)) >= len(worktree.root)):
        return Place(checkout.name or None, str(checkout.root))
    if checkout and worktree:
        return Place(checkout.name or None, worktree.root)
    return worktree or _as_clone(folder, remote) or Place(folder.name or None, cwd)


def _as_worktree(folder: PurePath, branch: str) -> Place | None:
    """By the folders in which people and hosts keep worktrees."""
    if "worktrees" not in str(folder):
        return None
    for parent in reversed(folder.parents):
        below = folder.relative_to(parent).parts
        if parent.name == "worktrees" and parent.parent.name == ".codex" and len(below) > 1:
            return Place(below[1], str(parent.joinpath(*below[:2])))
        if parent.name == "worktrees" and parent.parent.name in HOST_FOLDERS:
            return Place(parent.parent.parent.name or None, str(parent / below[0]))
        if parent.name == ".worktrees":
            # A worktree that is named after a branch such as `ann/login` lies two folders deep.
            depth = branch.count("/") + 1 if branch.startswith(f"{below[0]}/") else 1
            return Place(parent.parent.name or None, str(parent.joinpath(*below[:depth])))
    return None


def _as_clone(folder: PurePath, remote: str) -> Place | None:
    """By the remote's name. It is spelled as in the path, to agree with sessions that name no remote."""
    name = re.split(r"[/\\:]", remote.rstrip("/"))[-1].removesuffix(".git")
    if not name or "@" in name:
        return None
    for candidate in (folder, *folder.parents):
        if candidate.name.lower() == name.lower():
            return Place(candidate.name, str(candidate))
    # A worktree beside the checkout, such as `shop-coupons`.
    if folder.name.lower().startswith(name.lower()):
        name = folder.name[: len(name)]
    return Place(name, str(folder))

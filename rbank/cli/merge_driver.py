"""`rbank merge-driver`, which git runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from rbank.curate.merge import merge_for_git


def command(
    base: Annotated[Path, Argument(help="The version that both branches began from.")],
    ours: Annotated[Path, Argument(help="This branch's version. The result replaces it.")],
    theirs: Annotated[Path, Argument(help="The other branch's version.")],
    path: Annotated[str | None, Argument(help="The pool's path in the repository.")] = None,
) -> None:
    """Merge two versions of a pool for git. `rbank setup git` has git run this.

    Example: `rbank merge-driver base.json ours.json theirs.json`
    """
    merge_for_git(base, ours, theirs, path)

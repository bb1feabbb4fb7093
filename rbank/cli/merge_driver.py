"""`rbank merge-driver`, which git runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from rbank.curate.merge import merge_for_git


def command(
    base: Path,
    ours: Path,
    theirs: Path,
    path: Annotated[str | None, Argument(help="The pool's path in the repository.")] = None,
) -> None:
    """Merge three versions of a pool into OURS. `rbank setup git` has git run this.

    Example: `rbank merge-driver base.json ours.json theirs.json`
    """
    merge_for_git(base, ours, theirs, path)

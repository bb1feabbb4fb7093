"""`rbank merge-driver`, which git runs."""

from pathlib import Path

from rbank.curate.merge import merge
from rbank.pool.local import LocalStore
from rbank.system.files import replace_file


def command(base: Path, ours: Path, theirs: Path) -> None:
    """Merge three versions of a pool into OURS. `rbank setup git` has git run this.

    Example: `rbank merge-driver base.json ours.json theirs.json`
    """
    # Git's temporary files need no lock, and one would be left behind in the work tree.
    pool = LocalStore(ours).read()
    merge(pool, LocalStore(theirs).read(), LocalStore(base).read())
    replace_file(ours, pool.to_bytes())

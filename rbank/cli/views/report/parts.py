"""What every format of the report is drawn from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbank.cli.views.terminal import Styled
from rbank.reflect.findings import HELPS, HURTS, Size

GOOD, BAD, CAUTION, QUIET = "green", "red", "yellow", "dim"
TONES = {
    "critical": BAD,
    "warning": CAUTION,
    "learning": GOOD,
    "note": QUIET,
    "recurring_success": GOOD,
    "recurring_failure": BAD,
    HELPS: GOOD,
    HURTS: BAD,
}
# A command in a next step. One with any other character in it is left as plain text.
COMMAND = re.compile(r"`((?:rbank |--)[\w #/.=:'@-]*)`")
# The last column of a table, where there is room for it.
EXAMPLE = "=Example"


class Chart(NamedTuple):
    """A share drawn as a bar, or a difference drawn as its interval about zero. `scale` is the axis's end."""

    size: Size
    style: str
    scale: float = 1


Cell = str | Styled | Chart


class Table(NamedTuple):
    title: str
    # As print_table takes them.
    columns: Sequence[str]
    rows: list[Sequence[Cell]]
    caption: str = ""


def tidy(section: Table) -> Table:
    """Without the columns that are empty in every row."""
    kept = [at for at in range(len(section.columns)) if any(row[at] for row in section.rows)]
    rows: list[Sequence[Cell]] = [[row[at] for at in kept] for row in section.rows]
    return section._replace(columns=[section.columns[at] for at in kept], rows=rows)

"""What can be wrong with a pool. Scripts rely on the codes, so none is ever renamed."""

from typing import NamedTuple

WARNINGS = frozenset(
    {"encoding", "spelling", "near-duplicate", "invisible-character", "conflict-text", "bad-context"}
)


class Problem(NamedTuple):
    code: str
    # A line and column, or a path such as items[3].tags.content.
    where: str
    message: str

    @property
    def severity(self) -> str:
        return "warning" if self.code in WARNINGS else "error"

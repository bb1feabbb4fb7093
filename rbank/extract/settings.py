"""What the user chose for an extraction."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rbank.bank.replies import MAX_ITEMS, Labels
from rbank.pool.episodes import parse_outcome
from rbank.text.redact import redacted

MAX_CONTRAST_ITEMS = 5


class Settings(NamedTuple):
    # Redacted.
    labels: Labels = Labels()
    task_type: str | None = None
    agent: str | None = None
    max_items: int | None = None
    contrast: bool = False
    # The most characters in one prompt.
    budget: int = 32_000
    # Calls at a time, and in all.
    jobs: int = 4
    max_calls: int = 500
    # Take the user for the project's owner in any run, and not only in a coding host's session.
    trust_user: bool = False

    def most_lessons(self, runs: int = 1) -> int:
        return self.max_items or (MAX_CONTRAST_ITEMS if runs > 1 else MAX_ITEMS)


DEFAULTS = Settings()


def settings_from(options: Mapping[str, Any]) -> Settings:
    """From keywords, among which the labels stand singly."""
    rest = dict(options)
    labels = Labels(**{name: rest.pop(name, None) for name in Labels._fields})
    parse_outcome(labels.outcome)
    return Settings(redacted(labels), **rest)

"""Tool errors that recur."""

from collections.abc import Iterator, Sequence

import numpy as np

from rbank.reflect.error_groups import COMPARED_CHARS, ErrorGroup, failure_of
from rbank.reflect.findings import Finding, MissingDataError, Mistake, shown
from rbank.reflect.patterns import Patterns
from rbank.text.plain import clip, plural
from rbank.transcripts.failure import masked

SHOWN_CHARS = 160


def recurring_errors(
    patterns: Patterns, groups: Sequence[ErrorGroup], mistakes: Sequence[Mistake]
) -> Iterator[Finding]:
    """Those that are among the repeated mistakes are marked, so that a report need not tell them twice."""
    runs = patterns.runs
    if all(run.errors is None for run in runs.episodes):
        raise MissingDataError("no episode has errors")
    # A writer that leaves the field out when all went well still recorded the run's calls.
    known = [run.errors is not None or run.actions is not None for run in runs.episodes]
    recorded = np.flatnonzero(runs.column(known))
    told = {failure_of(mistake.error).signature for mistake in mistakes}
    counts = np.array([len(set(group.places)) for group in groups], np.int64)
    counts[counts < patterns.settings.min_samples] = 0
    for place in patterns.top("recurring_error", counts):
        group = groups[place]
        error_rows = runs.row_of[group.places]
        rows = np.unique(error_rows)
        newest = group.errors[error_rows.argmax()]
        # Redacted before it is masked: a secret with its digits gone has lost its shape.
        tool, example = shown(newest.tool, 60), shown(newest.message, COMPARED_CHARS)
        text = clip(masked(example), SHOWN_CHARS)
        yield runs.finding(
            "recurring_error",
            f"{tool}: {text}" if tool else text,
            f"{tool or 'A tool'} failed in {plural(len(rows), 'run')} with: {text}",
            rows,
            counts={**runs.tally(rows), "occurrences": len(group.errors)},
            size=runs.portion("share of runs", rows, recorded),
            details={
                "tool": tool,
                "error": text,
                "example": clip(example, SHOWN_CHARS),
                "is_repeated_mistake": failure_of(example).signature in told,
            },
        )

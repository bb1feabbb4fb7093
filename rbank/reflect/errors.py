"""Tool errors that recur, grouped with their numbers and ids masked."""

import re
from collections.abc import Iterator

import numpy as np

from rbank.reflect.findings import Finding, SkippedError
from rbank.reflect.patterns import Patterns
from rbank.reflect.runs import encode, name_key, rows_by_code, shown
from rbank.text.plain import clip, one_line, plural, printable

# A word with a digit in it, and any that follow it as the parts of a date, a price or a version do.
WORD = r"[A-Za-z_-]*+\d[\w-]*+"
VARYING = re.compile(rf"(?<![\w-]){WORD}(?:[.,:]\d[\w-]*+)*+", re.ASCII)
ZEROS = bytes.maketrans(b"123456789", b"000000000")
COMPARED_CHARS = 400
SHOWN_CHARS = 160


def masked(message: str) -> str:
    return one_line(VARYING.sub("#", message))


def _key(message: str) -> str:
    return masked(printable(message[:COMPARED_CHARS])).casefold()


def recurring_errors(patterns: Patterns) -> Iterator[Finding]:
    runs = patterns.runs
    if all(run.errors is None for run in runs.episodes):
        raise SkippedError("no episode has errors")
    # A writer that leaves the field out when all went well still recorded the run's calls.
    known = [run.errors is not None or run.actions is not None for run in runs.episodes]
    recorded = np.flatnonzero(runs.column(known))
    lists = [run.errors or () for run in runs.episodes]
    errors = [error for each in lists for error in each]
    # Most messages differ in their digits alone, and those are far quicker to level than to mask.
    levelled, forms = encode(
        [(error.tool, error.message.encode(errors="replace").translate(ZEROS)) for error in errors]
    )
    groups, keys = encode((name_key(tool), _key(text.decode())) for tool, text in forms)
    group = groups[levelled]
    error_row = runs.owners(lists)
    rows_by_group = rows_by_code(group, error_row, len(keys))
    counts = np.array([len(rows) for rows in rows_by_group], np.int64)
    for code in patterns.top("recurring_error", counts * (counts >= patterns.settings.min_samples)):
        rows, occurrences = rows_by_group[code], np.flatnonzero(group == code)
        newest = errors[occurrences[error_row[occurrences].argmax()]]
        # Redacted before it is masked: a secret with its digits gone has lost its shape.
        tool, example = shown(newest.tool, 60), shown(newest.message, COMPARED_CHARS)
        text = clip(masked(example), SHOWN_CHARS)
        message = f"{tool or 'A tool'} failed in {plural(len(rows), 'run')} with: {text}"
        yield runs.finding(
            "recurring_error",
            f"{tool}: {text}" if tool else text,
            message,
            rows,
            counts={**runs.tally(rows), "occurrences": len(occurrences)},
            size=runs.portion("share of runs", rows, recorded),
            details={"tool": tool, "error": text, "example": clip(example, SHOWN_CHARS)},
        )

"""Turns what a model says of its lessons into tags, as far as the run bears it out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rbank.pool.episodes import Episode
from rbank.pool.items import ALWAYS, FOUND, LEARNED_AT, ON_ERROR, PROJECT, PROPOSED, SUPPORT, ErrorTrigger
from rbank.pool.lessons import Lesson
from rbank.replies.kinds import STANDING, Kind
from rbank.text.plain import folded
from rbank.text.risk import is_risky

# A shorter quote, such as "failed", does not say which error is meant.
SHORTEST_QUOTE = 8


class FailedStep(NamedTuple):
    """Redacted."""

    call: str
    # The line of each failure in it, by its signature.
    lines: dict[str, str]
    # Those lines and its output, folded.
    printed: str


class Evidence(NamedTuple):
    """A run that the model was shown."""

    episode: Episode
    trusts_user: bool
    failed_steps: Sequence[FailedStep]


def with_kind(lesson: Lesson, kind: Kind, runs: Sequence[Evidence]) -> Lesson:
    """`runs` is empty for a reply that came without its run."""
    tags: dict[str, Any] = {}
    source = runs[0] if runs else None
    if kind.name == STANDING:
        tags[ALWAYS] = True
        if not runs or not all(run.trusts_user for run in runs):
            tags[PROPOSED] = True
    for run in runs:
        if trigger := _trigger_for(kind.quote, run.failed_steps):
            tags[ON_ERROR] = [trigger._asdict()]
            source = run
            break
    if is_risky(f"{lesson.title}\n{lesson.content}"):
        tags[PROPOSED] = True
    if not tags:
        return lesson
    tags[FOUND] = "model"
    if source:
        tags[SUPPORT] = [source.episode["id"]]
        if project := source.episode.get("task_type"):
            tags[PROJECT] = project
        if time := source.episode.get("occurred_at"):
            tags[LEARNED_AT] = time
    return lesson._replace(tags={**lesson.tags, **tags})


def _trigger_for(quote: str, steps: Sequence[FailedStep]) -> ErrorTrigger | None:
    """The step's own line for the error that was quoted, if the quote fits exactly one error."""
    quote = folded(quote)
    if len(quote) < SHORTEST_QUOTE:
        return None
    from rapidfuzz import fuzz

    found: dict[str, ErrorTrigger] = {}
    for step in steps:
        if quote in step.printed:
            # One run of a linter breaks many rules.
            likeness = {name: fuzz.partial_ratio(quote, folded(line)) for name, line in step.lines.items()}
            signature = max(likeness, key=lambda name: likeness[name])
            found.setdefault(signature, ErrorTrigger(step.lines[signature], step.call))
    return next(iter(found.values())) if len(found) == 1 else None

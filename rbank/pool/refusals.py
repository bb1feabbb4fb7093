"""What one pool says of the copies of its lessons that other pools hold."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from rbank.pool.curation import OUTDATED, STALE, count_votes, items_outside, marks_of, refused_keys
from rbank.pool.items import KEY, LEARNED_AT, StoredLesson, as_text, tags_of

if TYPE_CHECKING:
    from rbank.pool.document import Pool

# By key, the time up to which a copy that was learned then may not be given.
Refusals = Mapping[str, str]
FOR_GOOD = "9999"


def refusals_of(pool: "Pool") -> Refusals:
    """A lesson that is merely out of date here may since have been borne out again in another pool."""
    refusals = dict.fromkeys(sorted(refused_keys(pool.curation)), FOR_GOOD)
    marks, votes = marks_of(pool.curation), count_votes(pool.curation)
    aged = [key for key, mark in marks.items() if mark.get("state") in (OUTDATED, STALE)]
    if not aged:
        return refusals
    all_tags = map(tags_of, [*pool.items, *items_outside(pool.curation)])
    times = {as_text(tags.get(KEY)): as_text(tags.get(LEARNED_AT)) for tags in all_tags}
    for key in aged:
        if key not in votes or not votes[key].blocked:
            newer = as_text(marks[key].get("by"))
            refusals[key] = max(times.get(key, ""), times.get(newer, "") if newer else "")
    return refusals


def united(several: Iterable[Refusals]) -> Refusals:
    result: dict[str, str] = {}
    for refusals in several:
        for key, until in refusals.items():
            result[key] = max(until, result.get(key, ""))
    return result


def is_refused(lesson: StoredLesson, refusals: Refusals) -> bool:
    return lesson.key in refusals and lesson.learned_at <= refusals[lesson.key]

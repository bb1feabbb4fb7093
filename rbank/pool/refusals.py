"""What one pool says of the copies of its lessons that other pools hold."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from rbank.pool.curation import OUTDATED, STALE, Curation, count_votes, items_outside, marks_of, refused_keys
from rbank.pool.items import KEY, LEARNED_AT, Item, StoredLesson, as_text, tags_of

if TYPE_CHECKING:
    from rbank.pool.document import Pool

# By key, the time up to which a copy that was learned then may not be given.
Refusals = Mapping[str, str]
FOR_GOOD = "9999"


def refusals_of(pool: "Pool") -> Refusals:
    return refusals_in(pool.curation, pool.items if _aged(pool.curation) else [])


def refusals_in(curation: Curation, items: Iterable[Item]) -> Refusals:
    """Of the pool's items it needs only those of `dated_keys`.

    A lesson that is merely out of date here may since have been borne out again in another pool.
    """
    refusals = dict.fromkeys(sorted(refused_keys(curation)), FOR_GOOD)
    votes = count_votes(curation)
    all_tags = map(tags_of, [*items, *items_outside(curation)])
    times = {as_text(tags.get(KEY)): as_text(tags.get(LEARNED_AT)) for tags in all_tags}
    for key, newer in _aged(curation).items():
        if key not in votes or not votes[key].blocked:
            refusals[key] = max(times.get(key, ""), times.get(newer, "") if newer else "")
    return refusals


def dated_keys(curation: Curation) -> set[str]:
    """The lessons whose time of learning decides a refusal."""
    aged = _aged(curation)
    return {*aged, *filter(None, aged.values())}


def _aged(curation: Curation) -> dict[str, str]:
    """The keys of the lessons that are out of date, each with that of a newer one or ""."""
    marks = marks_of(curation).items()
    return {key: as_text(mark.get("by")) for key, mark in marks if mark.get("state") in (OUTDATED, STALE)}


def united(several: Iterable[Refusals]) -> Refusals:
    result: dict[str, str] = {}
    for refusals in several:
        for key, until in refusals.items():
            result[key] = max(until, result.get(key, ""))
    return result


def is_refused(lesson: StoredLesson, refusals: Refusals) -> bool:
    return lesson.key in refusals and lesson.learned_at <= refusals[lesson.key]

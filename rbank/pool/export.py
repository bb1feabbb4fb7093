"""A pool's items as another pool takes them in."""

from collections.abc import Iterable, Iterator
from typing import Any

from rbank.pool.curation import FORGOTTEN, LIVE, PROPOSED, SET_ASIDE, Curation, count_votes, marks_of
from rbank.pool.items import MARK, read_item, with_tags
from rbank.pool.serialize import check_section


def items_with_marks(items: Iterable[Any], curation: Any) -> Iterator[Any]:
    """Those in use, then those set aside. Each carries as much of its mark as must not be lost."""
    if not curation:
        yield from items
        return
    check_section("curation", curation)
    marks = marks_of(curation)
    blocked = {key for key, votes in count_votes(curation).items() if votes.blocked}
    for item in items:
        key = read_item(item).key if isinstance(item, dict) else ""
        if key in blocked:
            # The votes stay behind, and without them it would be given again.
            yield with_tags(item, **{MARK: {"state": PROPOSED}})
        elif marks.get(key, {}).get("accepted"):
            yield with_tags(item, **{MARK: {"state": LIVE, "accepted": True}})
        else:
            yield item
    for item in curation.get("set_aside") or ():
        mark = marks.get(read_item(item).key, {})
        if mark.get("state") not in SET_ASIDE:
            mark = {"state": PROPOSED}
        yield with_tags(item, **{MARK: dict(mark)})


def bans_of(curation: Curation) -> dict[str, dict[str, Any]]:
    return {key: dict(mark) for key, mark in marks_of(curation).items() if mark.get("state") == FORGOTTEN}

"""A pool's items as another pool takes them in."""

from typing import Any

from rbank.pool.curation import LIVE, PROPOSED, SET_ASIDE, marks_of
from rbank.pool.items import MARK, read_item, with_tags
from rbank.pool.serialize import check_section


def items_with_marks(items: list[Any], curation: Any) -> list[Any]:
    """Those in use, then those set aside. Each carries as much of its mark as must not be lost."""
    if not curation:
        return items
    check_section("curation", curation)
    marks = marks_of(curation)
    carried = []
    for item in items:
        if isinstance(item, dict) and marks.get(read_item(item).key, {}).get("accepted"):
            carried.append(with_tags(item, **{MARK: {"state": LIVE, "accepted": True}}))
        else:
            carried.append(item)
    for item in curation.get("set_aside") or ():
        mark = marks.get(read_item(item).key, {})
        if mark.get("state") not in SET_ASIDE:
            mark = {"state": PROPOSED}
        carried.append(with_tags(item, **{MARK: dict(mark)}))
    return carried

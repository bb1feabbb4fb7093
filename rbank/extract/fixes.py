"""The lessons that one run proves by itself, each under the request that met its obstacle."""

from bisect import bisect_right
from collections import defaultdict

from rbank.extract.runs import Run
from rbank.obstacles.derive import derive
from rbank.obstacles.weigh import History
from rbank.pool import items
from rbank.pool.curation import PROPOSED
from rbank.pool.lessons import Lesson


def proven_fixes(run: Run) -> dict[int, list[Lesson]]:
    """By the number of the request. `bank` weighs the same records against those of other runs."""
    if not run.meetings:
        return {}
    starts = [request.at for request in run.requests[1:]]
    places = {meeting.obstacle: place for place, some in run.meetings.items() for meeting in some}
    found: dict[int, list[Lesson]] = defaultdict(list)
    for derived in derive(History(run.episode.get("task_type") or "", [run.episode])):
        if derived.is_repeat:
            continue
        tags = (
            {**derived.lesson.tags, items.PROPOSED: True}
            if derived.state == PROPOSED
            else derived.lesson.tags
        )
        request = bisect_right(starts, places[tags[items.OBSTACLE]])
        found[request].append(derived.lesson._replace(tags=tags))
    return dict(sorted(found.items()))

"""Tells a run that has grown from another that opens alike, where its file gives it no id.

Such a run's episode has a `course`: a short digest of each message after the first exchange. Its id is
that of its opening, then a digest of the course. Two readings are of one run if one course starts the other.
"""

import re
from bisect import bisect_left
from collections import defaultdict

from rbank.pool.episodes import Episode
from rbank.text.plain import digest

# Closes the course of a run that has a verdict, so that no longer run is taken to continue it.
ENDED = "end"


def id_of(opening: str, course: str) -> str:
    return f"{opening}-{digest(course, length=8)}" if course else opening


def opening_of(id: str) -> str:
    return re.sub(r"-[0-9a-f]{8}$", "", id)


def has_course(episode: Episode) -> bool:
    return isinstance(episode.get("course"), str)


class Courses:
    """The runs that have been seen so far."""

    def __init__(self) -> None:
        # By opening, the course and id of each run. They are sorted, so a course's kin stand next to it.
        self._runs: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def place(self, episode: Episode) -> Episode:
        """The episode, under the id and with the longest course of the run that it is a reading of."""
        id, course = episode["id"], episode["course"]
        runs = self._runs[opening_of(id)]
        at = bisect_left(runs, (course, ""))
        if at < len(runs) and runs[at][0].startswith(course):
            course, id = runs[at]
        elif at and course.startswith(runs[at - 1][0]):
            id = runs[at - 1][1]
            runs[at - 1] = course, id
        else:
            runs.insert(at, (course, id))
        return {**episode, "id": id, "course": course}

"""Gives a new reading of a run with no id of its own the id under which the pool has that run."""

from collections.abc import Sequence

from rbank.pool.courses import Courses, has_course, opening_of
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.pool.items import SUPPORT, as_text
from rbank.pool.lessons import Experience, Lesson


class GrownRuns:
    def __init__(self, pool: Pool, episodes: Sequence[Episode]) -> None:
        self._courses = Courses()
        # The pool's id for each of these episodes that came with another.
        self.known_as: dict[str, str] = {}
        self._placed: dict[str, Episode] = {}
        readings = list(filter(has_course, episodes))
        for held in _opening_alike(pool, readings):
            # One that was banked without its course may have gone on in any way.
            self._courses.place({"id": as_text(held["id"]), "course": as_text(held.get("course"))})
        for episode in readings:
            placed = self._courses.place(episode)
            self._placed[episode["id"]] = {"id": placed["id"], "course": placed["course"]}
            if placed["id"] != episode["id"]:
                self.known_as[episode["id"]] = placed["id"]

    def episode(self, episode: Episode) -> Episode:
        return episode | self._placed[episode["id"]] if episode["id"] in self._placed else episode

    def experience(self, experience: Experience) -> Experience:
        if not self.known_as:
            return experience
        return experience._replace(lessons=list(map(self._lesson, experience.lessons)))

    def _lesson(self, lesson: Lesson) -> Lesson:
        """One run must not bear a lesson out twice."""
        tags = dict(lesson.tags)
        if as_text(tags.get("episode")) in self.known_as:
            tags["episode"] = self.known_as[as_text(tags["episode"])]
        if isinstance(tags.get(SUPPORT), list):
            tags[SUPPORT] = sorted({self.known_as.get(run, run) for run in map(as_text, tags[SUPPORT])})
        return lesson._replace(tags=tags)


def _opening_alike(pool: Pool, readings: list[Episode]) -> list[Episode]:
    openings = {opening_of(episode["id"]) for episode in readings}
    if not openings:
        return []
    ids = (as_text(episode.get("id")) for episode in pool.outline("episodes"))
    return pool.pick("episodes", [at for at, id in enumerate(ids) if opening_of(id) in openings])

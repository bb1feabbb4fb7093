"""Finds lessons in some pools: those of the tasks most like a new one, standing ones, or an error's."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rbank.errors import RbankError
from rbank.pool.curation import Votes, count_votes
from rbank.pool.items import StoredLesson
from rbank.pool.refusals import Refusals, is_refused, refusals_of, united
from rbank.pool.store import Store
from rbank.progress import Progress, silent
from rbank.retrieve.cache import PoolCache
from rbank.retrieve.embedder import BUILT_IN, choose_embedder
from rbank.retrieve.indexed_pool import IndexedPool
from rbank.retrieve.query import Query
from rbank.retrieve.ranking import Match, rank
from rbank.retrieve.snapshot import Snapshot
from rbank.retrieve.triggers import Triggered, Triggers
from rbank.transcripts.requests import request_text

# The most that votes can add to a score when hits are put in order.
VOTE_REACH = 0.05

# A whole bank is ordered by comparing all pairs, so only so many lessons take part.
MOST_COMPARED = 1000


class Hit(NamedTuple):
    task_id: str
    query: str
    outcome: str
    score: float
    lessons: list[StoredLesson]

    def to_json(self) -> dict[str, Any]:
        fields = ("memory_id", "title", "description", "content")
        return {
            "task_id": self.task_id,
            "query": self.query,
            "outcome": self.outcome,
            "score": self.score,
            "items": [{name: getattr(lesson, name) for name in fields} for lesson in self.lessons],
        }


class _Excluded(NamedTuple):
    tasks: set[str]
    refusals: Refusals
    wanted: Callable[[StoredLesson], bool] | None = None

    def allows(self, lesson: StoredLesson) -> bool:
        if is_refused(lesson, self.refusals):
            return False
        if any(source.task_id in self.tasks for source in lesson.sources):
            return False
        return self.wanted is None or self.wanted(lesson)


class Retriever:
    """Searches some pools as they are at each call. It may be kept, and shared between threads."""

    def __init__(
        self, stores: Sequence[Store], embedder: str | None = None, base_url: str | None = None
    ) -> None:
        self.stores = stores
        self._embedder = choose_embedder(embedder, base_url)
        self._caches: dict[Path, PoolCache] = {}

    def search(
        self,
        query: str,
        k: int = 1,
        min_score: float | None = None,
        exclude_task: str | Collection[str] = (),
        wanted: Callable[[StoredLesson], bool] | None = None,
    ) -> list[Hit]:
        """The best `k` experiences that reach `min_score`, by default the embedder's own floor.

        It leaves out lessons that a pool refuses, that an excluded task taught, or that are not `wanted`.
        """
        if k < 1:
            raise RbankError("k must be at least 1")
        caches = self._present()
        # `_hits` asks each pool about its own lessons, so one that stands alone is opened only once.
        excluded = _Excluded(_as_set(exclude_task), _refusals(caches) if len(caches) > 1 else {}, wanted)
        search = partial(_search, Query(request_text(query), self._embedder), k, min_score, excluded)
        found = [each for cache in caches for each in cache.with_snapshot(search)]
        hits: dict[tuple[str, ...], Hit] = {}
        for _, hit in sorted(found, key=lambda each: -each[0]):
            # Two pools may hold copies of one experience.
            hits.setdefault((hit.task_id, *(lesson.key for lesson in hit.lessons)), hit)
        return list(hits.values())[:k]

    def projects(self, exclude_task: str | Collection[str] = ()) -> list[str]:
        """Those that have a standing lesson to give."""
        caches = self._present()
        allows = _Excluded(_as_set(exclude_task), _refusals(caches)).allows
        found = (cache.with_triggers(lambda triggers: triggers.projects(allows)) for cache in caches)
        return sorted({name for names in found for name in names})

    def standing(self, projects: Sequence[str], exclude_task: str | Collection[str] = ()) -> list[Triggered]:
        """The standing lessons of these projects and of none, in the pools' order.

        Votes, bans and excluded tasks count as in `search`.
        """
        return self._triggered(lambda triggers: triggers.standing({"", *projects}), exclude_task)

    def for_error(
        self,
        output: str,
        command: str | None = None,
        tool: str | None = None,
        exclude_task: str | Collection[str] = (),
    ) -> list[Triggered]:
        """Likewise, the lessons that are tied to an error in this output of a failed call."""
        from rbank.retrieve.same_error import FailedCall

        call = FailedCall(output, command, tool)
        return self._triggered(lambda triggers: triggers.for_error(call), exclude_task)

    def best_supported(self, exclude_task: str | Collection[str] = ()) -> list[StoredLesson]:
        """Every task lesson that `search` could give: by votes, and then so that the first differ most."""
        from rbank.similar.meaning import directions, most_varied_first

        pools = [store.read() for store in self.stores]
        refused = united(map(refusals_of, pools))
        excluded = _Excluded(_as_set(exclude_task), refused)
        votes = {key: cast for pool in reversed(pools) for key, cast in count_votes(pool.curation).items()}
        banked = (lesson for pool in pools for lesson in pool.lessons())
        givable = (lesson for lesson in banked if lesson.content and not lesson.waits_for_error)
        lessons = [lesson for lesson in givable if not lesson.always and excluded.allows(lesson)]

        def net_votes(lesson: StoredLesson) -> int:
            return _net(votes.get(lesson.key, Votes()))

        def tasks(lesson: StoredLesson) -> int:
            return len({source.task_id for source in lesson.sources})

        lessons.sort(key=lambda lesson: (net_votes(lesson), tasks(lesson)), reverse=True)
        best, rest = lessons[:MOST_COMPARED], lessons[MOST_COMPARED:]
        if len(best) > 2:
            vectors = directions(BUILT_IN.embed_many([f"{each.title}\n{each.content}" for each in best]))
            best = [best[at] for at in most_varied_first(vectors, list(map(tasks, best)))]
        return sorted(best, key=net_votes, reverse=True) + rest

    def needs_long_build(self) -> bool:
        """Whether the next search would first spend long on an index. It costs next to nothing to ask."""
        return any(cache.needs_long_build() for cache in self._present())

    def sync(self, progress: Progress = silent, *, require_lessons: bool = False) -> None:
        """Bring the indexes wholly up to date, so that no search has to."""
        for cache in self._present():
            has_tasks = cache.update_main_index(progress) > 0
            has_triggers = not cache.with_triggers(Triggers.is_empty)
            if require_lessons and not has_tasks and not has_triggers:
                raise RbankError(f"{cache.name}: the pool has no lessons; `rbank bank` adds some")

    def sync_triggers(self) -> None:
        """The same for the trigger indexes alone, which embed nothing."""
        for cache in self._present():
            cache.with_triggers(Triggers.is_empty)

    def _present(self) -> list[PoolCache]:
        """The caches of the pools that exist."""
        caches = []
        for store in self.stores:
            if path := store.local_file():
                if path not in self._caches:
                    self._caches.setdefault(path, PoolCache(path, store.name, self._embedder))
                caches.append(self._caches[path])
        return caches

    def _triggered(
        self, look_up: Callable[[Triggers], list[Triggered]], exclude_task: str | Collection[str]
    ) -> list[Triggered]:
        caches = self._present()
        found = [each for cache in caches for each in cache.with_triggers(look_up)]
        if not found:
            return []
        excluded = _Excluded(_as_set(exclude_task), _refusals(caches))
        return [each for each in found if excluded.allows(each.lesson)]


def purge_indexes(store: Store) -> None:
    """See that nothing in the cache is derived from text that this pool has forgotten."""
    try:
        if path := store.local_file():
            PoolCache(path, store.name, BUILT_IN).purge()
    except OSError as error:
        raise RbankError(f"{error.filename}: the index cannot be deleted ({error.strerror})") from error


def _refusals(caches: list[PoolCache]) -> Refusals:
    """Each pool has a say over the others' copies of a lesson."""
    return united(cache.with_pool(IndexedPool.refused) for cache in caches)


def _search(
    query: Query, k: int, min_score: float | None, excluded: _Excluded, snapshot: Snapshot
) -> list[tuple[float, Hit]]:
    floor = query.floor(snapshot.entries) if min_score is None else min_score
    # Some to spare, for votes to reorder and exclusions to drop.
    count = k + 3
    while True:
        matches = rank(snapshot, query, count, floor)
        hits = list(_hits(snapshot, matches, excluded))
        if len(hits) >= k or len(matches) < count:
            return hits
        count *= 4


def _hits(snapshot: Snapshot, matches: Iterable[Match], excluded: _Excluded) -> Iterator[tuple[float, Hit]]:
    """Each match that has a lesson left to give, with the merit that puts it in order."""
    votes, refused = snapshot.pool.votes, snapshot.pool.refused()
    for experience, score in matches:
        source, members = snapshot.experience(experience)
        lessons = [each for each in members if excluded.allows(each) and not is_refused(each, refused)]
        if lessons:
            lessons.sort(key=lambda lesson: -_net(votes(lesson.key)))
            net = _net(votes(lessons[0].key))
            yield score + VOTE_REACH * net / (net + 1), Hit(*source, score, lessons)


def _net(votes: Votes) -> int:
    return votes.helpful - votes.harmful


def _as_set(tasks: str | Collection[str]) -> set[str]:
    return {tasks} if isinstance(tasks, str) else set(tasks or ())

"""Chooses what goes from a personal pool to the team's."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from rbank.bank.add import bank
from rbank.bank.prepare import prepare
from rbank.bank.replies import Labels
from rbank.inputs.other_banks import from_item
from rbank.inputs.records import Records
from rbank.pool.curation import Votes, count_votes
from rbank.pool.episodes import Episode
from rbank.pool.items import ALWAYS, USERS_WORDS, StoredLesson, as_text
from rbank.pool.ledger import Ledger
from rbank.pool.lessons import Experience, Lesson
from rbank.pool.store import Store


class Publication(NamedTuple):
    # What the team's pool gains, or would gain.
    lessons: list[StoredLesson]
    episodes: int
    pool: str
    published: bool = False


def publish(
    personal: Store,
    team: Store,
    names: Sequence[str],
    *,
    episodes: bool,
    confirm: Callable[[Publication], bool] | None,
    dry_run: bool,
) -> Publication:
    """What goes is fixed before `confirm` sees it, so nothing that is learned meanwhile slips in unseen."""
    records = prepare(_chosen(personal, names, episodes), Labels())
    trial = bank(team, records.experiences, records.episodes, dry_run=True)
    offer = Publication(trial.added, trial.episodes, team.name)
    if dry_run or not (offer.lessons or offer.episodes):
        return offer
    if confirm and not confirm(offer):
        return offer
    bank(team, records.experiences, records.episodes)
    return offer._replace(published=True)


def _chosen(personal: Store, names: Sequence[str], episodes: bool) -> Records:
    pool = personal.read()
    ledger, votes = Ledger(pool), count_votes(pool.curation)
    if names:
        lessons = [ledger.find_kept(name) for name in names]
    else:
        lessons = [lesson for lesson in ledger.live() if not votes.get(lesson.key, Votes()).blocked]
    experiences = [_for_the_team(from_item(ledger.items[lesson.key])) for lesson in lessons]
    shown_tasks = {each.task_id for each in experiences}
    runs = [_episode_for_the_team(each, shown_tasks) for each in pool.each("episodes")] if episodes else []
    return Records(experiences, runs)


def _for_the_team(experience: Experience) -> Experience:
    """A standing lesson comes whatever is asked, so the request that happened to be under way stays here."""
    (lesson,) = experience.lessons
    if lesson.tags.get(ALWAYS):
        # A lesson that others were merged into lists their requests.
        lesson = lesson.without("sources")
        experience = experience._replace(task_id=_without_words(experience.task_id), query="")
    lesson = Lesson(*map(_without_home, lesson.without(USERS_WORDS)))
    return experience._replace(query=_without_home(experience.query), lessons=[lesson], imported=False)


def _episode_for_the_team(episode: Episode, shown_tasks: set[str]) -> Episode:
    task_id = as_text(episode.get("task_id"))
    if task_id and task_id not in shown_tasks:
        episode = episode | {"task_id": _without_words(task_id)}
    return cast(Episode, _without_home(episode))


def _without_words(task_id: str) -> str:
    """An id that was made from a request opens with its first words."""
    return re.sub(r"[^/]+(?=-[0-9a-f]{8}$)", "task", task_id, count=1)


def _without_home(value: Any) -> Any:
    """A path in this user's home folder names them, and leads nowhere on a teammate's machine."""
    if isinstance(value, Mapping):
        return {name: _without_home(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_home(each) for each in value]
    home = os.path.expanduser("~").rstrip("/\\")
    if isinstance(value, str) and home and home in value:
        return re.sub(rf"(?<![\w./-]){re.escape(home)}(?![\w-])", "~", value)
    return value

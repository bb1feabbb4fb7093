"""Sets the meetings of all runs side by side, and chooses each obstacle's remedy by what they agree on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from rbank.obstacles.record import (
    BEFORE,
    EDIT,
    FOLLOWED,
    INSTEAD,
    KINDS,
    KNOWN,
    UNCHANGED,
    UNEXPLAINED,
    Meeting,
    Remedy,
    meetings_of,
)
from rbank.pool.episodes import Episode
from rbank.pool.items import as_text
from rbank.text.plain import digest
from rbank.transcripts.command import parse_command
from rbank.transcripts.failure import Failure, parse_failure

# A project changes, so only the latest runs with a remedy vote.
VOTERS = 8
# So many runs must agree on a remedy that none of them proves.
AGREEMENT = 2
# A command is rare if no more than this share of the other runs use it.
RARE = 0.2


class Met(NamedTuple):
    # The run's place in time among those of its project.
    order: int
    episode: Episode
    meeting: Meeting


class Choice(NamedTuple):
    remedy: Remedy
    # The meeting that it is quoted from.
    met: Met
    key: str
    votes: int
    # The first and the last run that voted for it.
    since: int
    latest: int


# The meetings that voted for one key of one kind of remedy, and how each worded it.
Ballots = dict[tuple[str, str], list[tuple[Met, Remedy]]]


class History:
    """One project's runs, oldest first."""

    def __init__(self, project: str, episodes: Sequence[Episode]) -> None:
        self.project, self.episodes = project, episodes

    def commands_of(self, order: int) -> list[str]:
        """Those that worked at the first try in one run."""
        commands = self.episodes[order].get("commands")
        return [each for each in commands if isinstance(each, str)] if isinstance(commands, list) else []

    @cached_property
    def commands(self) -> dict[str, list[tuple[int, str]]]:
        """Those of all runs by their name, each with its run's place in time."""
        names: dict[str, str] = {}
        found = defaultdict(list)
        for order in range(len(self.episodes)):
            for text in self.commands_of(order):
                if text not in names:
                    names[text] = parse_command(text).name
                found[names[text]].append((order, text))
        return dict(found)

    def worked_since(self, since: int, call: str) -> Iterator[tuple[int, str]]:
        """The commands of later runs that have this name, or a longer one that begins with its words."""
        for name in self._names_by_program.get(call.partition(" ")[0], ()):
            if name == call or name.startswith(f"{call} "):
                yield from takewhile(lambda each: each[0] > since, reversed(self.commands[name]))

    @cached_property
    def _names_by_program(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.commands:
            found[name.partition(" ")[0]].append(name)
        return found

    def obstacles(self) -> "list[Obstacle]":
        obstacles: dict[str, Obstacle] = {}
        for order, episode in enumerate(self.episodes):
            for meeting in meetings_of(episode) if episode.get("obstacles") else ():
                if meeting.obstacle not in obstacles:
                    obstacles[meeting.obstacle] = Obstacle(self, meeting.obstacle)
                obstacles[meeting.obstacle].met.append(Met(order, episode, meeting))
        return list(obstacles.values())


class Obstacle:
    def __init__(self, history: History, name: str) -> None:
        self.history, self.project, self.name = history, history.project, name
        # Oldest first.
        self.met: list[Met] = []

    @cached_property
    def key(self) -> str:
        """Its lesson's key, whatever that lesson comes to say."""
        return digest("obstacle", self.project, self.name)

    @property
    def steps(self) -> int:
        return sum(met.meeting.steps for met in self.met)

    @cached_property
    def failure(self) -> Failure:
        return parse_failure((self.choice.met if self.choice else self.met[-1]).meeting.error)

    @cached_property
    def choice(self) -> Choice | None:
        return choose(self.met, self.history)


def histories(episodes: Iterable[Episode]) -> dict[str, History]:
    """By project. Runs are in the order of their dates or, where some have none, of their banking."""
    projects: dict[str, list[Episode]] = defaultdict(list)
    for episode in episodes:
        # An evaluation's runs must not change the lessons that they measure.
        if not episode.get("evaluation"):
            projects[as_text(episode.get("task_type"))].append(episode)
    for runs in projects.values():
        if all(episode.get("occurred_at") for episode in runs):
            runs.sort(key=lambda episode: (as_text(episode["occurred_at"]), as_text(episode.get("id"))))
    return {project: History(project, runs) for project, runs in projects.items()}


def choose(meetings: Sequence[Met], history: History) -> Choice | None:
    """The remedy with most votes among those that one run proves or several agree on."""
    voters = [met for met in meetings if met.meeting.remedies][-VOTERS:]
    ballots: Ballots = defaultdict(list)
    for met in voters:
        for remedy in met.meeting.remedies:
            for key in remedy.keys:
                ballots[remedy.how, key].append((met, remedy))
    unaided = sum(met.meeting.passed_unaided for met in meetings[-VOTERS:])
    choices = []
    for (how, key), cast in ballots.items():
        votes = _runs(cast)
        if how == KNOWN:
            is_accepted = _always_fails(cast, voters)
        elif how == FOLLOWED:
            is_accepted = votes >= max(AGREEMENT, len(voters) / 2) and _is_rare(key, meetings, history)
        elif cast[0][0].meeting.error == UNEXPLAINED:
            is_accepted = votes >= AGREEMENT
        else:
            is_accepted = votes >= AGREEMENT or any(remedy.proven for _, remedy in cast)
        if votes <= unaided and _may_be_chance(how, cast[0][0]):
            # It comes and goes by itself, whatever is tried.
            continue
        if is_accepted:
            met, remedy = max(cast, key=lambda ballot: (_as_example(ballot[1], ballots), ballot[0].order))
            choices.append(Choice(remedy, met, key, votes, cast[0][0].order, cast[-1][0].order))
    return max(choices, key=lambda choice: _merit(choice, ballots), default=None)


def _runs(cast: list[tuple[Met, Remedy]]) -> int:
    return len({met.order for met, _ in cast})


def _may_be_chance(how: str, met: Met) -> bool:
    if how == INSTEAD:
        return parse_failure(met.meeting.error).is_test_failure
    return how in (BEFORE, FOLLOWED)


def _always_fails(cast: list[tuple[Met, Remedy]], voters: list[Met]) -> bool:
    """It came up in different tasks, and none of them mended it."""
    if any(met.meeting.mended for met in voters):
        return False
    if any(UNCHANGED in remedy.keys for _, remedy in cast):
        return len({as_text(met.episode.get("task_id")) for met, _ in cast}) >= AGREEMENT
    # Unrelated bugs fail in the same words, but seldom with the same values.
    tasks = defaultdict(set)
    for met, _ in cast:
        tasks[parse_failure(met.meeting.error).message].add(as_text(met.episode.get("task_id")))
    return max(map(len, tasks.values())) > AGREEMENT


def _is_rare(name: str, meetings: Sequence[Met], history: History) -> bool:
    """A command that most runs use follows any failure by chance."""
    met = {each.order for each in meetings}
    elsewhere = {order for order, _ in history.commands.get(name, ())} - met
    return len(elsewhere) <= RARE * (len(history.episodes) - len(met))


def _as_example(remedy: Remedy, ballots: Ballots) -> tuple[bool, int, bool, int]:
    """Of the wordings of one remedy, the one to quote: safe, telling, proven, and then the shortest."""
    telling = 0
    for key in remedy.keys[1:]:
        runs = _runs(ballots[remedy.how, key])
        # What only one run did is a chance flag, or else an example that is better than none.
        telling += runs if runs > 1 or remedy.how in (EDIT, KNOWN) else -1
    return remedy.is_safe, telling, remedy.proven, -len(remedy.advice)


def _merit(choice: Choice, ballots: Ballots) -> tuple[object, ...]:
    how = choice.remedy.how
    proofs = len({met.order for met, remedy in ballots[how, choice.key] if remedy.proven})
    weight = choice.votes + proofs
    return choice.remedy.is_safe, how != FOLLOWED, weight, choice.latest, KINDS.index(how), choice.key

"""Tells when an obstacle has gone: what used to fail works, for agents that knew nothing of the remedy."""

from rbank.obstacles.record import BEFORE, INSTEAD, WITHOUT
from rbank.obstacles.weigh import Choice, Obstacle
from rbank.pool.episodes import Episode
from rbank.text.memory_tag import short_id

RUNS = 3


def has_gone(obstacle: Obstacle, choice: Choice) -> bool:
    """Only a remedy that shows in a run's commands can be ruled out: code may keep a rule unasked."""
    history = obstacle.history
    last, meeting = obstacle.met[-1].order, choice.met.meeting
    if (
        choice.remedy.how not in (INSTEAD, BEFORE)
        or not meeting.tried
        or len(history.episodes) - last <= RUNS
    ):
        return False
    failing = {met.meeting.call for met in obstacle.met if met.meeting.tried}
    runs = set()
    for call in failing:
        for order, text in history.worked_since(last, call):
            if not _is_failing_command(obstacle, choice, text):
                continue
            was_given = _was_given(obstacle.key, history.episodes[order])
            if not was_given and not _applies(choice, text, history.commands_of(order)):
                runs.add(order)
            if len(runs) == RUNS:
                return True
    return False


def _was_given(key: str, episode: Episode) -> bool:
    keys, used = episode.get("lesson_keys"), episode.get("lessons_used")
    if not isinstance(used, list):
        return False
    # A playbook's short id stays as it is in a pool that lacks the lesson.
    if short_id(key) in used:
        return True
    return isinstance(keys, dict) and any(keys[label] == key for label in keys if label in used)


def _is_failing_command(obstacle: Obstacle, choice: Choice, text: str) -> bool:
    if obstacle.failure.missing:
        return True
    if choice.remedy.how == BEFORE:
        # Unit tests that pass say nothing of the service that the tests in another folder need.
        return not _folders(text) or any(
            _folders(text) == _folders(met.meeting.tried) for met in obstacle.met
        )
    if choice.key.startswith(WITHOUT):
        return choice.key.removeprefix(WITHOUT) in text
    # A time-out or a wrong address depends on what the command is given.
    return any(text.endswith(met.meeting.tried) for met in obstacle.met if met.meeting.tried)


def _folders(command: str) -> set[str]:
    return {word.rpartition("/")[0] for word in command.split() if "/" in word}


def _applies(choice: Choice, text: str, commands: list[str]) -> bool:
    if choice.remedy.how == BEFORE:
        return any(key in command for key in choice.remedy.keys for command in commands)
    # A folder or an environment, once chosen, lasts for the commands after it.
    has_scene = any(command.startswith(f"{choice.key} &&") for command in commands)
    return has_scene or (" " + choice.key in f" {text}" and not choice.met.meeting.tried.count(choice.key))

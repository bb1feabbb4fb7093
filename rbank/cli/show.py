"""`rbank show`"""

from typing import Any

from msgspec import to_builtins

from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import entry_json, lesson_json, print_details, print_episode
from rbank.cli.views.terminal import print_json
from rbank.curate.browse import Details


def command(name: options.LessonId, pool: options.PoolPath = None, as_json: options.Json = False) -> None:
    """Show a lesson, where it came from, and how it has done.

    Given a run's id, as `reflect` names them, it shows what the pool keeps of that run.

    Example: `rbank show 'fix-login#0'`
    """
    bank = open_lessons(pool)
    # `reflect` names runs by their ids, and this is where to look one up.
    run = None if "#" in name else bank.episode(name)
    if run and as_json:
        print_json(run)
    elif run:
        print_episode(run)
    elif as_json:
        print_json(_details_json(bank.show(name)))
    else:
        print_details(bank.show(name))


def _details_json(details: Details) -> dict[str, Any]:
    return {
        **entry_json(details.entry),
        "merged_into": details.merged_into,
        "episode": details.episode or None,
        "merged_from": [lesson_json(lesson) for lesson in details.merged_from],
        "evidence": to_builtins(details.evidence),
    }

"""`rbank show`"""

from msgspec import to_builtins

from rbank.cli import options
from rbank.cli.views.lessons import entry_json, lesson_json, print_details, print_episode
from rbank.cli.views.terminal import print_json
from rbank.curate.browse import describe
from rbank.pool.store import DEFAULT_POOL, open_existing
from rbank.text.redact import redact_all


def command(
    name: options.LessonId, pool: options.PoolPath = DEFAULT_POOL, as_json: options.Json = False
) -> None:
    """Show a lesson, where it came from, and what the recorded runs say about it.

    Given a run's id, as `reflect` names them, it shows that episode.

    Example: `rbank show 'fix-login#0'`
    """
    stored = open_existing(pool).read()
    # `reflect` names runs by their ids, and this is where to look one up.
    if "#" not in name and (run := next((each for each in stored.episodes if each.get("id") == name), None)):
        (print_json if as_json else print_episode)(redact_all(run))
        return
    details = describe(stored, name)
    if not as_json:
        print_details(details)
        return
    print_json(
        {
            **entry_json(details.entry),
            **redact_all({"merged_into": details.merged_into, "episode": details.episode or None}),
            "merged_from": [lesson_json(lesson) for lesson in details.merged_from],
            "evidence": to_builtins(details.evidence),
        }
    )

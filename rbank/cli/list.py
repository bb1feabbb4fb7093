"""`rbank list`"""

from typing import Annotated, Literal

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import entry_json, print_entries
from rbank.cli.views.terminal import is_terminal, print_json_list, say
from rbank.text.plain import plural

SCREENFUL = 50
SEE_ONE = "`rbank show ID` has all of one."


def command(
    text: Annotated[str | None, Argument(help="Only lessons whose text or task holds this.")] = None,
    task_id: Annotated[str | None, Option("--task-id", "--task", help="Only this task's lessons.")] = None,
    outcome: Annotated[str | None, Option(help="Only lessons from runs with this outcome.")] = None,
    state: Annotated[
        Literal[
            "live", "blocked", "proposed", "outdated", "stale", "pruned", "dropped", "merged", "forgotten"
        ]
        | None,
        Option(help="Only lessons in this state. By default, live ones and those blocked by votes."),
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only lessons stored since this date.")] = None,
    sort: Annotated[
        Literal["pool", "newest", "oldest", "support", "votes", "evidence", "title"],
        Option(help="The order. Support is the number of runs or tasks that taught a lesson."),
    ] = "pool",
    limit: Annotated[
        int | None,
        Option("--limit", "-n", min=0, help=f"The most to show; 0 is all. A terminal gets {SCREENFUL}."),
    ] = None,
    pool: options.PoolPath = None,
    as_json: options.Json = False,
) -> None:
    """List the lessons in the pool.

    Example: `rbank list login --outcome failure --sort newest`
    """
    if limit is None and is_terminal() and not as_json:
        limit = SCREENFUL
    shown, total = open_lessons(pool).list(
        text,
        task_id=task_id,
        outcome=outcome,
        state=state,
        since=since,
        sort=sort,
        limit=limit or 0,
        brief=not as_json,
    )
    if as_json:
        print_json_list(map(entry_json, shown))
    elif not shown and is_terminal():
        is_filtered = text or task_id or outcome or state or since
        say("No lesson matches." if is_filtered else "No lesson is in use yet. `rbank status` tells more.")
    elif len(shown) < total:
        print_entries(shown, f"{len(shown):,} of {plural(total, 'lesson')}; --limit 0 shows all.")
    else:
        print_entries(shown, f"{plural(total, 'lesson')}. {SEE_ONE}" if is_terminal() else "")

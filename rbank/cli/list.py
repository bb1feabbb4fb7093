"""`rbank list`"""

from typing import Annotated, Literal

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.views.lessons import entry_json, print_entries
from rbank.cli.views.terminal import is_terminal, print_json
from rbank.curate.browse import Filters, list_lessons
from rbank.pool.episodes import parse_outcome
from rbank.pool.store import DEFAULT_POOL, open_existing
from rbank.text.plain import plural
from rbank.text.times import parse_time

SCREENFUL = 50


def command(
    text: Annotated[str | None, Argument(help="Only lessons whose text or task holds this.")] = None,
    task_id: Annotated[str | None, Option("--task-id", "--task", help="Only this task's lessons.")] = None,
    outcome: Annotated[str | None, Option(help="Only lessons from runs that ended so.")] = None,
    state: Annotated[
        Literal["live", "blocked", "proposed", "outdated", "stale", "merged", "forgotten"] | None,
        Option(help="Only these. By default, live lessons and those that votes have blocked."),
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only lessons banked since then.")] = None,
    sort: Annotated[
        Literal["pool", "newest", "oldest", "support", "votes", "title"],
        Option(help="The order. Support is the number of runs or tasks that taught a lesson."),
    ] = "pool",
    limit: Annotated[
        int | None,
        Option("--limit", "-n", min=0, help=f"The most to show; 0 is all. A terminal gets {SCREENFUL}."),
    ] = None,
    pool: options.PoolPath = DEFAULT_POOL,
    as_json: options.Json = False,
) -> None:
    """List the lessons in the pool.

    Example: `rbank list login --outcome failure --sort newest`
    """
    filters = Filters(
        text, task_id, outcome and parse_outcome(outcome), state, parse_time(since) if since else None
    )
    entries = list_lessons(open_existing(pool).read(), filters, sort)
    if limit is None and is_terminal() and not as_json:
        limit = SCREENFUL
    shown = entries[: limit or None]
    if as_json:
        print_json([entry_json(entry) for entry in shown])
    elif len(shown) < len(entries):
        print_entries(shown, f"{len(shown):,} of {plural(len(entries), 'lesson')}; --limit 0 shows all.")
    else:
        print_entries(shown, plural(len(entries), "lesson") + "." if is_terminal() else "")

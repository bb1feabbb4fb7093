"""`rbank feedback`"""

from typing import Annotated

from typer import Argument

from rbank.cli import options
from rbank.cli.views.lessons import brief_json
from rbank.cli.views.terminal import print_json, print_text
from rbank.curate.edit import give_feedback
from rbank.pool.store import DEFAULT_POOL, open_existing


def command(
    name: options.LessonId,
    vote: Annotated[str, Argument(metavar="helpful|harmful")],
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Record a view of a lesson. One with more harmful than helpful votes is not injected.

    Example: `rbank feedback 'fix-login#0' helpful`
    """
    lesson, votes = give_feedback(open_existing(pool), name, vote, dry_run=dry_run)
    about = brief_json(lesson)
    if as_json:
        print_json({**about, **votes._asdict(), "blocked": votes.blocked})
        return
    tally = f"{'would have' if dry_run else 'has'} {votes.helpful} helpful and {votes.harmful} harmful votes"
    print_text(f"{about['memory_id']} {tally}{', so it is not injected' if votes.blocked else ''}.\n")

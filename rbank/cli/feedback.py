"""`rbank feedback`"""

from typing import Annotated

from typer import Argument

from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import brief_json
from rbank.cli.views.terminal import print_json, print_text


def command(
    name: options.LessonId,
    vote: Annotated[str, Argument(metavar="helpful|harmful", help="Your vote.")],
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Vote a lesson helpful or harmful. One with more harmful than helpful votes is no longer given.

    Example: `rbank feedback 'fix-login#0' helpful`
    """
    votes = open_lessons(pool).feedback(name, vote, dry_run=dry_run)
    about = brief_json(votes.lesson)
    if as_json:
        print_json({**about, "helpful": votes.helpful, "harmful": votes.harmful, "blocked": votes.blocked})
        return
    tally = f"{'would have' if dry_run else 'has'} {votes.helpful} helpful and {votes.harmful} harmful votes"
    print_text(f"{about['memory_id']} {tally}{', so it is not injected' if votes.blocked else ''}.\n")

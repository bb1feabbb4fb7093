"""`rbank publish`"""

import sys
from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.lessons import counts, lesson_json, print_offered
from rbank.cli.views.terminal import print_json, say
from rbank.curate.publish import Publication
from rbank.system.projects import current_project


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Only these lessons of the personal pool.")
    ] = None,
    episodes: Annotated[
        bool,
        typer.Option("--episodes", help="Also publish the sessions' records: requests, commands and errors."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Publish without asking.")] = False,
    pool: Annotated[
        str | None,
        typer.Option("--pool", "-p", envvar="RBANK_POOL", help="The team's pool. By default, the project's."),
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Add the lessons of your personal pool to the team's. It shows them first, and asks.

    Example: `rbank publish --dry-run`
    """

    def confirm(offer: Publication) -> bool:
        if not as_json:
            print_offered(offer.lessons)
        if yes:
            return True
        return sys.stdin.isatty() and typer.confirm(f"Publish {_counts(offer)} to {offer.pool}?", err=True)

    bank = open_bank(pool if pool is not None else current_project().team_pool())
    result = bank.publish(*names or (), episodes=episodes, confirm=confirm, dry_run=dry_run)
    if as_json:
        lessons = [lesson_json(lesson) for lesson in result.lessons]
        print_json({"published": result.published, "lessons": lessons, "episodes": result.episodes})
    elif dry_run:
        print_offered(result.lessons)
    if result.published:
        say(f"Published {_counts(result)} to {result.pool}.")
    elif result.lessons or result.episodes:
        say(f"Nothing was published; --yes publishes {_counts(result)}.")
    else:
        say(f"Nothing new to publish to {result.pool}.")


def _counts(offer: Publication) -> str:
    return counts(len(offer.lessons), offer.episodes)

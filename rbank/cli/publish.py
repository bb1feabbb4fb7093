"""`rbank publish`"""

import sys
from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.views.lessons import lesson_json
from rbank.cli.views.terminal import print_json, print_table, say
from rbank.curate.publish import Offer
from rbank.pool.store import PERSONAL, open_store
from rbank.system.projects import current_project
from rbank.text.plain import plural


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Only these lessons of the personal pool.")
    ] = None,
    episodes: Annotated[bool, typer.Option("--episodes", help="Publish the sessions' episodes too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Publish without asking.")] = False,
    pool: Annotated[
        str | None,
        typer.Option("--pool", "-p", envvar="RBANK_POOL", help="The team's pool. By default, the project's."),
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Show what the hooks have learned in your personal pool, then add it to the team's.

    Example: `rbank publish --dry-run`
    """
    team = open_store(pool or current_project().team_pool())
    offer = Offer(open_store(PERSONAL), team, names or [], episodes=episodes)
    counts = f"{plural(len(offer.lessons), 'lesson')} and {plural(offer.episodes, 'episode')}"
    # All of the text, uncut: the tasks are the user's own prompts, and they are published too.
    rows = [
        (each.title, each.content, "\n".join(source.query for source in each.sources))
        for each in offer.lessons
    ]
    if rows and not as_json:
        print_table(["title", "lesson", "from the request"], rows)
    agreed = (
        bool(offer.lessons or offer.episodes)
        and not dry_run
        and (yes or _ask(f"Publish {counts} to {team.name}?"))
    )
    if agreed:
        offer.publish()
    if as_json:
        print_json(
            {
                "published": agreed,
                "lessons": list(map(lesson_json, offer.lessons)),
                "episodes": offer.episodes,
            }
        )
    if agreed:
        say(f"Published {counts} to {team.name}.")
    else:
        say(
            f"Nothing was published; --yes publishes {counts}."
            if rows or offer.episodes
            else "Nothing new to publish."
        )


def _ask(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, err=True)

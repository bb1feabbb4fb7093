"""`rbank forget`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.curate.forget import Forgetting
from rbank.errors import RbankError
from rbank.text.plain import plural


def command(
    names: Annotated[
        list[str] | None, Argument(metavar="ID", help="Lessons' ids, as `rbank list` shows them, or keys.")
    ] = None,
    lift: Annotated[bool, Option("--lift", help="Let these forgotten lessons be banked again.")] = False,
    before: Annotated[
        str | None,
        Option(
            "--episodes-before",
            "--before",
            metavar="DATE",
            help="Remove the records of runs that are older than this.",
        ),
    ] = None,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove lessons for good. They leave the pool and every cache; banking or merging does not restore them.

    Example: `rbank forget 'fix-login#0'`
    """
    if (not names and not before) or (lift and before):
        raise RbankError("name the lessons to forget or to --lift, or give --episodes-before DATE")
    bank = open_bank(pool)
    if lift:
        _report_lifted(bank.lift(*names or (), dry_run=dry_run), dry_run, as_json)
    else:
        _report(bank.forget(*names or (), episodes_before=before, dry_run=dry_run), dry_run, as_json)


def _report_lifted(lifted: list[str], dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({"lifted": lifted})
    else:
        print_text(f"{'Would lift' if dry_run else 'Lifted'} the ban on {', '.join(lifted)}.\n")


def _report(result: Forgetting, dry_run: bool, as_json: bool) -> None:
    ids = [lesson.memory_id for lesson in result.forgotten]
    if result.twins:
        say(f"Other tasks have the same text, and keep it: {', '.join(result.twins)}")
    if as_json:
        print_json({"forgotten": ids, "same_text": result.twins, "episodes": result.episodes})
        return
    counts = f"{plural(len(ids), 'lesson')} and {plural(result.episodes, 'episode')}"
    lines = [f"{'Would forget' if dry_run else 'Forgot'} {counts}.", *ids]
    print_text("\n".join(lines) + "\n")

"""`rbank forget`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import counts, summary
from rbank.cli.views.terminal import is_terminal, print_json, print_text, say
from rbank.curate.forget import Forgetting
from rbank.errors import RbankError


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
    bank = open_lessons(pool)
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
    heading = f"{'Would forget' if dry_run else 'Forgot'} {counts(len(ids), result.episodes)}."
    # An id does not tell a person that it was the wrong lesson.
    lines = [f"{each.memory_id}  {summary(each)}" for each in result.forgotten] if is_terminal() else ids
    print_text("\n".join([heading, *lines]) + "\n")

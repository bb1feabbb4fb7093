"""`rbank forget`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.curate.forget import forget, lift_ban
from rbank.errors import RbankError
from rbank.pool.store import DEFAULT_POOL, open_existing
from rbank.text.plain import plural
from rbank.text.times import parse_time


def command(
    names: Annotated[list[str] | None, Argument(metavar="ID", help="Memory ids or keys.")] = None,
    lift: Annotated[bool, Option("--lift", help="Let these forgotten lessons be banked again.")] = False,
    before: Annotated[
        str | None, Option("--episodes-before", "--before", metavar="DATE", help="Prune older episodes.")
    ] = None,
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove lessons from the pool and every cache. Banking or merging does not bring them back.

    Example: `rbank forget 'fix-login#0'`
    """
    if (not names and not before) or (lift and before):
        raise RbankError("name the lessons to forget or to --lift, or give --episodes-before DATE")
    store = open_existing(pool)
    if lift:
        lifted = lift_ban(store, names or [], dry_run=dry_run)
        text = f"{'Would lift' if dry_run else 'Lifted'} the ban on {', '.join(lifted)}.\n"
        return print_json({"lifted": lifted}) if as_json else print_text(text)
    result = forget(store, names or [], parse_time(before) if before else None, dry_run=dry_run)
    ids = [lesson.memory_id for lesson in result.forgotten]
    if result.twins:
        say(f"Other tasks have the same text, and keep it: {', '.join(result.twins)}")
    if as_json:
        return print_json({"forgotten": ids, "same_text": result.twins, "episodes": result.episodes})
    counts = f"{plural(len(ids), 'lesson')} and {plural(result.episodes, 'episode')}"
    return print_text(
        f"{'Would forget' if dry_run else 'Forgot'} {counts}.\n" + "".join(f"{each}\n" for each in ids)
    )

"""`rbank bank`"""

from typing import Annotated

import typer

from rbank.bank.change import Banking
from rbank.cli import options
from rbank.cli.pools import announced_name, open_bank
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.system.files import STDIN
from rbank.text.plain import plural


def command(
    files: options.Files = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    namespace: options.Namespace = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Read the files as your own rules, whatever their names.")
    ] = False,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Store lessons in the pool.

    It reads the output of `rbank extract`, a model's reply, a file of your own rules, another tool's bank,
    or episodes (the facts of runs, as JSON lines). Repeats are skipped and secrets redacted. A bad line or
    file is named, and the rest is stored.

    Example: `rbank extract reply.txt -q "fix the flaky login test" --outcome failure | rbank bank`
    """
    bank = open_bank(pool)
    name = announced_name(bank)
    result = bank.bank(
        files=files or [STDIN],
        rules=rules,
        query=query,
        task_id=task_id,
        outcome=outcome,
        namespace=namespace,
        dry_run=dry_run,
        check=False,
    )
    for message in result.notes + result.problems:
        say(message)
    report(result, name, dry_run=dry_run, as_json=as_json)
    if result.problems:
        raise typer.Exit(1)


def report(result: Banking, pool: str, *, dry_run: bool, as_json: bool) -> None:
    if result.forgotten:
        say(f"Left out {plural(result.forgotten, 'forgotten lesson')}; `rbank forget --lift ID` lifts a ban.")
    if result.proposed:
        say(f"Proposed {plural(result.proposed, 'lesson')}, not in use yet; see `rbank review`.")
    if as_json:
        print_json(result.to_json())
        return
    verb = "Would add" if dry_run else "Added"
    added = f"{plural(len(result.added), 'lesson')} and {plural(result.episodes, 'episode')}"
    print_text(f"{verb} {added} to {pool}; {plural(result.duplicates, 'duplicate')} skipped.\n")

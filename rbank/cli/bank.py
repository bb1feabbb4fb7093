"""`rbank bank`"""

from typing import Annotated

import typer

from rbank.bank.add import bank
from rbank.bank.change import Banking
from rbank.bank.inputs import read_inputs
from rbank.bank.replies import Labels
from rbank.cli import options
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.errors import RbankError
from rbank.pool.store import DEFAULT_POOL, Store, open_store
from rbank.text.plain import plural


def command(
    files: options.Files = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    namespace: options.Namespace = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Take the files for your own rules, whatever they are called.")
    ] = False,
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Add to the pool: extract's lines, episode lines, other banks, raw replies or your own rules.

    Repeats are skipped and secrets redacted. A bad line or file is named, and the rest is banked.

    Example: `rbank extract reply.txt -q "fix the flaky login test" --outcome failure | rbank bank`
    """
    store = open_store(pool)
    name = announced_name(store)
    batch = read_inputs(files, Labels(query, task_id, outcome, namespace), as_rules=rules)
    for message in batch.notes + batch.problems:
        say(message)
    nothing_read = batch.problems and not (batch.experiences or batch.episodes)
    result = Banking() if nothing_read else bank(store, batch.experiences, batch.episodes, dry_run=dry_run)
    report(result, name, dry_run=dry_run, as_json=as_json)
    if batch.problems:
        raise typer.Exit(1)


def announced_name(store: Store) -> str:
    """From the wrong folder, a write would otherwise start a second pool unnoticed."""
    try:
        return store.name if store.local_file() else f"a new pool, {store.name}"
    except RbankError:
        # A bucket may let a pool be made without saying that it is missing. If not, the write says why.
        return store.name


def report(result: Banking, pool: str, *, dry_run: bool, as_json: bool) -> None:
    if result.forgotten:
        say(f"Left out {plural(result.forgotten, 'forgotten lesson')}; `rbank forget --lift ID` lifts a ban.")
    if result.proposed:
        say(f"Proposed {plural(result.proposed, 'lesson')}, not in use yet; see `rbank review`.")
    if as_json:
        print_json(result.to_json())
        return
    counts = (len(result.added), "lesson"), (result.episodes, "episode"), (result.duplicates, "duplicate")
    lessons, episodes, duplicates = (plural(*count) for count in counts)
    print_text(
        f"{'Would add' if dry_run else 'Added'} {lessons} and {episodes} to {pool}; {duplicates} skipped.\n"
    )

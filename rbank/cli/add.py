"""`rbank add`"""

from typing import Annotated

from typer import Argument, Option

from rbank.bank.replies import Labels
from rbank.cli import options
from rbank.cli.bank import announced_name, report
from rbank.cli.views.terminal import print_json, print_text
from rbank.curate.edit import add
from rbank.pool.store import DEFAULT_POOL, open_store
from rbank.system.files import STDIN, read_text


def command(
    text: Annotated[str, Argument(help="The lesson; `-` reads it from standard input.")],
    title: Annotated[str | None, Option(help="The lesson's title. By default, its opening.")] = None,
    description: options.Description = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Bank a lesson that you type. With no --query it is matched on its own text.

    Example: `rbank add "Use pnpm here, never npm" -q "install the dependencies"`
    """
    store, content = open_store(pool), read_text(STDIN) if text == STDIN else text
    name = announced_name(store)
    result = add(store, content, title, description, Labels(query, task_id, outcome), dry_run=dry_run)
    memory_id = result.added[0].memory_id if result.added else None
    if as_json:
        print_json({**result.to_json(), "memory_id": memory_id})
    elif memory_id:
        print_text(f"{'Would add' if dry_run else 'Added'} {memory_id} to {name}.\n")
    else:
        report(result, name, dry_run=dry_run, as_json=False)

"""`rbank add`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.pools import announced_name, open_bank
from rbank.cli.views.lessons import MASKED, brief_json, excerpt
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.curate.add import Addition
from rbank.system.files import STDIN, read_text


def command(
    text: Annotated[str, Argument(help="The lesson; `-` reads it from standard input.")],
    title: Annotated[str | None, Option(help="The lesson's title. By default, its opening.")] = None,
    description: options.Description = None,
    always: Annotated[bool, Option("--always", help="Make it your rule, given with every task.")] = False,
    on_error: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Give it when a call fails with this error. May be repeated."),
    ] = None,
    task_type: Annotated[str | None, Option(help="The project that it is for. By default, any.")] = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Add a lesson of your own.

    It is given for tasks that are like its --query, or else like its own text.

    Example: `rbank add "Use pnpm here, never npm" --always`
    """
    bank = open_bank(pool)
    name = announced_name(bank)
    result = bank.add(
        read_text(STDIN) if text == STDIN else text,
        title=title,
        description=description,
        always=always,
        on_error=on_error or (),
        task_type=task_type,
        query=query,
        task_id=task_id,
        outcome=outcome,
        dry_run=dry_run,
    )
    memory_id = result.added[0].memory_id if result.added else None
    if result.masked:
        say(MASKED)
    if result.near:
        say(f"{result.near.memory_id} is much like it, and is kept too: {excerpt(result.near)}")
    if as_json:
        about = {"memory_id": memory_id, "repeats": result.repeats, "masked": result.masked}
        print_json({**result.to_json(), **about, "near": result.near and brief_json(result.near)})
    elif memory_id:
        print_text(f"{'Would add' if dry_run else 'Added'} {memory_id} to {name}.\n")
    else:
        print_text(_why_not(result, dry_run) + "\n")


def _why_not(result: Addition, dry_run: bool) -> str:
    other = result.repeats
    if result.forgotten:
        return (
            f"Not added: it is {other}, which was forgotten. `rbank forget --lift '{other}'` lifts the ban."
        )
    if result.replaced:
        return f"Not added: {other} had this text until it was edited. `rbank edit` can change it back."
    if result.updated:
        return (
            f"It is a duplicate of {other}, which {'would be' if dry_run else 'is now'} given as you asked."
        )
    return f"Not added: it is a duplicate of {other}."

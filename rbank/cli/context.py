"""`rbank context`: working memory."""

from typing import Annotated

import typer

from rbank.api import Bank
from rbank.cli.options import Budget, Json, PoolPath
from rbank.cli.pools import open_main
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.context import memory, render
from rbank.context.fields import CAPS, DEFAULT_NAME, TEXTS
from rbank.system.files import STDIN
from rbank.text.plain import clip

command = typer.Typer(
    no_args_is_help=True,
    help="""Keep a task's working memory: objective, facts and plan.

    It is stored in the pool, so it is not lost when the agent's context is compacted.

    Example: `rbank context add constraints "Never touch the schema."`
    """,
)

Name = Annotated[str, typer.Option("--context", "-c", metavar="NAME", help="Which working memory.")]
Field = Annotated[str, typer.Argument(metavar="FIELD", help=f"One of {', '.join((*TEXTS, *CAPS))}.")]
Texts = Annotated[list[str], typer.Argument(metavar="TEXT", help="The entries, each in quotes.")]


@command.command()
def show(
    name: Name = DEFAULT_NAME,
    budget: Budget = render.BUDGET,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Print the working memory, ready for a prompt.

    Example: `rbank context show -c migration`
    """
    bank = open_main(pool)
    if as_json:
        print_json(bank.context(name).to_json())
    else:
        _print(bank.context_text(name, budget=budget), name, bank)


@command.command()
def add(
    field: Field,
    texts: Texts,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Add entries to a list, or set the objective.

    Example: `rbank context add key_facts "Staging listens on port 8443."`
    """
    _finish(open_main(pool).remember(field, *texts, context=name), name, as_json)


@command.command()
def remove(
    field: Field,
    texts: Texts,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Remove entries, ignoring case and spacing. Exits 1 if one is not there.

    Example: `rbank context remove blockers "Waiting for the staging key."`
    """
    _finish(open_main(pool).unremember(field, *texts, context=name), name, as_json)


@command.command()
def fold(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A file or folder; `-` or none for standard input.")
    ] = None,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Add the findings in a file to the working memory.

    It reads a reflection, a loop's state, another working memory, a handoff, or `rbank reflect --json`.

    Example: `rbank context handoff | rbank context fold -c delegate`
    """
    _finish(open_main(pool).fold(file=file or STDIN, context=name), name, as_json)


@command.command()
def handoff(
    name: Name = DEFAULT_NAME,
    budget: Budget = render.HANDOFF_BUDGET,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Print a short version, to hand to a subagent.

    Example: `rbank context handoff -c migration`
    """
    bank = open_main(pool)
    text = bank.handoff(name, budget=budget)
    if as_json:
        print_json({"handoff": text})
    else:
        _print(text, name, bank)


@command.command()
def clear(
    fields: Annotated[
        list[str] | None, typer.Argument(metavar="FIELD", help="Only these fields.", show_default=False)
    ] = None,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = None,
    as_json: Json = False,
) -> None:
    """Empty the working memory, or some of its fields.

    Example: `rbank context clear blockers`
    """
    _finish(open_main(pool).clear_context(*fields or (), context=name), name, as_json)


def say_change(change: memory.Change, name: str) -> None:
    for field, text in change.pushed_out:
        say(f"Pushed out of {field}, which keeps {CAPS[field]}: {text}")
    for field, text in change.removed:
        if field == "objective":
            say(f"The objective was: {text}")
    for field, text in change.missing:
        say(f"rbank: {field} has no entry {clip(text, 200)!r}; `rbank context show` lists them")
    counts = f"{len(change.added)} added, {len(change.removed)} removed" if change.changed else "no change"
    say(f"Context {name}: {counts} (version {change.context.version}).")


def _finish(change: memory.Change, name: str, as_json: bool) -> None:
    say_change(change, name)
    if as_json:
        print_json(change.to_json())
    if change.missing:
        raise typer.Exit(1)


def _print(text: str, name: str, bank: Bank) -> None:
    print_text(text)
    if not text:
        say(f"Context {name} in {bank.pools.main.name} is empty, or nothing of it fits the budget.")

"""`rbank context`: working memory."""

from typing import Annotated

import typer

from rbank.cli.options import Budget, Json, PoolPath
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.context import memory, render
from rbank.context.fields import CAPS, DEFAULT_NAME, TEXTS
from rbank.pool.store import DEFAULT_POOL, open_store
from rbank.text.plain import clip

command = typer.Typer(
    no_args_is_help=True,
    help="""Keep a task's objective, rules, facts and plan in the pool, where compaction cannot lose them.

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
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Print the working memory, ready for a prompt.

    Example: `rbank context show -c migration`
    """
    context = memory.read_context(open_store(pool), name)
    if as_json:
        print_json(context.to_json())
    else:
        _print(render.render_context(context, budget), name, pool)


@command.command()
def add(
    field: Field,
    texts: Texts,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Add entries to a list, or set the objective.

    Example: `rbank context add key_facts "Staging listens on port 8443."`
    """
    _finish(memory.add_entries(open_store(pool), name, field, texts), name, as_json)


@command.command()
def remove(
    field: Field,
    texts: Texts,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Remove entries, ignoring case and spacing. Exits 1 if one is not there.

    Example: `rbank context remove blockers "Waiting for the staging key."`
    """
    _finish(memory.remove_entries(open_store(pool), name, field, texts), name, as_json)


@command.command()
def fold(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A file or folder; `-` or none for standard input.")
    ] = None,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Fold in a reflection, loop state, another context, a parent's handoff or `reflect --json`.

    Example: `rbank context handoff | rbank context fold -c delegate`
    """
    from rbank.context.fold import read_updates

    _finish(memory.fold_updates(open_store(pool), name, read_updates(file)), name, as_json)


@command.command()
def handoff(
    name: Name = DEFAULT_NAME,
    budget: Budget = render.HANDOFF_BUDGET,
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Print the little that a delegate needs to know.

    Example: `rbank context handoff -c migration`
    """
    text = render.render_handoff(memory.read_context(open_store(pool), name), budget)
    if as_json:
        print_json({"handoff": text})
    else:
        _print(text, name, pool)


@command.command()
def clear(
    fields: Annotated[
        list[str] | None, typer.Argument(metavar="FIELD", help="Only these fields.", show_default=False)
    ] = None,
    name: Name = DEFAULT_NAME,
    pool: PoolPath = DEFAULT_POOL,
    as_json: Json = False,
) -> None:
    """Empty the working memory, or some of its fields.

    Example: `rbank context clear blockers`
    """
    _finish(memory.clear_context(open_store(pool), name, fields or ()), name, as_json)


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


def _print(text: str, name: str, pool: str) -> None:
    print_text(text)
    if not text:
        say(f"Context {name} in {pool} is empty, or nothing of it fits the budget.")

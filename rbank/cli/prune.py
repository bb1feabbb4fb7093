"""`rbank prune`"""

import sys
from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.lessons import excerpt
from rbank.cli.views.terminal import print_json, print_table, print_text, say
from rbank.curate.prune import Case, Pruning
from rbank.pool.items import StoredLesson


def command(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Prune your own rules too, unasked.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Put back what the latest pruning took.")] = False,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Stop giving lessons that were shown to hurt, or are stale.

    It asks before it takes a rule of your own.

    Example: `rbank prune --dry-run`
    """
    bank = open_bank(pool)
    if undo:
        _report_undo(bank.undo_pruning(dry_run=dry_run), dry_run=dry_run, as_json=as_json)
        return
    can_ask = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not dry_run
    result = bank.prune(yes=yes, confirm=_ask if can_ask else None, dry_run=dry_run)
    if as_json:
        print_json(result.to_json())
    else:
        _print(result, dry_run=dry_run)
    if result.needs_consent and not can_ask:
        say("A rule of your own is pruned only if you agree in a terminal, or with --yes.")
    if result.suspects:
        say("Some lessons hurt together. `rbank eval --per-lesson` finds which of them is the cause.")
    if result.pruned and not dry_run:
        say("`rbank prune --undo` takes this back.")


def _ask(case: Case) -> bool:
    say(f"Your rule {case.lesson.memory_id}: {excerpt(case.lesson)}\n{case.reason}")
    return typer.confirm("Take it out of use?", err=True)


def _print(result: Pruning, *, dry_run: bool) -> None:
    if not result.pruned:
        say("Nothing was pruned." if any(result) else "No lesson in use has been shown to hurt, or is stale.")
    parts = {
        "Would prune" if dry_run else "Pruned": result.pruned,
        "Your own rules, kept": result.needs_consent,
        "Kept, since another lesson may be the cause": result.suspects,
    }
    for title, cases in parts.items():
        if cases:
            rows = [(lesson.memory_id, excerpt(lesson, 200), reason) for lesson, reason in cases]
            print_table(["=id", "lesson", "why"], rows, title=title)


def _report_undo(lessons: list[StoredLesson], *, dry_run: bool, as_json: bool) -> None:
    ids = [lesson.memory_id for lesson in lessons]
    if as_json:
        print_json({"pruned": [], "restored": ids})
    elif ids:
        print_text(f"{'Would put' if dry_run else 'Put'} back {', '.join(ids)}.\n")
    else:
        say("No lesson is pruned.")

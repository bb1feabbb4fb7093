"""`rbank review`"""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from rbank.api import Bank
from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import MASKED, brief_json, entry_json, print_proposals, print_question
from rbank.cli.views.terminal import is_terminal, print_json, print_text, say
from rbank.curate.browse import Entry
from rbank.curate.review import Review
from rbank.errors import RbankError
from rbank.pool.curation import PROPOSED
from rbank.text.plain import plural

KEYS = "[a]ccept  re[w]ord  [r]eject  [s]kip  [q]uit"


def command(
    more: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="More ids for --accept or --reject.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Put this proposed, outdated, stale, pruned or dropped lesson into use."
        ),
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove this lesson, and never learn it again.")
    ] = None,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Accept or reject proposed lessons. Until then, no agent is given them.

    In a terminal it asks about each. Elsewhere it lists them.

    Example: `rbank review --accept 'fix-login#0' 'fix-login#1'`
    """
    accept, reject = _with_more(accept or [], reject or [], more or [])
    bank = open_lessons(pool)
    if accept or reject:
        _report(bank.review(accept=accept, reject=reject, dry_run=dry_run), dry_run=dry_run, as_json=as_json)
        return
    proposed = bank.list(state=PROPOSED, sort="support").entries
    if as_json:
        print_json([entry_json(entry) for entry in proposed])
    elif not proposed:
        say("No lesson is waiting for review.")
    elif is_terminal() and sys.stdin.isatty() and not dry_run:
        _ask_about_each(bank, proposed)
    else:
        print_proposals(proposed, "")
        say(f"{plural(len(proposed), 'proposed lesson')}; give their ids to --accept or --reject.")


def _with_more(accept: list[str], reject: list[str], more: list[str]) -> tuple[list[str], list[str]]:
    if more and bool(accept) == bool(reject):
        raise RbankError(f"accept or reject {more[0]}? Put --accept or --reject before each id")
    return (accept + more, reject) if accept else (accept, reject + more)


def _report(result: Review, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({name: list(map(brief_json, lessons)) for name, lessons in result._asdict().items()})
        return
    verbs = ("Would accept", "Would reject") if dry_run else ("Accepted", "Rejected")
    for verb, lessons in zip(verbs, result, strict=True):
        if lessons:
            print_text(f"{verb} {', '.join(lesson.memory_id for lesson in lessons)}.\n")


def _ask_about_each(bank: Bank, proposed: Sequence[Entry]) -> None:
    """Each answer is saved at once, so stopping early loses none."""
    for number, entry in enumerate(proposed, 1):
        lesson = entry.lesson
        print_question(entry, f"{number} of {len(proposed)}")
        print_text(f"\n{KEYS}\n")
        while (key := typer.getchar().lower()) not in ("a", "w", "r", "s", "q"):
            pass
        if key == "q":
            return
        if key == "s" or (key == "w" and not _reword(bank, lesson.key)):
            print_text("Skipped.\n")
        elif key == "r":
            _report(bank.review(reject=[lesson.key]), dry_run=False, as_json=False)
        else:
            _report(bank.review(accept=[lesson.key]), dry_run=False, as_json=False)


def _reword(bank: Bank, key: str) -> bool:
    text = typer.prompt("New text, or nothing to skip", default="", show_default=False).strip()
    if text and bank.edit(key, text).masked:
        say(MASKED)
    return bool(text)

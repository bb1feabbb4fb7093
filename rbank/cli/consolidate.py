"""`rbank consolidate`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.pools import mention_personal, open_main
from rbank.cli.views.lessons import brief_json, excerpt, print_brief
from rbank.cli.views.terminal import print_json, print_table, print_text, progress_bar, say
from rbank.curate.consolidate import Consolidation
from rbank.inject.block import BUDGET
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
from rbank.pool.items import StoredLesson
from rbank.system.program import spare_numpy_threads
from rbank.text.plain import plural

MOST_ROWS = 30


def command(
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest consolidation.")] = False,
    budget: Annotated[
        int, typer.Option(min=1, help="With a model: the characters that all lessons together should fit in.")
    ] = BUDGET,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    model_command: options.ModelCommand = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 4,
    max_calls: options.MaxCalls = 1000,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Merge repeated lessons, and list those that may conflict.

    Only lessons with the same text are merged. Those that are merely alike are listed.

    With a model, task lessons are rewritten as a playbook that fits the budget. The originals are kept.

    Example: `rbank consolidate --dry-run`
    """
    spare_numpy_threads()
    bank = open_main(pool)
    mention_personal(bank)
    if undo:
        _report_undo(bank.undo_consolidation(dry_run=dry_run), dry_run, as_json)
        return
    chosen = choose_model(model, model_command, base_url, timeout)
    with progress_bar("Consolidating") as progress:
        result = bank.consolidate(
            model=chosen,
            budget=budget,
            jobs=jobs,
            max_calls=max_calls,
            dry_run=dry_run,
            check=False,
            progress=progress,
        )
    for refusal in result.retried:
        say(f"{refusal}; asked again")
    for problem in result.problems:
        say(problem)
    if as_json:
        _print_json(result, dry_run)
    else:
        _print_report(result, dry_run)
        _print_size(result, budget, dry_run)
    if result.problems:
        raise typer.Exit(1)


def _report_undo(restored: list[StoredLesson], dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({"restored": [brief_json(lesson) for lesson in restored]})
    else:
        print_brief(
            restored[:MOST_ROWS],
            f"{'Would restore' if dry_run else 'Restored'} {plural(len(restored), 'lesson')}",
        )


def _print_json(result: Consolidation, dry_run: bool) -> None:
    print_json(
        {
            "before": result.before,
            "after": result.after,
            "dry_run": dry_run,
            "merged": [
                {**brief_json(kept), "absorbed": [brief_json(each) for each in absorbed]}
                for kept, absorbed in result.merged
            ],
            "dropped": [{**brief_json(lesson), "reason": reason} for lesson, reason in result.dropped],
            "size_before": result.size_before,
            "size_after": result.size_after,
            "for_model": [[brief_json(each) for each in cluster] for cluster in result.for_model],
            "near": [[brief_json(each) for each in group] for group in result.near],
            "contradictions": [
                {"lessons": [brief_json(one), brief_json(other)], "reason": reason}
                for one, other, reason in result.contradictions
            ],
        }
    )


def _print_report(result: Consolidation, dry_run: bool) -> None:
    merged = [("", [kept, *absorbed]) for kept, absorbed in result.merged]
    _print_groups(
        "Would merge into the first of each group" if dry_run else "Merged into the first of each group",
        merged,
    )
    _print_groups("Dropped by the model", [(reason, [lesson]) for lesson, reason in result.dropped])
    _print_groups("Would ask the model to rewrite", [("", cluster) for cluster in result.for_model])
    near = [("", group) for group in result.near]
    _print_groups("Nearly the same, and all kept; `rbank forget` any that adds nothing", near)
    conflicts = [(reason, [one, other]) for one, other, reason in result.contradictions]
    _print_groups("Likely contradictions, left for you to settle", conflicts)
    if not result.merged and not result.dropped:
        print_text(f"No repeats among {plural(result.before, 'lesson')}.\n")
    elif dry_run:
        print_text(f"{plural(result.before, 'lesson')} would become {result.after:,}.\n")
    else:
        print_text(f"{plural(result.before, 'lesson')} became {result.after:,}; --undo takes this back.\n")


def _print_size(result: Consolidation, budget: int, dry_run: bool) -> None:
    if result.size_before is None or result.size_after is None:
        return
    was = f", down from {result.size_before:,}" if result.size_after < result.size_before else ""
    print_text(f"As a playbook the bank takes {result.size_after:,} characters{was}.\n")
    if result.size_after > budget and not dry_run:
        print_text(f"That is over the budget; `inject --all --budget {result.size_after}` gives it all.\n")


def _print_groups(title: str, groups: Sequence[tuple[str, Sequence[StoredLesson]]]) -> None:
    rows = [
        (number if not at else "", lesson.memory_id, excerpt(lesson), note if not at else "")
        for number, (note, lessons) in enumerate(groups[:MOST_ROWS], 1)
        for at, lesson in enumerate(lessons[:MOST_ROWS])
    ]
    more = f"{len(groups) - MOST_ROWS:,} more; --json lists all." if len(groups) > MOST_ROWS else ""
    if rows:
        print_table([">group", "=id", "lesson", ""], rows, title=title, caption=more)

"""`rbank eval`"""

import sys
import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rbank.api import Bank
from rbank.cli import options, searching
from rbank.cli.pools import chosen_pools
from rbank.cli.views.report.page_file import check_page_name, write_page
from rbank.cli.views.terminal import print_json, print_text, progress_bar, say
from rbank.errors import RbankError
from rbank.evaluate.settings import GATES, EvalSettings, Plan
from rbank.text.plain import plural

if TYPE_CHECKING:
    from rbank.evaluate.result import Evaluation

DEFAULT = EvalSettings("")


def command(
    tasks: Annotated[
        str, Argument(metavar="TASKS", help='A line `{"id": …, "prompt": …}` for each task; `-` reads them.')
    ],
    agent_command: Annotated[
        str,
        Option(
            metavar="CMD",
            help="Gets the lessons and the prompt on standard input. Exit 0 is a success, and 1 a failure.",
        ),
    ],
    check_command: Annotated[
        str | None, Option(metavar="CMD", help="Gets the agent's output, and decides by its own exit code.")
    ] = None,
    trials: Annotated[int, Option(min=1, max=10_000, help="Pairs of runs for each task.")] = DEFAULT.trials,
    per_lesson: Annotated[
        bool, Option("--per-lesson", help="Draw each lesson separately, so that each gets its own verdict.")
    ] = False,
    max_runs: Annotated[
        int | None, Option(min=2, help="Stop at so many runs. Raise it to go on from there.")
    ] = None,
    jobs: Annotated[
        int, Option("--jobs", "-j", min=1, max=256, help="Runs at a time. They all start in this folder.")
    ] = DEFAULT.jobs,
    timeout: Annotated[
        float, Option(min=0.01, max=1e6, help="Seconds for the agent, and again for the check.")
    ] = DEFAULT.timeout,
    seed: Annotated[str | None, Option(help="Make the order and the draws repeatable.")] = None,
    restart: Annotated[bool, Option("--restart", help="Do not go on with an unfinished evaluation.")] = False,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="RESULT",
            help=f"Exit 1 on this result. May be repeated: {', '.join(f'`{gate}`' for gate in GATES)}.",
        ),
    ] = None,
    k: searching.Count = 1,
    whole_bank: Annotated[bool, Option("--all", help="Give each task every lesson.")] = False,
    min_score: searching.MinScore = None,
    budget: Annotated[int, Option(min=1, help="The most characters of lessons for a task.")] = DEFAULT.budget,
    task_type: Annotated[
        str | None,
        Option(metavar="PROJECT", help="The project at hand. Other projects' standing lessons are left out."),
    ] = None,
    pool: options.PoolPath = None,
    also: searching.Also = None,
    embedder: searching.EmbedderName = None,
    base_url: options.BaseUrl = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say how many runs it would make, and stop.")] = False,
    as_json: options.Json = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown, for a CI summary.")] = False,
    html: Annotated[str | None, Option(metavar="FILE", help="Also write one page with charts.")] = None,
) -> None:
    """Measure whether the lessons help your agent. It runs each task with and without them.

    After Ctrl-C, the same command goes on where it stopped.

    Example: `rbank eval tasks.jsonl --agent-command ./agent.sh --per-lesson`
    """
    if as_json and markdown:
        raise RbankError("choose --json or --markdown, not both")
    bank = Bank(chosen_pools(pool, also), embedder=embedder, base_url=base_url)
    if html is not None:
        check_page_name(html, [bank.pools.main.name, tasks])
    evaluator = bank.prepare_eval(
        tasks,
        agent_command,
        check_command=check_command,
        trials=trials,
        per_lesson=per_lesson,
        max_runs=max_runs,
        jobs=jobs,
        timeout=timeout,
        seed=seed,
        restart=restart,
        fail_on=fail_on or (),
        k=k,
        all=whole_bank,
        min_score=min_score,
        budget=budget,
        task_type=task_type,
    )
    plan = evaluator.plan()
    _announce(plan, per_lesson=per_lesson, dry_run=dry_run)
    if dry_run:
        if as_json:
            print_json(plan._asdict())
        return
    try:
        with progress_bar("Running") as bar:
            result = evaluator.run(bar if sys.stderr.isatty() else _Lines())
    except KeyboardInterrupt:
        say("\nStopped. The finished runs are banked, and the same command goes on from here.")
        raise
    _report(result, as_json=as_json, markdown=markdown, html=html)
    for reason in result.failed_on:
        say(f"rbank: failed on {reason}")
    if not result.has_outcomes:
        say(f"rbank: no run had an outcome; {next(iter(result.faults))}")
    if fail_on and not result.has_comparison:
        raise RbankError("the gate cannot be checked: too few runs had an outcome on both sides")
    if result.failed_on or not result.has_outcomes:
        raise Exit(1)


def _announce(plan: Plan, *, per_lesson: bool, dry_run: bool) -> None:
    trials = plural(plan.planned // plan.tasks // 2, "trial")
    sides = "2 runs with a draw for each lesson" if per_lesson else "with and without memory"
    say(f"{plural(plan.tasks, 'task')} × {trials} × {sides}: {plural(plan.planned, 'run')}.")
    if plan.tasks_without_lessons:
        say(f"No lesson bears on {plan.tasks_without_lessons:,} of the tasks, so all their runs have none.")
    if plan.lessons_changed:
        say("The lessons have changed since the unfinished evaluation, so this one begins anew.")
    if plan.done:
        say(f"Going on from the {plural(plan.done, 'run')} made before; --restart would begin anew.")
    verb = "Would make" if dry_run else "Making"
    say(f"{verb} {plural(plan.to_make, 'run')}, to test {plural(plan.lessons, 'lesson')}.")


class _Lines:
    """Progress for a log: a line at most every half minute."""

    def __init__(self) -> None:
        self._said_at = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._said_at >= 30:
            self._said_at = time.monotonic()
            say(f"{done:,} of {total:,} runs made.")


def _report(result: "Evaluation", *, as_json: bool, markdown: bool, html: str | None) -> None:
    from rbank.cli.views.report import evaluation

    if as_json:
        print_json(result.to_json())
    elif markdown:
        print_text(evaluation.to_markdown(result))
    else:
        evaluation.print_evaluation(result)
    if html is not None:
        write_page(html, evaluation.to_html(result))

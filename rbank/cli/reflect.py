"""`rbank reflect`."""

from typing import Annotated

from typer import Exit, Option

from rbank.cli.options import Json, PoolPath, paths_argument
from rbank.cli.pools import open_bank
from rbank.cli.views.report.page_file import check_page_name, write_page
from rbank.cli.views.terminal import print_json, print_text, progress_bar, say
from rbank.errors import RbankError
from rbank.pool.choice import Pools
from rbank.reflect import gates
from rbank.reflect.findings import ReflectSettings, Report
from rbank.system.program import spare_numpy_threads

DEFAULT = ReflectSettings()
PROBLEMS_SHOWN = 10


def command(
    names: Annotated[
        list[str] | None,
        paths_argument(
            "FILE", "Transcripts, episodes or folders of them; `-` for standard input. With none, the pool."
        ),
    ] = None,
    pool: PoolPath = None,
    compare: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Set two agents side by side, paired by task.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="TYPE",
            help="Exit 1 below `success-rate=0.8`, or on a finding of this type; 2 if it cannot be checked. "
            f"May be repeated. Types: {', '.join(f'`{kind}`' for kind in gates.TYPES)}.",
        ),
    ] = None,
    as_json: Json = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown, for a CI summary.")] = False,
    html: Annotated[str | None, Option(metavar="FILE", help="Also write one page with charts.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="From this time, or `7d` before now.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to this time, or through this day.")] = None,
    task_type: Annotated[str | None, Option(help="Only this task type.")] = None,
    agent: Annotated[str | None, Option(help="Only this agent.")] = None,
    now: Annotated[
        str | None, Option(metavar="DATE", help="Where the windows end. By default the newest run.")
    ] = None,
    recent_hours: Annotated[
        float, Option(min=0.001, help="The window searched for anomalies.")
    ] = DEFAULT.recent_hours,
    baseline_days: Annotated[
        float, Option(min=0.001, help="The window before it, to compare with.")
    ] = DEFAULT.baseline_days,
    min_samples: Annotated[
        int, Option(min=1, help="The fewest runs in a pattern or a side of a test.")
    ] = DEFAULT.min_samples,
    min_baseline: Annotated[int, Option(min=3, help="The fewest runs in a baseline.")] = DEFAULT.min_baseline,
    min_rate: Annotated[
        float, Option(min=0, max=1, help="The share of runs that makes a pattern.")
    ] = DEFAULT.min_rate,
    limit: Annotated[int, Option(min=1, help="The most findings of one type to list.")] = DEFAULT.limit,
    max_insights: Annotated[int, Option(min=1, help="The most insights to give.")] = DEFAULT.max_insights,
) -> None:
    """Report on many runs: repeated mistakes, failures and trends.

    It also shows what goes with success, and whether lessons help.

    Example: `rbank reflect runs/ --html report.html --fail-on failure_spike`
    """
    spare_numpy_threads()
    if as_json and markdown:
        raise RbankError("choose --json or --markdown, not both")
    bank = open_bank(pool)
    if not names and bank.pools.project:
        _name_the_pool(bank.pools)
    if html is not None:
        check_page_name(html, [bank.pools.main.name, bank.pools.learned.name, *(names or ())])
    with progress_bar("Reading") as progress:
        result = bank.report(
            names or None,
            since=since,
            until=until,
            now=now,
            task_type=task_type,
            agent=agent,
            compare=compare,
            recent_hours=recent_hours,
            baseline_days=baseline_days,
            min_samples=min_samples,
            min_baseline=min_baseline,
            min_rate=min_rate,
            limit=limit,
            max_insights=max_insights,
            fail_on=fail_on or (),
            progress=progress,
        )
    if html is not None:
        from rbank.cli.views.report.page import to_html

        write_page(html, to_html(result.report))
    if as_json:
        print_json(result.to_json())
    else:
        _print(result.report, markdown=markdown)
    if markdown and result.against_earlier:
        print_text(f"\n### Against earlier runs\n\n{result.against_earlier}\n")
    for note in result.notes:
        say(f"rbank: {note}")
    if result.problems:
        say(f"rbank: the report leaves out {len(result.problems):,} that could not be read:")
        say("\n".join(result.problems[:PROBLEMS_SHOWN]))
    for reason in result.failed_on:
        say(f"rbank: failed on {reason}")
    if result.unchecked:
        raise RbankError(result.unchecked[0])
    if result.failed_on or result.problems:
        raise Exit(1)


def _name_the_pool(pools: Pools) -> None:
    if pools.with_runs() is not pools.main:
        say(f"{pools.main.name} has no runs, so this is on the sessions that the hooks have learned from.")
        return
    say(f"The pool is {pools.main.name}.")
    if pools.learned is not pools.main and pools.learned.local_file():
        say("For the sessions that the hooks have learned from, add `--pool :personal`.")


def _print(report: Report, *, markdown: bool) -> None:
    if markdown:
        from rbank.cli.views.report.markdown import to_markdown

        print_text(to_markdown(report))
    else:
        from rbank.cli.views.report.terminal import print_report

        print_report(report)

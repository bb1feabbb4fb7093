"""`rbank validate`"""

from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.terminal import Styled, print_json, print_table, print_text, say
from rbank.text.plain import plural
from rbank.validate.problems import Problem

STYLES = {"error": "red", "warning": "yellow", "fixed": "green"}


def command(
    pools: Annotated[
        list[str] | None, options.paths_argument("POOL", "Pools, or folders of `.json` pools.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the repairs that lose nothing, and salvage a truncated pool.")
    ] = False,
    pool: options.PoolPath = None,
    as_json: options.Json = False,
) -> None:
    """Check pools for damage and secrets. It exits 1 if one has an error, so it suits CI.

    Example: `rbank validate pool.json --strict`
    """
    bank = open_bank(pool)
    ok, results = bank.validate(*pools or (), strict=strict, fix=fix)
    if bank.pools.project and not pools:
        say(f"Checked {', '.join(each.pool for each in results)}.")
    problems = [_row(each.pool, problem, problem.severity) for each in results for problem in each.problems]
    fixed = [_row(each.pool, problem, "fixed") for each in results for problem in each.repairs]
    errors = sum(row["severity"] == "error" for row in problems)
    summary = f"{plural(errors, 'error')} and {plural(len(problems) - errors, 'warning')}"
    summary += f" in {plural(len(results), 'pool')}"
    summary += f", after {plural(len(fixed), 'repair')}." if fix else "."
    if as_json:
        print_json({"ok": ok, "problems": problems, "fixed": fixed})
    elif rows := fixed + problems:
        cells = ({**row, "severity": Styled(row["severity"], STYLES[row["severity"]])} for row in rows)
        print_table(
            ["pool", "=severity", "=code", "where", "message"],
            [list(each.values()) for each in cells],
            caption=summary,
        )
    else:
        print_text(summary + "\n")
    if not ok:
        raise typer.Exit(1)


def _row(pool: str, problem: Problem, severity: str) -> dict[str, str]:
    return {"pool": pool, "severity": severity, **problem._asdict()}

"""`rbank validate`"""

import os
from typing import Annotated

import typer

from rbank.cli import options
from rbank.cli.views.terminal import Styled, print_json, print_table, print_text
from rbank.pool.store import DEFAULT_POOL
from rbank.system.files import list_inputs
from rbank.text.plain import plural
from rbank.text.redact import redact
from rbank.validate.problems import Problem
from rbank.validate.run import validate

STYLES = {"error": "red", "warning": "yellow", "fixed": "green"}


def command(
    pools: Annotated[
        list[str] | None, typer.Argument(metavar="POOL", help="Pools, or folders of `.json` pools.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the repairs that lose nothing; salvage a cut pool.")
    ] = False,
    pool: options.PoolPath = DEFAULT_POOL,
    as_json: options.Json = False,
) -> None:
    """Check pools, as a gate for CI. Exits 1 if one has an error.

    Example: `rbank validate pool.json --strict`
    """
    results = [validate(location, fix=fix) for name in pools or [pool] for location in _pools_in(name)]
    problems = [_row(each.pool, problem, problem.severity) for each in results for problem in each.problems]
    fixed = [_row(each.pool, problem, "fixed") for each in results for problem in each.repairs]
    errors = sum(row["severity"] == "error" for row in problems)
    ok = not (problems if strict else errors)
    summary = f"{plural(errors, 'error')} and {plural(len(problems) - errors, 'warning')}"
    summary += f" in {plural(len(results), 'pool')}" + (
        f", after {plural(len(fixed), 'repair')}." if fix else "."
    )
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


def _pools_in(name: str) -> list[str]:
    inside = [path for path in list_inputs([name]) if path.endswith(".json")] if os.path.isdir(name) else []
    return inside or [name]


def _row(pool: str, problem: Problem, severity: str) -> dict[str, str]:
    where, message = redact(problem.where), redact(problem.message)
    return {"pool": pool, "severity": severity, "code": problem.code, "where": where, "message": message}

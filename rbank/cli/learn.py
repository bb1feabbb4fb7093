"""`rbank learn`"""

import os
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.terminal import print_json, print_text, progress_bar, say
from rbank.extract.settings import DEFAULTS
from rbank.learn.job import Learning
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
from rbank.text.plain import plural

if TYPE_CHECKING:
    from rbank.llm.asking import Usage


def command(
    files: Annotated[
        list[str] | None,
        options.paths_argument(
            "FILE", "Files or folders; `-` for standard input. By default, this project's sessions."
        ),
    ] = None,
    pool: Annotated[
        str | None,
        Option(
            "--pool",
            "-p",
            envvar="RBANK_POOL",
            metavar="PATH",
            help="The pool. By default the one that the hooks write to, else pool.json.",
        ),
    ] = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    namespace: options.Namespace = None,
    task_type: Annotated[
        str | None, Option(help="The project or kind of task to file the run under.")
    ] = None,
    agent: Annotated[str | None, Option(help="The name of the agent that made the run.")] = None,
    max_items: Annotated[
        int | None, Option(min=1, help="The most lessons to keep for a task; 3 by default.")
    ] = None,
    trust_user: options.TrustUser = False,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    model_command: options.ModelCommand = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    budget: Annotated[int, Option(min=1, help="The most characters in a prompt.")] = DEFAULTS.budget,
    jobs: options.Jobs = DEFAULTS.jobs,
    max_calls: options.MaxCalls = DEFAULTS.max_calls,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Learn from the sessions that are new since last time. It is `extract` and `bank` in one.

    With no FILE it reads this project's sessions of Claude Code, Codex and Gemini CLI. With no model it works
    offline; what was learned offline can be learned again with a model.

    Example: `rbank learn`
    """
    bank = open_bank(pool)
    chosen = choose_model(model, model_command, base_url, timeout)
    with progress_bar("Learning") as progress:
        result = bank.learn_new(
            *files or (),
            query=query,
            task_id=task_id,
            outcome=outcome,
            namespace=namespace,
            task_type=task_type,
            agent=agent,
            max_items=max_items,
            trust_user=trust_user,
            model=chosen,
            budget=budget,
            jobs=jobs,
            max_calls=max_calls,
            processes=os.cpu_count() or 1,
            dry_run=dry_run,
            check=False,
            progress=progress,
        )
    for message in (*result.notes, *result.problems):
        say(f"rbank: {message}")
    if result.skipped:
        say(f"rbank: {plural(result.skipped, 'run')} not sent; run it again, or raise --max-calls")
    if as_json:
        print_json(result.to_json() | ({"calls": result.usage.calls} if result.usage else {}))
    elif not result.files:
        root = bank.pools.enclosing_project().root
        print_text(f"No session of Claude Code, Codex or Gemini CLI was found for {root}.\n")
    else:
        print_text(_summary(result, bank.pools.learned.name, dry_run))
    if result.problems or result.skipped:
        raise typer.Exit(1)


def _summary(result: Learning, pool: str, dry_run: bool) -> str:
    if not (result.runs or result.added):
        return "" if result.problems else f"Nothing new in {plural(result.files, 'file')}.\n"
    verb = "Would add" if dry_run else "Added"
    lines = [f"{verb} {plural(len(result.added), 'lesson')} from {plural(result.runs, 'run')} to {pool}."]
    if result.proposed:
        lines.append(f"Of those, `rbank review` has {result.proposed:,} for you to accept or reject.")
    if result.usage:
        lines.append(_cost(result.usage, dry_run))
    return "\n".join(lines) + "\n"


def _cost(usage: "Usage", dry_run: bool) -> str:
    calls, sent = plural(usage.calls, "model call"), plural(usage.characters, "character")
    if dry_run:
        return f"It would take {calls} and send {sent}. The model's own lessons are not counted."
    return f"It took {calls} and sent {sent}."

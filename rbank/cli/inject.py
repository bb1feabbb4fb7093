"""`rbank inject`"""

from typing import Annotated

from typer import Option

from rbank.cli import searching
from rbank.cli.options import BaseUrl, Budget, Json, PoolPath
from rbank.cli.pools import chosen_pools
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.errors import RbankError
from rbank.inject.block import BUDGET, Injection
from rbank.inject.recall import STANDING_BUDGET
from rbank.system.files import STDIN, read_text
from rbank.text.plain import plural

MOST_NAMED = 10


def command(
    query: searching.Task = None,
    k: searching.Count = 1,
    whole_bank: Annotated[bool, Option("--all", help="Give every lesson, whatever the task.")] = False,
    standing: Annotated[
        bool | None,
        Option(
            help="Give only the standing lessons, which needs no query, or only the task's.",
            show_default=False,
        ),
    ] = None,
    task_type: Annotated[
        str | None,
        Option(
            metavar="PROJECT",
            help="The project at hand. Other projects' standing and error lessons are left out.",
        ),
    ] = None,
    invite: Annotated[bool, Option("--invite", help="Ask the agent for notes, as the hooks do.")] = False,
    error: Annotated[
        str | None,
        Option(metavar="TEXT", help="Give only the lessons for this output of a failed call; `-` reads it."),
    ] = None,
    failed_command: Annotated[
        str | None, Option("--command", metavar="CMD", help="With --error: the command that failed.")
    ] = None,
    tool: Annotated[str | None, Option(metavar="NAME", help="With --error: the tool that failed.")] = None,
    budget: Budget = BUDGET,
    standing_budget: Annotated[
        int | None,
        Option(min=1, help=f"The most characters for standing lessons; {STANDING_BUDGET} by default."),
    ] = None,
    context: Annotated[
        str | None,
        Option("--context", "-c", help="Add the working memory of this name (see `rbank context`)."),
    ] = None,
    into: Annotated[
        str | None, Option(metavar="FILE", help="Keep the block in a marked section of this file.")
    ] = None,
    holdout: Annotated[
        float | None, Option(min=0, max=1, help="Withhold each lesson with this chance, to measure it.")
    ] = None,
    seed: Annotated[str | None, Option(help="Make the holdout's draw repeatable for each query.")] = None,
    min_score: searching.MinScore = None,
    queries: searching.Queries = None,
    exclude_task: searching.ExcludeTask = None,
    pool: PoolPath = None,
    also: searching.Also = None,
    require_pool: searching.RequirePool = False,
    embedder: searching.EmbedderName = None,
    base_url: BaseUrl = None,
    json: Json = False,
) -> None:
    """Print the lessons for a task, to put in its prompt.

    Standing lessons, which go with every task, come first; then those of past tasks like this one. With no
    lesson to give, it prints nothing.

    Example: `rbank inject "the login test is flaky again"`
    """
    pools = chosen_pools(pool, also)
    if into is not None and queries is not None:
        raise RbankError("--into keeps one block, so it cannot be used with --queries")
    if into is not None:
        pools = pools.shared()
    bank = searching.open_for_search(pools, embedder, base_url, require_pool)
    if error is not None and (query is not None or queries is not None):
        raise RbankError("give a query or --error, not both")
    searches = not whole_bank and not standing and error is None
    if not searches and query is None and queries is None:
        query = ""
    tasks = searching.read_queries(query, queries, optional=context is not None or invite)
    if error == STDIN:
        error = read_text(STDIN)
    if require_pool or searches:
        searching.build_index(bank, require_pool)
    memory = None if context is None else bank.context(context)
    for number, task in enumerate(tasks):
        result = bank.inject(
            task,
            k,
            all=whole_bank,
            standing=standing,
            task_type=task_type,
            invite=invite,
            error=error,
            command=failed_command,
            tool=tool,
            min_score=min_score,
            exclude_task=exclude_task or (),
            budget=budget,
            standing_budget=standing_budget,
            context=memory,
            holdout=holdout,
            seed=seed,
            into=into,
        )
        if result.projects and number == 0:
            _report_projects(result.projects)
        if into is not None:
            state = "updated" if result.file_changed else "unchanged"
            say(f"{into}: {plural(len(result.used), 'lesson')}, {state}")
        if json:
            print_json(result.to_json())
        else:
            print_text(result.text if into is None else "")
        # A standing lesson that does not fit is missed on every task, so even a script's user is told.
        if not json or any(lesson.always for lesson in result.dropped):
            _report_losses(result)


def _report_projects(projects: tuple[str, ...]) -> None:
    names = ", ".join(projects[:MOST_NAMED]) + (", …" if len(projects) > MOST_NAMED else "")
    say(
        f"rbank: the lessons come from several projects ({names}), so only those with no project"
        " are given; name one with --task-type"
    )


def _report_losses(result: Injection) -> None:
    if result.shortened:
        say(f"rbank: {result.used[-1].memory_id} was shortened to fit the budget")
    if dropped := result.dropped:
        names = ", ".join(lesson.memory_id for lesson in dropped[:MOST_NAMED])
        more = " and more, which --json lists" if len(dropped) > MOST_NAMED else ""
        say(f"rbank: the budget dropped {plural(len(dropped), 'lesson')}: {names}{more}")

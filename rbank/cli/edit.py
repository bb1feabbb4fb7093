"""`rbank edit`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.pools import open_lessons
from rbank.cli.views.lessons import MASKED, lesson_json, when_given
from rbank.cli.views.terminal import print_json, print_text, say
from rbank.errors import RbankError
from rbank.inject.layout import title_and_content
from rbank.system.files import STDIN, read_text


def command(
    name: options.LessonId,
    text: Annotated[str | None, Argument(help="The new content; `-` reads it from standard input.")] = None,
    content: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    title: Annotated[
        str | None, Option(help="The new title. The old one stays, unless it only quoted the old content.")
    ] = None,
    description: options.Description = None,
    query: Annotated[str | None, Option("--query", "-q", help="The task that it should be found by.")] = None,
    always: Annotated[
        bool | None,
        Option(
            "--always/--no-always",
            help="Make it your rule, given with every task, or stop that.",
            show_default=False,
        ),
    ] = None,
    on_error: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Give it at this error, in place of any that it had. May be repeated."),
    ] = None,
    no_on_error: Annotated[bool, Option("--no-on-error", help="Stop giving it at any error.")] = False,
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Reword a lesson, or change when it is given. It keeps its id, and the old wording does not come back.

    Example: `rbank edit 'fix-login#0' "Wait for the redirect, not for a fixed time."`
    """
    if on_error and no_on_error:
        raise RbankError("give --on-error or --no-on-error, not both")
    if text is not None:
        content = read_text(STDIN) if text == STDIN else text
    errors = [] if no_on_error else on_error or None
    lesson, masked = open_lessons(pool).edit(
        name,
        content,
        title=title,
        description=description,
        query=query,
        always=always,
        on_error=errors,
        dry_run=dry_run,
    )
    if masked:
        say(MASKED)
    if as_json:
        print_json({**lesson_json(lesson), "masked": masked})
        return
    lines = [f"{lesson.memory_id} {'would read' if dry_run else 'now reads'}:"]
    lines += filter(None, title_and_content(lesson))
    if always is not None or errors is not None:
        lines.append(f"Given {when_given(lesson)}.")
    print_text("\n".join(lines) + "\n")

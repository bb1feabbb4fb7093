"""`rbank edit`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.cli.views.lessons import lesson_json
from rbank.cli.views.terminal import print_json, print_text
from rbank.curate.edit import edit
from rbank.pool.store import DEFAULT_POOL, open_existing
from rbank.system.files import STDIN, read_text
from rbank.text.redact import redact


def command(
    name: options.LessonId,
    text: Annotated[str | None, Argument(help="The new content; `-` reads it from standard input.")] = None,
    content: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    title: Annotated[
        str | None, Option(help="The new title. The old one stays, unless it only quoted the old content.")
    ] = None,
    description: options.Description = None,
    query: Annotated[str | None, Option("--query", "-q", help="The task that it should be found by.")] = None,
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Reword a lesson. It keeps its id and its evidence, and the old wording does not come back.

    Example: `rbank edit 'fix-login#0' "Wait for the redirect, not for a fixed time."`
    """
    content = read_text(STDIN) if text == STDIN else content if text is None else text
    lesson = edit(
        open_existing(pool),
        name,
        title=title,
        description=description,
        content=content,
        query=query,
        dry_run=dry_run,
    )
    if as_json:
        print_json(lesson_json(lesson))
    else:
        verb = "would read" if dry_run else "now reads"
        print_text(redact(f"{lesson.memory_id} {verb}:\n{lesson.title}\n{lesson.content}\n"))

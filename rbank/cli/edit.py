"""`rbank edit`"""

from typing import Annotated

from typer import Argument, Option

from rbank.cli import options
from rbank.ops.curate.edit import edit
from rbank.services.files import STDIN, read_text
from rbank.services.store.store import DEFAULT_POOL, open_existing
from rbank.views.lessons import lesson_json, print_brief
from rbank.views.terminal import print_json


def command(
    name: options.LessonId,
    text: Annotated[str | None, Argument(help="The new content; `-` reads it from standard input.")] = None,
    content: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    title: options.Title = None,
    description: options.Description = None,
    pool: options.PoolPath = DEFAULT_POOL,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Reword a lesson. It keeps its id and its evidence, and the old wording does not come back.

    Example: `rbank edit 'fix-login#0' "Wait for the redirect, not for a fixed time."`
    """
    content = read_text(STDIN) if text == STDIN else content if text is None else text
    lesson = edit(
        open_existing(pool), name, title=title, description=description, content=content, dry_run=dry_run
    )
    if as_json:
        print_json(lesson_json(lesson))
    else:
        print_brief([lesson], "Would reword" if dry_run else "Reworded")

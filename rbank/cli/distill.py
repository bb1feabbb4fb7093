"""`rbank distill`: a transcript to a briefing."""

from typing import Annotated, Any

from typer import Argument, Option

from rbank.cli.context import say_change
from rbank.cli.options import BaseUrl, Budget, Json, ModelCommand, ModelName, PoolPath, Timeout
from rbank.cli.views.terminal import print_json, print_text, progress_bar, say
from rbank.context.memory import fold_updates
from rbank.distill.briefing import BUDGET, compact, distill
from rbank.distill.source import read_run
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
from rbank.pool.store import DEFAULT_POOL, open_store
from rbank.system.files import STDIN, display_name


def command(
    file: Annotated[
        str | None, Argument(metavar="FILE", help="A transcript; `-` or none for standard input.")
    ] = None,
    budget: Budget = BUDGET,
    keep_last: Annotated[
        int | None, Option(min=0, metavar="N", help="Leave the last N messages out of the briefing.")
    ] = None,
    through: Annotated[
        str | None, Option(metavar="ID", help="Stop after this message: its id, or else its number from 1.")
    ] = None,
    only: Annotated[
        str | None,
        Option(metavar="RUN", help="Which of several runs: its number from 1, its id or its task's id."),
    ] = None,
    messages: Annotated[
        bool, Option("--messages", help="Print messages to send: system prompt, briefing and kept tail.")
    ] = False,
    context: Annotated[
        str | None,
        Option("--context", "-c", metavar="NAME", help="Also fold findings into this working memory."),
    ] = None,
    pool: PoolPath = DEFAULT_POOL,
    model: ModelName = None,
    base_url: BaseUrl = None,
    model_command: ModelCommand = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: Json = False,
) -> None:
    """Turn a long session into a briefing that work can be resumed from.

    The first request, the user's rules and the files touched are kept by code, whatever a model writes.

    Example: `rbank distill session.jsonl --keep-last 6 --context migration`
    """
    writer = choose_model(model, model_command, base_url, timeout)
    transcript, data = read_run(file, only)
    for warning in transcript.warnings:
        say(f"rbank: {display_name(file or STDIN)}: {warning}")
    compacted = None
    with progress_bar("Summarising") as progress:
        options: dict[str, Any] = {
            "budget": budget,
            "through": through,
            "keep_last": keep_last,
            "model": writer,
            "progress": progress,
        }
        if messages:
            compacted = compact(transcript, data, **options)
            briefing = compacted.briefing
        else:
            briefing = distill(transcript, **options)
    if briefing.model_error:
        say(f"rbank: {briefing.model_error}; this is the offline briefing")
    if context is not None:
        say_change(fold_updates(open_store(pool), context, [briefing.memory]), context)
    if not briefing.text and not (compacted and compacted.already_fit):
        say("Nothing was said before the cutoff, so there is no briefing.")
    if as_json:
        print_json((compacted or briefing).to_json())
    elif compacted:
        print_json(compacted.messages)
    else:
        print_text(briefing.text)

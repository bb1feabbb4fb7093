"""`rbank distill`: a transcript to a briefing."""

from typing import Annotated

from typer import Argument, Option

from rbank.cli.context import say_change
from rbank.cli.options import BaseUrl, Budget, Json, ModelCommand, ModelName, PoolPath, Timeout
from rbank.cli.pools import open_bank, open_main
from rbank.cli.views.terminal import print_json, print_text, progress_bar, say
from rbank.distill.briefing import BUDGET
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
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
        Option(
            "--context",
            "-c",
            metavar="NAME",
            help="Also save its findings in the working memory of this name.",
        ),
    ] = None,
    pool: PoolPath = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    model_command: ModelCommand = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: Json = False,
) -> None:
    """Shorten a long session to a briefing to resume work from.

    The first request, the user's rules and the files touched are kept by code, whatever a model writes.
    Claude Code keeps its sessions in ~/.claude/projects, Codex in ~/.codex/sessions and Gemini CLI in
    ~/.gemini/tmp.

    Example: `rbank distill session.jsonl --keep-last 6 --context migration`
    """
    writer = choose_model(model, model_command, base_url, timeout)
    bank = open_bank(pool) if context is None else open_main(pool)
    with progress_bar("Summarising") as progress:
        briefing = bank.distill(
            file or STDIN,
            only=only,
            budget=budget,
            keep_last=keep_last,
            through=through,
            messages=messages,
            context=context,
            model=writer,
            progress=progress,
        )
    for warning in briefing.warnings:
        say(f"rbank: {display_name(file or STDIN)}: {warning}")
    if briefing.model_error:
        say(f"rbank: {briefing.model_error}; this is the offline briefing")
    if context and briefing.change:
        say_change(briefing.change, context)
    if not briefing.text and not briefing.already_fit:
        say("Nothing was said before the cutoff, so there is no briefing.")
    if as_json:
        print_json(briefing.to_json())
    elif messages:
        print_json(briefing.messages)
    else:
        print_text(briefing.text)

"""`rbank extract`."""

from collections.abc import Iterable
from typing import Annotated

import typer
from typer import Option

from rbank import keywords
from rbank.api import Bank
from rbank.cli import options
from rbank.cli.views.terminal import (
    Styled,
    is_terminal,
    outcome_cell,
    print_json,
    print_table,
    print_text,
    progress_bar,
    say,
)
from rbank.extract.run import Extraction
from rbank.extract.runs import Result
from rbank.extract.settings import DEFAULTS
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
from rbank.pool.lessons import Experience
from rbank.system.files import STDIN
from rbank.text.plain import clip, one_line, plural

CHARACTERS_PER_TOKEN = 4


def command(
    files: options.Files = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    namespace: options.Namespace = None,
    task_type: Annotated[
        str | None, Option(help="The project or kind of task to file the run under.")
    ] = None,
    agent: Annotated[str | None, Option(help="The name of the agent that made the run.")] = None,
    max_items: Annotated[
        int | None, Option(min=1, help="The most lessons to keep: 3, or 5 with `--contrast`.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="Take only this run: its number from 1, its id or its task's id."),
    ] = None,
    contrast: Annotated[
        bool, Option("--contrast", help="Compare each task's runs, and learn from how they differ.")
    ] = False,
    trust_user: options.TrustUser = False,
    print_prompt: Annotated[
        bool, Option("--print-prompt", help="Print the prompt, to pipe to a model yourself.")
    ] = False,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    model_command: options.ModelCommand = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    budget: Annotated[int, Option(min=1, help="The most characters in a prompt.")] = DEFAULTS.budget,
    jobs: options.Jobs = DEFAULTS.jobs,
    max_calls: options.MaxCalls = DEFAULTS.max_calls,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the model calls, and make none.")] = False,
    json: options.Json = False,
) -> None:
    """Find lessons in agent transcripts or model replies. It prints them for `rbank bank` to store.

    Reads Claude Code, Codex, Gemini CLI, tau-bench, tau2, SWE-agent, mini-swe-agent, ATIF, OpenHands and
    DAEDALUS files, message lists, and `User:` / `Assistant:` text. With no model it works offline, and takes
    only what a transcript proves: a fix, a rule that the user stated, a note by the agent.

    Example: `rbank extract runs/ | rbank bank`
    """
    chosen: keywords.Extract = {
        "query": query,
        "task_id": task_id,
        "outcome": outcome,
        "namespace": namespace,
        "task_type": task_type,
        "agent": agent,
        "only": only or (),
        "max_items": max_items,
        "contrast": contrast,
        "trust_user": trust_user,
        "budget": budget,
        "jobs": jobs,
        "max_calls": max_calls,
    }
    runs = files or [STDIN]
    if print_prompt:
        prompt = Bank().extract_prompt(runs, **chosen)
        if json:
            print_json({"prompt": prompt})
        else:
            print_text(prompt)
        return
    teacher = choose_model(model, model_command, base_url, timeout)
    rows: list[tuple[object, ...]] = []

    def show(result: Result) -> None:
        if result.note:
            say(f"rbank: {result.note}")
        # The calls that were not made are reported together.
        if result.failure and not result.skipped:
            say(f"rbank: {result.failure}")
        for experience in result.experiences:
            if json or not is_terminal():
                print_json(experience.to_json())
            else:
                rows.extend(_rows(experience))

    with progress_bar("Learning") as progress:
        found = Bank().extract(
            runs, model=teacher, dry_run=dry_run, each=show, check=False, progress=progress, **chosen
        )
    if rows:
        print_table(("Task", "=Outcome", "Lesson"), rows, caption="Pipe this to `rbank bank` to keep it.")
    if dry_run:
        _print_plan(found, max_calls, json)
        if not teacher:
            say("No model is named, so the work is offline; add --model or --model-command to plan with one.")
    elif found.runs:
        _say_count(found, offline=teacher is None)
    if found.problems:
        raise typer.Exit(1)


def _rows(experience: Experience) -> Iterable[tuple[object, ...]]:
    task = clip(one_line(experience.query or experience.task_id), 30)
    outcome = outcome_cell(experience.outcome)
    if not experience.lessons:
        yield task, outcome, Styled("no lesson", "dim")
    for number, lesson in enumerate(experience.lessons):
        yield *(("", "") if number else (task, outcome)), Styled(lesson.title, "bold")
        yield "", "", f"{lesson.content}\n"


def _print_plan(found: Extraction, max_calls: int, json: bool) -> None:
    usage = found.usage
    tokens = usage.characters // CHARACTERS_PER_TOKEN
    if json:
        counts = {"calls": usage.calls, "cached": usage.cached, "characters": usage.characters}
        print_json({"runs": found.runs, **counts, "estimated_tokens": tokens})
    else:
        print_text(
            f"{plural(found.runs, 'run')}: {plural(usage.calls, 'call')} to make, {usage.cached:,} cached; "
            f"{plural(usage.characters, 'character')} to send (about {plural(tokens, 'token')})\n"
        )
    if usage.calls > max_calls:
        say(f"That is more than the cap of {max_calls:,}; raise --max-calls, or run it more than once.")


def _say_count(found: Extraction, *, offline: bool) -> None:
    counts = f"{plural(found.runs, 'run')}, {plural(found.lessons, 'lesson')}"
    failures = plural(len(found.problems), "failure")
    if offline:
        say(f"{counts} found offline" + (f"; {failures}" if found.problems else ""))
        return
    if found.skipped and found.locked_out:
        say(f"rbank: the key or quota was refused, so {found.skipped:,} more were not sent")
    elif found.skipped:
        say(f"rbank: the cap on calls left {found.skipped:,} unfinished; run it again, or raise --max-calls")
    usage = found.usage
    tokens = plural(usage.tokens or 0, "token")
    if usage.tokens is None and usage.calls:
        tokens = "tokens not reported"
    say(f"{counts}; {plural(usage.calls, 'call')}, {usage.cached:,} cached, {tokens}, {failures}")

"""`rbank extract`."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

import typer
from typer import Option

from rbank.bank.replies import Labels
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
from rbank.extract.learn import prompt_for, stream
from rbank.extract.runs import Result
from rbank.extract.settings import DEFAULTS, Settings
from rbank.extract.sources import Sources
from rbank.llm.asking import Asker, DryRun, Usage
from rbank.llm.backends import DEFAULT_TIMEOUT, choose_model
from rbank.pool.lessons import Experience
from rbank.text.plain import clip, one_line, plural

CHARACTERS_PER_TOKEN = 4


@dataclass
class Tally:
    runs: int = 0
    lessons: int = 0
    failures: int = 0
    # Failures for want of calls, which are reported together.
    skipped: int = 0

    def add(self, result: Result) -> None:
        self.runs += sum(len(experience.episodes) for experience in result.experiences)
        self.lessons += sum(len(experience.lessons) for experience in result.experiences)
        self.failures += result.failure is not None
        self.skipped += result.skipped


def command(
    files: options.Files = None,
    query: options.Query = None,
    task_id: options.TaskId = None,
    outcome: options.Outcome = None,
    namespace: options.Namespace = None,
    task_type: Annotated[str | None, Option(help="The kind of task, for the episode.")] = None,
    agent: Annotated[str | None, Option(help="Who made the run, for the episode.")] = None,
    max_items: Annotated[
        int | None, Option(min=1, help="The most lessons to keep: 3, or 5 with `--contrast`.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="Take only this run: its number from 1, its id or its task's id."),
    ] = None,
    contrast: Annotated[
        bool, Option("--contrast", help="Set each task's runs side by side, and learn from how they differ.")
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
    """Turn agent transcripts or model replies into lessons, ready for `rbank bank`.

    Reads Claude Code, Codex, Gemini CLI, tau-bench, tau2, SWE-agent, mini-swe-agent, ATIF, OpenHands and
    DAEDALUS files, message lists, and `User:` / `Assistant:` text. With no model it works offline, and takes
    only what a transcript proves: a fix, a rule that the user stated, a note by the agent.

    Example: `rbank extract runs/ | rbank bank`
    """
    labels = Labels(query, task_id, outcome, namespace).redacted()
    settings = Settings(labels, task_type, agent, max_items, contrast, budget, jobs, max_calls, trust_user)
    sources = Sources(files, settings, only or ())
    if print_prompt:
        prompt = prompt_for(sources, settings)
        print_json({"prompt": prompt}) if json else print_text(prompt)
        return
    chosen = choose_model(model, model_command, base_url, timeout)
    asker = (DryRun if dry_run else Asker)(chosen, max_calls) if chosen else None
    tally = Tally()
    rows: list[tuple[object, ...]] = []
    with progress_bar("Learning") as progress, closing(stream(sources, settings, asker, progress)) as results:
        for result in results:
            tally.add(result)
            for message in filter(None, (result.note, None if result.skipped else result.failure)):
                say(f"rbank: {message}")
            for experience in () if dry_run else result.experiences:
                if json or not is_terminal():
                    print_json(experience.to_json())
                else:
                    rows += _rows(experience)
    if rows:
        print_table(("Task", "=Outcome", "Lesson"), rows, caption="Pipe this to `rbank bank` to keep it.")
    if dry_run:
        _print_plan(tally, asker.usage if asker else Usage(), max_calls, json)
        if not asker:
            say("No model is named, so the work is offline; add --model or --model-command to plan with one.")
    elif tally.runs:
        _say_count(tally, asker)
    if tally.failures:
        raise typer.Exit(1)


def _rows(experience: Experience) -> Iterable[tuple[object, ...]]:
    task = clip(one_line(experience.query or experience.task_id), 30)
    outcome = outcome_cell(experience.outcome)
    if not experience.lessons:
        yield task, outcome, Styled("no lesson", "dim")
    for number, lesson in enumerate(experience.lessons):
        yield *(("", "") if number else (task, outcome)), Styled(lesson.title, "bold")
        yield "", "", f"{lesson.content}\n"


def _print_plan(tally: Tally, usage: Usage, max_calls: int, json: bool) -> None:
    tokens = usage.characters // CHARACTERS_PER_TOKEN
    if json:
        counts = {"calls": usage.calls, "cached": usage.cached, "characters": usage.characters}
        print_json({"runs": tally.runs, **counts, "estimated_tokens": tokens})
    else:
        print_text(
            f"{plural(tally.runs, 'run')}: {plural(usage.calls, 'call')} to make, {usage.cached:,} cached; "
            f"{plural(usage.characters, 'character')} to send (about {plural(tokens, 'token')})\n"
        )
    if usage.calls > max_calls:
        say(f"That is more than the cap of {max_calls:,}; raise --max-calls, or run it more than once.")


def _say_count(tally: Tally, asker: Asker | None) -> None:
    found = f"{plural(tally.runs, 'run')}, {plural(tally.lessons, 'lesson')}"
    failures = plural(tally.failures, "failure")
    if asker is None:
        say(f"{found} found offline" + (f"; {failures}" if tally.failures else ""))
        return
    usage = asker.usage
    if tally.skipped and asker.locked_out:
        say(f"rbank: the key or quota was refused, so {tally.skipped:,} more were not sent")
    elif tally.skipped:
        say(f"rbank: the cap on calls left {tally.skipped:,} unfinished; run it again, or raise --max-calls")
    tokens = (
        "tokens not reported" if usage.tokens is None and usage.calls else plural(usage.tokens or 0, "token")
    )
    say(f"{found}; {plural(usage.calls, 'call')}, {usage.cached:,} cached, {tokens}, {failures}")

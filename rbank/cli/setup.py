"""`rbank setup`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from rbank.api import Bank
from rbank.cli import options
from rbank.cli.views.terminal import Styled, print_json, print_table, print_text, progress_bar, say
from rbank.curate.git import set_up_git
from rbank.errors import RbankError
from rbank.hosts import setup
from rbank.hosts.explain import describe_change, explain, short_path
from rbank.hosts.hosts import HOSTS, Host
from rbank.hosts.log import recent_faults
from rbank.pool.store import DEFAULT_POOL, GLOBAL, PERSONAL, absolute_location
from rbank.system.projects import Choices, Project, current_project, nearest_project
from rbank.system.repositories import Checkout, checkout_of
from rbank.text.plain import plural
from rbank.text.redact import redact

if TYPE_CHECKING:
    from rbank.learn.job import Learning

FAULTS_SHOWN = 10


def command(
    target: Annotated[
        Literal["claude-code", "codex", "gemini", "git"],
        Argument(metavar="TARGET", help="What to plug rbank into."),
    ],
    remove: Annotated[bool, Option("--remove", help="Take it out again. Pools are kept.")] = False,
    check: Annotated[
        bool, Option("--check", help="Test that the hooks work, and show recent faults.")
    ] = False,
    inject: Annotated[bool, Option(help="Give lessons at the start, to prompts and at errors.")] = True,
    compact: Annotated[bool, Option(help="Brief the agent again after its context is compacted.")] = True,
    learn: Annotated[bool, Option(help="Learn from each turn when it ends.")] = True,
    notes: Annotated[bool, Option(help="Invite the agent to leave notes for later sessions.")] = True,
    history: Annotated[bool, Option(help="Learn now, offline, from this project's past sessions.")] = True,
    shared: Annotated[
        bool, Option("--shared", help="Learn into the team's pool, not your personal one.")
    ] = False,
    k: Annotated[int, Option("-k", min=1, help="Past tasks to draw on for each prompt.")] = 1,
    holdout: Annotated[
        float | None,
        Option(min=0, max=1, help="Withhold each lesson from this share of sessions, to measure it."),
    ] = None,
    # No variable chooses a model here: one that was exported for other work must not send sessions away.
    model: Annotated[
        str | None, Option(help="Learn with this model, at an OpenAI-compatible endpoint.")
    ] = None,
    base_url: options.BaseUrl = None,
    model_command: Annotated[str | None, Option(help="Learn with this command as the model.")] = None,
    pool: Annotated[
        str | None,
        Option("--pool", "-p", metavar="PATH", help="The team's pool; by default the project's pool.json."),
    ] = None,
    settings: Annotated[
        Path | None, Option(metavar="FILE", help="The agent's settings file; by default your user-level one.")
    ] = None,
    moved_from: Annotated[
        Path | None, Option(metavar="FOLDER", help="The project's old folder, to bring its lessons along.")
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Plug rbank into Claude Code, Codex, Gemini CLI or git.

    For an agent it installs hooks, which give lessons and learn new ones in this project. For git it
    installs a merge driver, so that branches which both change the pool merge cleanly.

    Example: `rbank setup claude-code`
    """
    if (remove and check) or (model and model_command):
        raise RbankError("--remove and --check exclude each other, and so do --model and --model-command")
    # First, since it also brings along the memory of a repository that has moved.
    project = current_project()
    if not (remove or check):
        project = nearest_project(Path.cwd())
    checkout = checkout_of(Path.cwd())
    if target == "git":
        team = absolute_location(pool or (checkout or project).root / DEFAULT_POOL)
        return _set_up_git(team, remove=remove, check=check, dry_run=dry_run, as_json=as_json)
    if moved_from and not (remove or check or dry_run):
        project.take_over(Project(moved_from.expanduser().resolve()))
    team = absolute_location(pool or _teams_folder(project, checkout) / DEFAULT_POOL)
    host = HOSTS[target]
    recorded = project.hosts().get(host.name) if remove or check else None
    settings = (settings or (Path(recorded.settings) if recorded else host.settings_file())).absolute()
    if check:
        return _check(host, project, settings, as_json)
    if team in (PERSONAL, GLOBAL):
        raise RbankError("--pool names the team's pool; hooks always read your own pools too")
    # Fixed now, so that a variable cannot point it elsewhere later.
    base_url = (base_url or "https://api.openai.com/v1") if model else None
    choices = Choices(
        pool=team,
        settings=str(settings),
        inject=inject,
        compact=compact,
        learn=learn,
        notes=notes,
        shared=shared,
        k=k,
        holdout=holdout,
        model=model,
        base_url=base_url,
        model_command=model_command,
    )
    changed = setup.set_up(host, project, None if remove else choices, settings, dry_run=dry_run)
    reads_history = history and learn and not (remove or dry_run)
    if as_json:
        learned = _learn_history(project) if reads_history else None
        report = {
            "changed": changed,
            "project": str(project.root),
            "settings": str(settings),
            "pool": team,
            "personal_pool": str(project.personal_pool),
            "learned": learned and learned.to_json(),
        }
        return print_json(report)
    lines = [
        f"{describe_change(changed, remove, dry_run)}: the {host.name} hooks for {short_path(project.root)}."
    ]
    lines += ["Your pools are kept."] if remove else explain(host, project, choices)
    print_text(redact("\n".join(lines)) + "\n")
    if reads_history and (learned := _learn_history(project)):
        _show_findings(project, learned, are_given=inject)
    if not (remove or dry_run):
        print_text(
            f"\n`rbank setup {host.name} --check` tries the hooks; `rbank status` shows how they do.\n"
        )
    return None


def _teams_folder(project: Project, checkout: Checkout | None) -> Path:
    """A bare repository has no files of its own, so the worktree at hand stands in."""
    if checkout and not (checkout.repository / ".git").is_dir():
        return checkout.root
    return project.root


def _learn_history(project: Project) -> "Learning | None":
    """Always offline. The hooks are in place by now, so a fault here is only reported."""
    try:
        with progress_bar("Learning from past sessions") as progress:
            bank = Bank.for_project(project.root)
            result = bank.learn_new(check=False, processes=os.cpu_count() or 1, progress=progress)
    except RbankError as error:
        say(f"rbank: past sessions were not learned: {error}\n`rbank learn` tries again.")
        return None
    if result.problems:
        say(f"rbank: {plural(len(result.problems), 'session')} could not be read; `rbank learn` says why")
    return result


def _show_findings(project: Project, learned: "Learning", *, are_given: bool) -> None:
    if not learned.runs:
        which = "further sessions" if learned.files else "past sessions"
        return print_text(f"\nThis project has no {which} to learn from.\n")
    from rbank.cli.views.stock import print_findings

    print_text(f"\nLearned from {plural(learned.runs, 'past run')} of this project, offline.\n")
    try:
        print_findings(Bank.for_project(project.root).status(), are_given=are_given)
    except RbankError as error:
        say(f"rbank: {error}")
    return None


def _check(host: Host, project: Project, settings: Path, as_json: bool) -> None:
    checks, waiting = setup.check(host, project, settings)
    faults, ok = recent_faults(FAULTS_SHOWN), not any(each.fault for each in checks)
    if as_json:
        results = [each._asdict() for each in checks]
        print_json({"ok": ok, "checks": results, "waiting": waiting, "faults": faults})
    else:
        rows = [(name, Styled(fault, "red") if fault else Styled("ok", "green")) for name, fault in checks]
        print_table(["check", "result"], rows)
        lines = [f"Waiting to be learned: {plural(waiting, 'session')}."]
        lines += ["Recent faults, in all your projects:", *faults] if faults else ["No recent faults."]
        print_text("\n".join(lines) + "\n")
    if not ok:
        raise typer.Exit(1)


def _set_up_git(pool: str, *, remove: bool, check: bool, dry_run: bool, as_json: bool) -> None:
    if "://" in pool or pool in (PERSONAL, GLOBAL):
        raise RbankError(f"{pool}: git merges only a pool that is a file of the repository")
    changed = set_up_git(Path(pool), remove=remove, dry_run=dry_run or check)
    if as_json:
        print_json({"ok": not changed} if check else {"changed": changed, "pool": pool})
    else:
        state = "Not set up" if check and changed else describe_change(changed, remove, dry_run)
        print_text(f"{state}: git's merge driver for {pool}. Each clone needs `rbank setup git` once.\n")
    if check and changed:
        raise typer.Exit(1)

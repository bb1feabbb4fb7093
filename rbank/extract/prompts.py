"""The prompts of the ReasoningBank method, each within the budget."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rbank.bank.model_lessons import FailedStep
from rbank.errors import RbankError
from rbank.extract.excerpt import Excerpt, excerpt_of, fit, without_shared_system
from rbank.extract.failed_steps import failed_steps
from rbank.extract.rules import stated_lessons
from rbank.extract.runs import Run, Task, task_of
from rbank.extract.settings import Settings
from rbank.inputs.own_calls import RUN_TAG
from rbank.llm.templates import render
from rbank.pool.episodes import Episode
from rbank.pool.lessons import Lesson
from rbank.transcripts.customer import NOBODY, Customer

LEAST_ROOM = 500
# More runs than this side by side would leave too little of each.
MOST_SIDE_BY_SIDE = 6


class RunExcerpt(NamedTuple):
    """All that the model's side needs of a run: redacted, and small however long the run was."""

    name: str
    episode: Episode
    # One for each request.
    tasks: list[Task]
    excerpt: Excerpt
    # A run that ended before the agent said or did anything is worth no call.
    agent_acted: bool
    trusts_user: bool
    # Its rules and notes, which need no model.
    stated: list[Lesson]
    # To check an error that the model quotes.
    failed_steps: list[FailedStep]
    # A model is told to leave their details out of its lessons, and may not.
    customer: Customer

    @property
    def outcome(self) -> str:
        return self.episode["outcome"]


def study_of(run: Run, settings: Settings) -> RunExcerpt:
    tasks = [task_of(run, request, settings) for request in range(len(run.requests))]
    acted = any(m.role in ("assistant", "tool_call") for request in run.requests for m in request.messages)
    excerpt = excerpt_of(run.transcript, run.requests, settings.budget)
    # A subagent's "user" is its parent agent.
    trusts_user = run.trusts_user and not run.transcript.is_subagent
    failed = failed_steps(run.transcript, trusts_user=run.trusts_user)
    customer = NOBODY if run.trusts_user else run.transcript.customer
    return RunExcerpt(
        run.name, run.episode, tasks, excerpt, acted, trusts_user, stated_lessons(run), failed, customer
    )


def judge_prompt(study: RunExcerpt, settings: Settings, *, again: bool = False) -> str:
    return _prompt("judge", [study], settings, requests=len(study.tasks), again=again)


def lessons_prompt(studies: Sequence[RunExcerpt], settings: Settings, *, by_hand: bool = False) -> str:
    """For one run, or several of one task. `by_hand` is for a reply that the user will carry to `bank`."""
    outcome = studies[0].outcome
    if len(studies) > 1:
        template = "contrast"
    elif outcome in ("success", "failure"):
        template = outcome
    else:
        template = "verdict_and_lessons" if by_hand and outcome == "unknown" else "undecided"
    return _prompt(
        template,
        studies,
        settings,
        outcome=outcome,
        trusts_user=all(study.trusts_user for study in studies),
        max_items=settings.most_lessons(len(studies)),
        number_requests=not by_hand and len(studies) == 1 and len(studies[0].tasks) > 1,
    )


def side_by_side(outcomes: Sequence[str]) -> list[int]:
    """Which of a task's runs to show: the earliest of each outcome, by turns."""
    groups = ([at for at, each in enumerate(outcomes) if each == kind] for kind in dict.fromkeys(outcomes))
    by_turns = [at for turn in zip_longest(*groups) for at in turn if at is not None]
    return sorted(by_turns[:MOST_SIDE_BY_SIDE])


def _prompt(template: str, studies: Sequence[RunExcerpt], settings: Settings, **values: object) -> str:
    def filled(texts: Sequence[str]) -> str:
        runs = []
        for number, (study, text) in enumerate(zip(studies, texts, strict=True), 1):
            marks = f' number="{number}" outcome="{study.outcome}"' if len(studies) > 1 else ""
            runs.append(f"<{RUN_TAG}{marks}>\n{text}\n</{RUN_TAG}>")
        return render(template, runs="\n\n".join(runs), **values) + "\n"

    room = (settings.budget - len(filled([""] * len(studies)))) // len(studies)
    if room < LEAST_ROOM:
        needed = settings.budget + (LEAST_ROOM - room) * len(studies)
        raise RbankError(f"the budget leaves no room for the transcript; give at least {needed}")
    first, *others = (study.excerpt for study in studies)
    return filled([fit(first, room), *(fit(without_shared_system(each, first), room) for each in others)])

"""One call of `eval`: choose the lessons, make the runs that are left, bank them and judge them."""

import os
from contextlib import closing

from rbank.bank.episodes import add_episodes
from rbank.errors import RbankError
from rbank.evaluate import gates
from rbank.evaluate.agent import Agent
from rbank.evaluate.blocks import Chooser, block_text, digest_of, keys_in
from rbank.evaluate.journal import Heading, Journal
from rbank.evaluate.plan import PlannedRun, plan_runs
from rbank.evaluate.result import Evaluation, judge
from rbank.evaluate.settings import EvalSettings, Plan
from rbank.evaluate.tasks import Tasks, read_tasks
from rbank.inject.block import Injection
from rbank.inject.layout import shown_id
from rbank.inject.recall import Request
from rbank.inputs.evaluated import evaluating
from rbank.llm.batch import in_order
from rbank.pool.choice import Pools
from rbank.pool.episodes import Episode
from rbank.pool.wordings import content_digest
from rbank.progress import Progress, silent
from rbank.retrieve.retriever import Retriever
from rbank.text.plain import digest
from rbank.text.redact import redact


class Evaluator:
    """Making one runs nothing, and refuses what it can before any run is paid for."""

    def __init__(self, pools: Pools, retriever: Retriever, given: Tasks, settings: EvalSettings) -> None:
        if not settings.agent_command.strip():
            raise RbankError("the agent command is empty")
        self._settings, self._store = settings, pools.learned
        self._gates = gates.parse_gates(settings.fail_on)
        self._tasks = read_tasks(given)
        self._planned = 2 * len(self._tasks) * settings.trials
        pools.require()
        self._store.check_writable()
        self._pools = [store.read() for store in pools.searched()]
        request = Request(
            k=settings.k,
            min_score=settings.min_score,
            whole_bank=settings.all,
            task_type=settings.task_type,
            every_project=pools.project is not None,
            budget=settings.budget,
        )
        self._agent = Agent(settings.agent_command, settings.check_command, settings.timeout)
        self._journal = Journal(self._fingerprint())
        chooser = Chooser(retriever, self._pools, request)
        self._lessons_changed = False
        self._is_new = not self._resume(chooser)
        if self._is_new:
            self._begin(chooser)

    def plan(self) -> Plan:
        return Plan(
            tasks=len(self._tasks),
            tasks_without_lessons=sum(not block.used for block in self._blocks.values()),
            lessons=len(keys_in(self._blocks)),
            planned=self._planned,
            done=0 if self._is_new else len(self._journal.runs),
            to_make=len(self._runs),
            lessons_changed=self._lessons_changed,
        )

    def run(self, progress: Progress = silent) -> Evaluation:
        plan, journal = self.plan(), self._journal
        if self._is_new:
            # A call that was killed could not bank its runs.
            self._bank()
            journal.begin(Heading(self._id, keys_in(self._blocks), digest_of(self._blocks)))

        def make(run: PlannedRun) -> None:
            self._make(run)
            progress(len(journal.runs) - plan.done, plan.to_make)

        progress(0, plan.to_make)
        try:
            with closing(in_order(make, self._runs, self._settings.jobs, self._agent.stop)) as made:
                list(made)
        finally:
            self._bank()
        if len(journal.runs) == plan.planned:
            journal.delete()
        result = judge(list(journal.runs.values()), self._pools, plan.planned)
        result.failed_on = gates.tripped(result, self._gates)
        return result

    def _fingerprint(self) -> str:
        """The same for two calls that ask for the same evaluation."""
        design = self._settings._replace(max_runs=None, jobs=1, timeout=0, restart=False, fail_on=())
        return digest(repr((os.getcwd(), self._store.name, design, self._tasks)), length=24)

    def _resume(self, chooser: Chooser) -> bool:
        """Take up the journal's evaluation, if it has had an outcome and has runs left."""
        heading, done = self._journal.heading, self._journal.runs
        if self._settings.restart or not heading or all(run.get("fault") for run in done.values()):
            return False
        # Lessons that were learned since it began are no part of it.
        self._id, self._blocks = heading.evaluation, chooser.blocks(self._tasks, set(heading.keys))
        if digest_of(self._blocks) != heading.blocks:
            self._lessons_changed = True
            return False
        self._runs = self._plan_runs(done)
        # With all of them made, the last call was stopped just before its report.
        return bool(self._runs) or len(done) == self._planned

    def _begin(self, chooser: Chooser) -> None:
        self._id, self._blocks = os.urandom(6).hex(), chooser.blocks(self._tasks)
        if not keys_in(self._blocks):
            raise RbankError(
                "no task would be given a lesson, so there is nothing to measure; "
                "a lesson is given only to tasks like its own, and never to the one that taught it"
            )
        self._runs = self._plan_runs({})

    def _plan_runs(self, done: dict[str, Episode]) -> list[PlannedRun]:
        settings = self._settings
        return plan_runs(
            self._id,
            {task: self._blocks[task.id].used for task in self._tasks},
            done,
            trials=settings.trials,
            per_lesson=settings.per_lesson,
            max_runs=settings.max_runs,
            seed=self._id if settings.seed is None else str(settings.seed),
        )

    def _make(self, run: PlannedRun) -> None:
        if self._agent.is_stopped:
            return
        block = self._blocks[run.task.id]
        with evaluating(run.task.prompt):
            facts, cannot_start = self._agent.attempt(
                run, block_text(block, run.given, self._settings.budget)
            )
        if self._agent.is_stopped and facts.get("fault"):
            # rbank ended it, so it is still to be made.
            return
        if cannot_start and not self._journal.runs:
            self._agent.stop()
            raise RbankError(f"{facts['fault']}; check the command, and that it may be run")
        if self._settings.task_type:
            facts["task_type"] = redact(self._settings.task_type)
        self._journal.add({**drawn_episode(self._id, run, block), **facts})

    def _bank(self) -> None:
        """As episodes alone: nothing is learned from them."""
        if episodes := list(self._journal.runs.values()):
            self._store.change(lambda pool: add_episodes(pool, episodes))


def drawn_episode(evaluation: str, run: PlannedRun, block: Injection) -> Episode:
    """What is known of a run before it is made."""
    lessons = {shown_id(lesson.memory_id): lesson for lesson in block.used}
    return {
        "id": run.id,
        "task_id": run.task.stored_id,
        "evaluation": evaluation,
        "arm": run.arm,
        "trial": run.trial,
        "holdout": 0.5,
        "context_chars": len(run.task.prompt),
        "lessons_used": [label for label, lesson in lessons.items() if lesson in run.given],
        "lessons_withheld": [label for label, lesson in lessons.items() if lesson not in run.given],
        "lesson_keys": {label: lesson.key for label, lesson in lessons.items()},
        "lesson_contents": [content_digest(lesson.content) for lesson in block.used],
    }

"""Every operation of rbank. The commands and the MCP server parse, call `Bank` and print.

The loop: `extract` finds lessons in runs and `bank` keeps them. `retrieve` and `inject` bring them back for a
new task. `reflect` says whether they help, `distill` shortens a long run, and `validate` checks a pool.

A method imports its operation when it is called, so that no command loads another's code.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from rbank.edge import operation, redacting
from rbank.errors import raise_problems
from rbank.pool.choice import Pools, named_pools, project_pools
from rbank.pool.store import DEFAULT_POOL, existing, open_store
from rbank.progress import Progress, silent
from rbank.system.program import is_silenced
from rbank.text.handouts import Handouts

if TYPE_CHECKING:
    from rbank import keywords
    from rbank.bank.change import Banking
    from rbank.context.fields import Context
    from rbank.context.memory import Change
    from rbank.curate.add import Addition
    from rbank.curate.browse import Details, Listing
    from rbank.curate.consolidate import Consolidation
    from rbank.curate.edit import Edited, Feedback
    from rbank.curate.forget import Forgetting
    from rbank.curate.merge import Merging
    from rbank.curate.prune import Case, Pruning
    from rbank.curate.publish import Publication
    from rbank.curate.review import Review
    from rbank.distill.run import Distilled
    from rbank.evaluate.result import Evaluation
    from rbank.evaluate.run import Evaluator
    from rbank.evaluate.tasks import Tasks
    from rbank.extract.run import Extraction
    from rbank.extract.runs import Result
    from rbank.inject.block import Injection
    from rbank.inputs.given import Run, Runs
    from rbank.learn.job import Learning
    from rbank.learn.stock import Stock
    from rbank.llm.model import AnyModel, Model
    from rbank.pool.items import StoredLesson
    from rbank.reflect.run import Reflection
    from rbank.retrieve.retriever import Hit, Retriever
    from rbank.validate.run import Verdict


class Bank:
    """A pool, always as it is now. Keep one and share it between threads.

    Results are redacted, and faults raise RbankError. Where one bad input among several does not stop the
    work, the error is raised at the end; with `check=False` it is in the result's `problems` instead.
    """

    @operation
    def __init__(
        self,
        pool: str | Path | Pools = DEFAULT_POOL,
        *,
        also: Sequence[str | Path] = (),
        embedder: str | None = None,
        base_url: str | None = None,
    ) -> None:
        """`pool` is read and written; the pools in `also` are only searched."""
        self.pools = pool if isinstance(pool, Pools) else named_pools(pool, also)
        self._embedder, self._base_url = embedder, base_url
        self._handouts = Handouts()

    @classmethod
    @operation
    def for_project(
        cls,
        folder: str | Path = ".",
        *,
        also: Sequence[str | Path] = (),
        embedder: str | None = None,
        base_url: str | None = None,
    ) -> Bank:
        """The pools that a command uses in this folder: those of the hooks, if the project is set up."""
        return cls(project_pools(folder, also), embedder=embedder, base_url=base_url)

    # The seven core operations.

    @operation
    def extract(
        self,
        runs: Runs,
        *,
        model: AnyModel | None = None,
        record_only: bool = False,
        dry_run: bool = False,
        each: Callable[[Result], None] | None = None,
        check: bool = True,
        progress: Progress = silent,
        **options: Unpack[keywords.Extract],
    ) -> Extraction:
        """Find the lessons in runs or replies, and write no pool. `each` gets results as they come."""
        from rbank.extract.run import extract

        result = extract(
            runs,
            options,
            self._model(model),
            handouts=self._handouts,
            record_only=record_only,
            dry_run=dry_run,
            each=each,
            progress=progress,
        )
        raise_problems(result.problems if check else ())
        return result

    @operation
    def bank(
        self,
        text: str | Path | Extraction | None = None,
        *,
        files: Sequence[str | Path] = (),
        rules: bool = False,
        dry_run: bool = False,
        check: bool = True,
        **labels: Unpack[keywords.Labels],
    ) -> Banking:
        """Keep what `extract` found, or a text or files: replies, episodes, other banks, your own rules."""
        from rbank.bank.run import bank_input

        given = text if text is None or isinstance(text, str | Path) else text.experiences
        result = bank_input(self.pools.main, given, files, labels, as_rules=rules, dry_run=dry_run)
        raise_problems(result.problems if check else ())
        return result

    @redacting
    def retrieve(
        self,
        query: str,
        k: int = 1,
        *,
        min_score: float | None = None,
        exclude_task: str | Collection[str] = (),
    ) -> builtins.list[Hit]:
        """The past tasks most like this one, with their lessons. Empty if none is relevant."""
        return self._retriever.search(query, k, min_score, exclude_task)

    @operation
    def inject(
        self,
        query: str = "",
        k: int = 1,
        *,
        all: bool = False,
        context: str | Context | None = None,
        holdout: float | None = None,
        seed: object = None,
        into: str | Path | None = None,
        **options: Unpack[keywords.Inject],
    ) -> Injection:
        """The block for a prompt, in `.text`: the standing lessons, then those for the task in `query`.

        With `error`, the output of a failed call, only its lessons. `into` keeps the block in a file.
        """
        from rbank.inject.block import Block
        from rbank.inject.holdout import draw
        from rbank.inject.recall import Request, recall

        if isinstance(context, str):
            context = self.context(context) if context else None
        drawn = draw(holdout, options.get("error") or query, seed)
        request = Request(query, k, whole_bank=all, context=context, holdout=drawn, **options)
        if into is None and is_silenced():
            # Inside an evaluation, which decides what the agent is given.
            block = Block(request.budget, context=context).finish()
        elif into is None:
            block = recall(self._retriever, request)
        else:
            from rbank.inject.into import recall_into

            block = recall_into(into, self.pools, request, self._embedder, self._base_url)
        self._handouts.add(request.error or query, block.text, block.marker, for_error=bool(request.error))
        return block.redacted(name_dropped_only=all)

    @operation
    def reflect(
        self, runs: Runs | None = None, *, fail_on: Sequence[str] = (), **options: Unpack[keywords.Reflect]
    ) -> dict[str, Any]:
        """What keeps failing and whether lessons help, in these runs or else the pool's, as JSON."""
        reflection = self.report(runs, fail_on=fail_on, **options)
        raise_problems(reflection.problems + reflection.unchecked)
        return reflection.to_json()

    @operation
    def distill(
        self,
        run: Run,
        *,
        only: str | int | None = None,
        messages: bool = False,
        context: str | None = None,
        model: AnyModel | None = None,
        progress: Progress = silent,
        **options: Unpack[keywords.Distill],
    ) -> Distilled:
        """A briefing on a long run, in `.text`. Its findings also go into the working memory `context`."""
        from rbank.distill.run import distill_run

        fold_into = None if context is None else (self.pools.main, context)
        return distill_run(
            run, only, messages, fold_into, model=self._model(model), progress=progress, **options
        )

    @redacting
    def validate(self, *pools: str | Path, strict: bool = False, fix: bool = False) -> Verdict:
        """Check these pools or folders of pools, or else this bank's own."""
        from rbank.validate.run import validate_all

        return validate_all(pools or self.pools.in_use(), strict=strict, fix=fix)

    # The same, in other shapes.

    @redacting
    def learn(
        self,
        run: Runs,
        *,
        model: AnyModel | None = None,
        record_only: bool = False,
        **options: Unpack[keywords.Extract],
    ) -> Banking:
        """`extract` and `bank` in one. A failed model call raises, after the run's episode is banked.

        `record_only` keeps the episode, and takes no lesson from it.
        """
        import logging

        from rbank.bank.add import bank
        from rbank.bank.change import Banking

        if is_silenced():
            # The evaluation records this run itself, and must not change the lessons.
            return Banking()
        found = self.extract(run, model=model, record_only=record_only, check=False, **options)
        result = bank(self.pools.learned, found.experiences)
        result.notes += found.notes
        for note in found.notes:
            logging.getLogger("rbank").warning(note)
        raise_problems(found.problems)
        return result

    async def ainject(self, query: str = "", k: int = 1, **options: Any) -> Injection:
        """`inject`, off the event loop."""
        import asyncio

        return await asyncio.to_thread(self.inject, query, k, **options)

    async def alearn(
        self,
        run: Runs,
        *,
        model: AnyModel | None = None,
        record_only: bool = False,
        **options: Unpack[keywords.Extract],
    ) -> Banking:
        """`learn`, off the event loop. An async model function runs on the loop."""
        from rbank.llm.waiting import off_the_loop

        def learn(teacher: Model | None) -> Banking:
            return self.learn(run, model=teacher, record_only=record_only, **options)

        return await off_the_loop(learn, model, self._base_url)

    @redacting
    def learn_new(
        self,
        *files: str | Path,
        model: AnyModel | None = None,
        processes: int = 1,
        dry_run: bool = False,
        check: bool = True,
        progress: Progress = silent,
        **options: Unpack[keywords.Learn],
    ) -> Learning:
        """Learn only what is new since last time, in these files or else in the project's sessions."""
        from rbank.extract.settings import settings_from
        from rbank.learn.learn import Learner

        learner = Learner(
            self.pools.learned, settings_from(options), self._model(model), dry_run, processes, progress
        )
        if files:
            result = learner.learn_files([str(file) for file in files])
        else:
            result = learner.learn_history(self.pools.enclosing_project())
        raise_problems(result.problems if check else ())
        return result

    @redacting
    def status(self) -> Stock:
        """What the pools have learned and given, and which mistakes have stopped."""
        from rbank.learn.stock import take_stock

        return take_stock(self.pools.searched())

    @operation
    def extract_prompt(self, runs: Runs, **options: Unpack[keywords.Extract]) -> str:
        """The prompt that asks for a run's lessons, to send to a model yourself. `bank` takes the reply."""
        from rbank.extract.run import extract_prompt

        return extract_prompt(runs, options)

    @redacting
    def report(
        self,
        runs: Runs | None = None,
        *,
        fail_on: Sequence[str] = (),
        progress: Progress = silent,
        **options: Unpack[keywords.Reflect],
    ) -> Reflection:
        """What `reflect` finds, as typed records, with whatever could not be read or checked."""
        from rbank.reflect.findings import ReflectSettings
        from rbank.reflect.run import reflect_on

        store = self.pools.with_runs() if runs is None else self.pools.main
        return reflect_on(store, runs, ReflectSettings(**options), fail_on, progress)

    @operation
    def build_index(self, *, require_pool: bool = False, progress: Progress = silent) -> None:
        """Do now any long work that a search would start with. `require_pool` refuses an empty pool."""
        if require_pool:
            self.pools.require()
        if require_pool or self._retriever.needs_long_build():
            self._retriever.sync(progress, require_lessons=require_pool)

    # Looking after the lessons. An id is a lesson's memory id or its key.

    @redacting
    def add(
        self,
        content: str,
        *,
        title: str | None = None,
        description: str | None = None,
        always: bool = False,
        on_error: str | Sequence[str] = (),
        task_type: str | None = None,
        by_agent: bool = False,
        dry_run: bool = False,
        **labels: Unpack[keywords.Labels],
    ) -> Addition:
        """Bank one lesson. One `by_agent` is no user's rule, and is only proposed if standing or risky."""
        from rbank.bank.replies import Labels
        from rbank.curate.add import Draft, add

        draft = Draft(content, title, description, always, on_error, task_type, by_agent)
        return add(self.pools.main, draft, Labels(**labels), dry_run=dry_run)

    @redacting
    def list(
        self,
        text: str | None = None,
        *,
        sort: str = "pool",
        limit: int = 0,
        brief: bool = False,
        **filters: Unpack[keywords.Filters],
    ) -> Listing:
        """The lessons in use, or those in a `state`. `brief` leaves out long texts and second copies."""
        from rbank.curate.browse import Filters, list_pools

        return list_pools(self.pools, Filters(text, **filters), sort, limit, brief=brief)

    @redacting
    def show(self, memory_id: str) -> Details:
        """A lesson, where it came from, and what the recorded runs say about it."""
        from rbank.curate.browse import show

        return show(self.pools, memory_id)

    @redacting
    def episode(self, run_id: str) -> dict[str, Any] | None:
        """The facts of one run, if they are recorded."""
        from rbank.curate.browse import find_episode

        return find_episode(self.pools, run_id)

    @redacting
    def edit(
        self,
        memory_id: str,
        content: str | None = None,
        *,
        dry_run: bool = False,
        **changes: Unpack[keywords.Changes],
    ) -> Edited:
        """Reword a lesson, or change when it is given."""
        from rbank.curate.edit import Changes
        from rbank.curate.homes import edit_at_home

        return edit_at_home(self.pools, memory_id, Changes(content=content, **changes), dry_run=dry_run)

    @redacting
    def forget(self, *ids: str, episodes_before: str | None = None, dry_run: bool = False) -> Forgetting:
        """Remove lessons and ban them, or prune old episodes."""
        from rbank.curate.homes import forget_at_home

        return forget_at_home(self.pools, ids, episodes_before, dry_run=dry_run)

    @redacting
    def lift(self, *ids: str, dry_run: bool = False) -> builtins.list[str]:
        """Let forgotten lessons be banked again, and get their ids."""
        from rbank.curate.homes import lift_at_home

        return lift_at_home(self.pools, ids, dry_run=dry_run)

    @redacting
    def feedback(self, memory_id: str, vote: str, *, dry_run: bool = False) -> Feedback:
        """Vote "helpful" or "harmful", and get the lesson's votes so far."""
        from rbank.curate.homes import feedback_at_home

        return feedback_at_home(self.pools, memory_id, vote, dry_run=dry_run)

    @redacting
    def review(
        self, *, accept: str | Sequence[str] = (), reject: str | Sequence[str] = (), dry_run: bool = False
    ) -> Review:
        """Put proposed lessons into use, or ban them. `list(state="proposed")` has those that wait."""
        from rbank.curate.homes import review_at_home

        return review_at_home(self.pools, accept, reject, dry_run=dry_run)

    @redacting
    def consolidate(
        self,
        *,
        model: AnyModel | None = None,
        budget: int | None = None,
        jobs: int = 4,
        max_calls: int = 1000,
        dry_run: bool = False,
        check: bool = True,
        progress: Progress = silent,
    ) -> Consolidation:
        """Merge lessons that have the same text. A model also shortens the bank to `budget` characters."""
        from rbank.curate.consolidate import consolidate

        store = existing(self.pools.main)
        writer = self._model(model)
        if writer is None:
            return consolidate(store, dry_run=dry_run, progress=progress)
        from rbank.curate.rewrite import consolidate_with_model
        from rbank.inject.block import BUDGET

        budget = BUDGET if budget is None else budget
        result = consolidate_with_model(
            store, writer, budget, jobs, max_calls, dry_run=dry_run, progress=progress
        )
        raise_problems(result.problems if check else ())
        return result

    @redacting
    def undo_consolidation(self, *, dry_run: bool = False) -> builtins.list[StoredLesson]:
        """Take back the latest consolidation, and get the lessons that came back."""
        from rbank.curate.consolidate import undo

        return undo(existing(self.pools.main), dry_run=dry_run)

    @redacting
    def merge(self, *pools: str | Path, dry_run: bool = False) -> Merging:
        """Bring in other pools' lessons, episodes, contexts, votes and bans."""
        from rbank.curate.merge import merge_into

        return merge_into(self.pools.main, [existing(open_store(pool)) for pool in pools], dry_run=dry_run)

    @redacting
    def publish(
        self,
        *ids: str,
        episodes: bool = False,
        confirm: Callable[[Publication], bool] | None = None,
        dry_run: bool = False,
    ) -> Publication:
        """Copy the personal pool's lessons to the team's. `confirm` is first shown what would go."""
        from rbank.curate.publish import publish

        personal, team = self.pools.personal_and_team()
        return publish(personal, team, ids, episodes=episodes, confirm=confirm, dry_run=dry_run)

    # Measuring the lessons.

    @operation
    def eval(
        self,
        tasks: Tasks,
        agent_command: str,
        *,
        progress: Progress = silent,
        **options: Unpack[keywords.Eval],
    ) -> Evaluation:
        """Run an agent on each task with and without memory, bank the runs, and say whether lessons help."""
        return self.prepare_eval(tasks, agent_command, **options).run(progress)

    @operation
    def prepare_eval(self, tasks: Tasks, agent_command: str, **options: Unpack[keywords.Eval]) -> Evaluator:
        """`eval` in two steps: `.plan()` says how many runs it would make, and `.run()` makes them."""
        from rbank.evaluate.run import Evaluator
        from rbank.evaluate.settings import EvalSettings

        return Evaluator(self.pools, self._retriever, tasks, EvalSettings(agent_command, **options))

    @redacting
    def prune(
        self, *, yes: bool = False, confirm: Callable[[Case], bool] | None = None, dry_run: bool = False
    ) -> Pruning:
        """Take out of use the lessons that hurt or are stale. A user's rule needs `yes`, or `confirm`."""
        from rbank.curate.prune import prune

        return prune(self.pools, lambda case: yes or bool(confirm and confirm(case)), dry_run=dry_run)

    @redacting
    def undo_pruning(self, *, dry_run: bool = False) -> builtins.list[StoredLesson]:
        """Put back what the latest pruning took, and get those lessons."""
        from rbank.curate.prune import undo

        return undo(self.pools, dry_run=dry_run)

    # Working memory.

    @operation
    def context(self, name: str = "default") -> Context:
        """A working memory's fields."""
        from rbank.context.memory import read_context

        return read_context(self.pools.main, name)

    @operation
    def context_text(self, name: str = "default", *, budget: int | None = None) -> str:
        """A working memory, ready for a prompt."""
        from rbank.context.render import BUDGET, render_context

        return render_context(self.context(name), BUDGET if budget is None else budget)

    @operation
    def handoff(self, name: str = "default", *, budget: int | None = None) -> str:
        """The little of a working memory that a delegate needs."""
        from rbank.context.render import HANDOFF_BUDGET, render_handoff

        return render_handoff(self.context(name), HANDOFF_BUDGET if budget is None else budget)

    @operation
    def remember(self, field: str, *texts: str, context: str = "default") -> Change:
        """Add to a field of working memory, such as "constraints"."""
        from rbank.context.memory import add_entries

        return add_entries(self.pools.main, context, field, texts)

    @operation
    def unremember(self, field: str, *texts: str, context: str = "default") -> Change:
        """Take entries out of a field of working memory."""
        from rbank.context.memory import remove_entries

        return remove_entries(self.pools.main, context, field, texts)

    @operation
    def fold(
        self, text: str | Mapping[str, Any] | None = None, *, file: str | Path = "", context: str = "default"
    ) -> Change:
        """Fold into working memory a reflection, loop state, a handoff or a report, or a file of one."""
        from rbank.context.fold import given_updates
        from rbank.context.memory import fold_updates

        return fold_updates(self.pools.main, context, given_updates(text, file))

    @operation
    def clear_context(self, *fields: str, context: str = "default") -> Change:
        """Empty these fields of a working memory, or all."""
        from rbank.context.memory import clear_context

        return clear_context(self.pools.main, context, fields)

    def _model(self, model: AnyModel | None) -> Model | None:
        from rbank.llm.backends import as_model

        return as_model(model, self._base_url)

    @cached_property
    def _retriever(self) -> Retriever:
        from rbank.retrieve.retriever import Retriever

        return Retriever(self.pools.searched(), self._embedder, self._base_url)

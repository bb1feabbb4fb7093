"""rbank for people who write their own agent loop. Each method is one of the commands' operations."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rbank.context import memory
from rbank.context.fields import DEFAULT_NAME, Context
from rbank.errors import RbankError
from rbank.inject.block import BUDGET, Injection
from rbank.inject.holdout import draw
from rbank.inject.recall import Request, recall
from rbank.pool.curation import Votes
from rbank.pool.items import StoredLesson
from rbank.pool.store import DEFAULT_POOL, open_store
from rbank.retrieve.retriever import Hit, Retriever
from rbank.text.redact import redact

if TYPE_CHECKING:
    from rbank.bank.change import Banking
    from rbank.llm.model import Model
    from rbank.transcripts.transcript import Transcript

# A transcript file, a list of OpenAI or Anthropic messages, or an object with such a list as `messages`.
Run = str | Path | Sequence[Mapping[str, Any]] | Mapping[str, Any]


class Bank:
    """A pool, always as it is now. Keep one and share it between threads. Faults raise RbankError.

    Methods that write import their operation when first called, so that a reader starts quickly.
    """

    def __init__(
        self,
        pool: str | Path = DEFAULT_POOL,
        *,
        also: Sequence[str | Path] = (),
        embedder: str | None = None,
        base_url: str | None = None,
    ) -> None:
        """`pool` is read and written; the pools in `also` are only searched."""
        self._store = open_store(pool)
        self._retriever = Retriever(
            [self._store, *map(open_store, also)], embedder=embedder, base_url=base_url
        )

    def retrieve(
        self,
        query: str,
        k: int = 1,
        *,
        min_score: float | None = None,
        exclude_task: str | Collection[str] = (),
    ) -> list[Hit]:
        """The past tasks most like this one, with their lessons. Empty if none is relevant."""
        hits = self._retriever.search(query, k, min_score, exclude_task)
        return [hit._replace(query=redact(hit.query), lessons=_redacted(hit.lessons)) for hit in hits]

    def inject(
        self,
        query: str = "",
        k: int = 1,
        *,
        budget: int = BUDGET,
        min_score: float | None = None,
        all: bool = False,
        standing: bool | None = None,
        standing_budget: int | None = None,
        task_type: str | None = None,
        invite: bool = False,
        error: str | None = None,
        command: str | None = None,
        tool: str | None = None,
        exclude_task: str | Collection[str] = (),
        context: str | None = None,
        holdout: float | None = None,
        seed: object = None,
    ) -> Injection:
        """The block for a prompt, in `.text`: the standing lessons, then those for the task in `query`.

        `standing=True` gives only the first part and `False` only the second. `context` names a working
        memory to add. With `error`, the output of a failed `command` or `tool`, it gives only its lessons.
        """
        request = Request(
            query=query,
            k=k,
            min_score=min_score,
            whole_bank=all,
            standing=standing,
            task_type=task_type,
            invite=invite,
            error=error,
            command=command,
            tool=tool,
            exclude_task=exclude_task,
            budget=budget,
            standing_budget=standing_budget,
            context=self.context(context) if context else None,
            holdout=draw(holdout, error or query, seed),
        )
        result = recall(self._retriever, request)
        return result._replace(
            used=_redacted(result.used),
            dropped=_redacted(result.dropped),
            withheld=_redacted(result.withheld),
        )

    def add(
        self,
        content: str,
        *,
        title: str | None = None,
        description: str | None = None,
        query: str | None = None,
        task_id: str | None = None,
        outcome: str | None = None,
    ) -> "Banking":
        """Bank one lesson."""
        from rbank.bank.replies import Labels
        from rbank.curate.add import add

        return add(self._store, content, title, description, Labels(query, task_id, outcome))

    def bank(
        self, text: str, *, query: str | None = None, task_id: str | None = None, outcome: str | None = None
    ) -> "Banking":
        """Bank what `rbank bank` takes, such as a model's reply. A bad line raises; the rest is banked."""
        from rbank.bank.add import bank
        from rbank.bank.inputs import read_input
        from rbank.bank.replies import Labels

        records = read_input(
            text.removeprefix("\ufeff").replace("\r\n", "\n"), "the text", Labels(query, task_id, outcome)
        )
        return _unless(records.problems, bank(self._store, records.experiences, records.episodes))

    def learn(
        self,
        run: Run,
        *,
        outcome: str | None = None,
        task_id: str | None = None,
        task_type: str | None = None,
        agent: str | None = None,
        model: "Model | None" = None,
        trust_user: bool = False,
    ) -> "Banking":
        """Bank a run's lessons and its episode. A failed model call raises, after the episode is banked.

        `trust_user` says that the run's user owns the project, so that their rules become lessons.
        """
        from rbank.bank.add import bank
        from rbank.bank.replies import Labels
        from rbank.extract.learn import learn
        from rbank.extract.settings import Settings

        settings = Settings(Labels(task_id=task_id, outcome=outcome), task_type, agent, trust_user=trust_user)
        learned = learn(_read_runs(run), settings, model)
        return _unless(learned.failures, bank(self._store, learned.experiences))

    def feedback(self, memory_id: str, vote: str) -> Votes:
        """Vote "helpful" or "harmful", and get the lesson's votes so far."""
        from rbank.curate.edit import give_feedback

        return give_feedback(self._store, memory_id, vote)[1]

    def context(self, name: str = DEFAULT_NAME) -> Context:
        """A working memory."""
        return memory.read_context(self._store, name)

    def remember(self, field: str, *texts: str, context: str = DEFAULT_NAME) -> memory.Change:
        """Add to a field of working memory, such as "constraints"."""
        return memory.add_entries(self._store, context, field, texts)

    def unremember(self, field: str, *texts: str, context: str = DEFAULT_NAME) -> memory.Change:
        """Take entries out of a field of working memory."""
        return memory.remove_entries(self._store, context, field, texts)

    def reflect(self) -> dict[str, Any]:
        """The report on the pool's episodes, as `rbank reflect --json` gives it."""
        from rbank.reflect.inputs import read_pool
        from rbank.reflect.report import reflect

        return reflect(read_pool(self._store)).to_json()


def _read_runs(run: Run) -> "list[Transcript]":
    from rbank.transcripts.read import read_messages, read_transcripts

    return read_transcripts(str(run)) if isinstance(run, str | Path) else read_messages(run)


def _redacted(lessons: list[StoredLesson]) -> list[StoredLesson]:
    return [_redacted_lesson(lesson) for lesson in lessons]


@lru_cache(1024)
def _redacted_lesson(lesson: StoredLesson) -> StoredLesson:
    return lesson._replace(
        title=redact(lesson.title),
        description=redact(lesson.description),
        content=redact(lesson.content),
        sources=tuple(source._replace(query=redact(source.query)) for source in lesson.sources),
        on_error=tuple(each._replace(error=redact(each.error)) for each in lesson.on_error),
    )


def _unless(failures: Sequence[str], result: "Banking") -> "Banking":
    if failures:
        raise RbankError("; ".join(failures[:3]))
    return result

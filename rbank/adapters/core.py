"""What every adapter does: gives lessons before each model call, and learns when the run has ended.

Lessons go into what the model is sent, and not into the conversation's messages.
"""

import asyncio
import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, TypeVar

from rbank.api import Bank
from rbank.errors import RbankError
from rbank.extract.facts import checked_reward
from rbank.inject.block import BUDGET
from rbank.llm.model import AnyModel
from rbank.system.program import is_silenced
from rbank.text.memory_tag import opening_tag
from rbank.text.redact import redact
from rbank.transcripts.message import Message
from rbank.transcripts.read import read_messages
from rbank.transcripts.requests import split_requests
from rbank.transcripts.step import Step
from rbank.transcripts.transcript import Transcript

T = TypeVar("T")
log = logging.getLogger("rbank")


class Options(TypedDict, total=False):
    task_type: str | None
    agent: str | None
    k: int
    budget: int
    model: AnyModel | None
    # Takes the framework's result.
    reward: Callable[[Any], float | None] | None
    trust_user: bool
    record_only: bool


class RunSoFar(TypedDict):
    """One run so far. It is plain data, since a framework may save it between steps."""

    id: str
    began: float
    task: str | None
    # The block for the system prompt.
    start: str
    # The block for each tool result that has been looked at, or "".
    results: dict[str, str]
    # The opening tags of all blocks given.
    given: list[str]


class Ending(NamedTuple):
    # This run's messages without those of earlier turns, in any shape that `learn` reads.
    messages: Any
    # The framework's result. None if the run raised.
    result: Any = None
    # It raised because the agent ran out of turns or retries.
    gave_up: bool = False
    # It was cancelled, or may yet go on. No model is asked, so that nobody waits and nothing is paid twice.
    cut_short: bool = False


class ResultNames:
    """Names the tool results of one conversation, in order. Some models use one call id again and again."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, call_id: str) -> str:
        self._seen[call_id] += 1
        return f"{call_id}#{self._seen[call_id]}"


def begin(run_id: str | None = None) -> RunSoFar:
    return RunSoFar(
        id=run_id or uuid.uuid4().hex, began=time.time(), task=None, start="", results={}, given=[]
    )


def is_cancellation(error: BaseException) -> bool:
    """A cancelled task, a closed stream or Ctrl-C."""
    return not isinstance(error, Exception)


def joined(text: str | None, block: str) -> str:
    return f"{text}\n\n{block}" if text else block


def from_last(messages: Sequence[T], is_first: Callable[[T], bool]) -> Sequence[T]:
    """The messages from the last that passes the test, or else all."""
    starts = [at for at, message in enumerate(messages) if is_first(message)]
    return messages[starts[-1] :] if starts else messages


@contextmanager
def faults_logged(doing: str) -> Iterator[None]:
    """A fault of rbank's must not fail the user's run."""
    try:
        yield
    except RbankError as error:
        log.warning("rbank could not %s: %s", doing, error)
    except Exception as error:
        log.warning("rbank could not %s: %s", doing, redact(f"{type(error).__name__}: {error}"))
        log.debug("the fault in full", exc_info=True)


class Core:
    """It holds nothing of any one run, so runs may share it."""

    def __init__(
        self,
        bank: Bank | str | Path,
        *,
        task_type: str | None = None,
        agent: str | None = None,
        k: int = 1,
        budget: int = BUDGET,
        model: AnyModel | None = None,
        reward: Callable[[Any], float | None] | None = None,
        trust_user: bool = False,
        record_only: bool = False,
    ) -> None:
        self.bank = bank if isinstance(bank, Bank) else Bank(bank)
        self._task_type, self._k, self._budget, self._reward = task_type, k, budget, reward
        self._learning = {
            "task_type": task_type,
            "agent": agent,
            "model": model,
            "trust_user": trust_user,
            "record_only": record_only,
        }

    def advise(self, run: RunSoFar, messages: Any) -> None:
        """Bring `run` up to date with the messages that the model is about to be sent."""
        if is_silenced():
            return
        with faults_logged("give lessons"):
            transcript = read_messages(messages)[0]
            if run["task"] is None:
                self._give_at_start(run, transcript)
            self._give_at_errors(run, transcript)

    async def aadvise(self, run: RunSoFar, messages: Any) -> None:
        await asyncio.to_thread(self.advise, run, messages)

    def learn(self, run: RunSoFar, ending: Ending | None) -> None:
        if ending and _has_begun(run):
            with faults_logged("learn from the run"):
                self.bank.learn(ending.messages, **self._facts(run, ending))

    async def alearn(self, run: RunSoFar, ending: Ending | None) -> None:
        if ending and ending.cut_short:
            # The work goes on in its thread even if this task is cancelled again.
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self.learn, run, ending))
        elif ending and _has_begun(run):
            with faults_logged("learn from the run"):
                facts = await asyncio.to_thread(self._facts, run, ending)
                await self.bank.alearn(ending.messages, **facts)

    def _give_at_start(self, run: RunSoFar, transcript: Transcript) -> None:
        # After "yes, go on", the task is still the one before.
        run["task"] = task = split_requests(transcript)[-1].text
        block = self.bank.inject(task, self._k, budget=self._budget, task_type=self._task_type)
        if block.projects:
            log.warning("rbank left out the lessons of several projects; name one with `task_type`")
        if block.text:
            run["start"] = block.text
            run["given"].append(opening_tag(block.marker))

    def _give_at_errors(self, run: RunSoFar, transcript: Transcript) -> None:
        steps = {step.result_at: step for step in transcript.steps if step.result}
        asked_at = max((at for at, message in enumerate(transcript.messages) if message.typed), default=0)
        names = ResultNames()
        for at, message in enumerate(transcript.messages):
            if message.role != "tool_result":
                continue
            name = names.next(message.call_id)
            if at >= asked_at and name not in run["results"]:
                run["results"][name] = self._block_for(run, message, steps.get(at))

    def _block_for(self, run: RunSoFar, result: Message, step: Step | None) -> str:
        """A result has no step where a server keeps the history, and with it the call."""
        if not (step.failed if step else result.failed):
            return ""
        command = step.command.text if step and step.command else None
        block = self.bank.inject(
            error=result.text,
            command=command,
            tool=result.tool or None,
            budget=self._budget,
            task_type=self._task_type,
        )
        if not block.text or block.text in run["results"].values():
            return ""
        run["given"].append(opening_tag(block.marker))
        return block.text

    def _facts(self, run: RunSoFar, ending: Ending) -> dict[str, Any]:
        facts = {
            "id": run["id"],
            "query": run["task"] or None,
            "time": run["began"],
            "duration": max(round(time.time() - run["began"], 3), 0),
            "injected": run["given"],
            "outcome": "failure" if ending.gave_up else None,
        }
        if ending.cut_short:
            facts["model"] = None
        if self._reward and ending.result is not None:
            with faults_logged("get the run's reward"):
                reward = self._reward(ending.result)
                facts["reward"] = None if reward is None else checked_reward(reward)
        return self._learning | facts


def _has_begun(run: RunSoFar) -> bool:
    """Whether it got as far as the model, with rbank not silenced."""
    return run["task"] is not None and not is_silenced()

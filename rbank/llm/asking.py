"""A batch's model calls: cached, capped and counted."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from rbank.errors import NoLessonError
from rbank.llm import answers
from rbank.llm.model import AccessError, Answer, Model, ModelError

T = TypeVar("T")


class SkippedError(ModelError):
    """The call was not made, since the batch has reached its cap or lost its access to the model."""


@dataclass
class Usage:
    calls: int = 0
    # Answers that an earlier call had paid for.
    cached: int = 0
    characters: int = 0
    # None unless the model reports them.
    tokens: int | None = None


class Asker:
    """Safe to share between threads."""

    def __init__(self, model: Model, max_calls: int) -> None:
        self.model, self.usage = model, Usage()
        # Set once the model has refused the key, or said that its quota is spent.
        self.locked_out = False
        self._max_calls = max_calls
        self._lock = threading.Lock()

    def ask(
        self,
        prompt: str,
        read: Callable[[Answer], T],
        *,
        again: str | None = None,
        is_whole: Callable[[T], bool] = lambda result: True,
    ) -> T:
        """What `read` makes of the answer. If it raises NoLessonError, `again` is asked in its place.

        `is_whole` keeps an answer out of the cache if reading it showed that it was cut off.
        """
        if kept := answers.recall(self.model, prompt):
            with suppress(NoLessonError):
                result = read(kept)
                with self._lock:
                    self.usage.cached += 1
                return result
        try:
            answer, result = self._call(prompt, read)
        except NoLessonError:
            if again is None:
                raise
            answer, result = self._call(again, read)
        if is_whole(result):
            # Under the first prompt, so that a rerun pays for neither.
            self._keep(prompt, answer)
        return result

    def stop(self) -> None:
        """End the calls under way, and make no more."""
        self._max_calls = 0
        self.model.stop()

    def _keep(self, prompt: str, answer: Answer) -> None:
        answers.keep(self.model, prompt, answer)

    def _call(self, prompt: str, read: Callable[[Answer], T]) -> tuple[Answer, T]:
        with self._lock:
            if self.locked_out:
                raise SkippedError("not sent, since the model refused an earlier call's key or quota")
            if self.usage.calls >= self._max_calls:
                raise SkippedError(f"the cap of {self._max_calls:,} calls was reached")
            self.usage.calls += 1
            self.usage.characters += len(prompt)
        try:
            answer = self.model.ask(prompt)
        except AccessError:
            self.locked_out = True
            raise
        if answer.tokens is not None:
            with self._lock:
                self.usage.tokens = (self.usage.tokens or 0) + answer.tokens
        return answer, read(answer)


class DryRun(Asker):
    """Counts the calls that a batch would make, and makes none."""

    # It does for a verdict and for lessons, so that the batch goes on to its next call.
    ANY_ANSWER = Answer("Status: failure\n\nNo lessons.")

    def _keep(self, prompt: str, answer: Answer) -> None:
        """No model gave it."""

    def _call(self, prompt: str, read: Callable[[Answer], T]) -> tuple[Answer, T]:
        with self._lock:
            self.usage.calls += 1
            self.usage.characters += len(prompt)
        return self.ANY_ANSWER, read(self.ANY_ANSWER)

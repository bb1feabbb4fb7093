"""A batch's model calls: cached, capped and counted."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from rbank.errors import NoLessonError
from rbank.llm import answers
from rbank.llm.backends import Answer, Model, ModelError

T = TypeVar("T")


class CapError(ModelError):
    """The call was not made, since the batch has made all that it may."""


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
        self._max_calls = max_calls
        self._lock = threading.Lock()

    def ask(self, prompt: str, read: Callable[[Answer], T], *, again: str | None = None) -> T:
        """What `read` makes of the answer. If it raises NoLessonError, `again` is asked in its place."""
        if kept := answers.recall(self.model, prompt):
            with suppress(NoLessonError):
                result = read(kept)
                with self._lock:
                    self.usage.cached += 1
                return result
        return self._ask_afresh(prompt, read, again)

    def stop(self) -> None:
        """End the calls under way, and make no more."""
        self._max_calls = 0
        self.model.stop()

    def _ask_afresh(self, prompt: str, read: Callable[[Answer], T], again: str | None) -> T:
        try:
            answer, result = self._call(prompt, read)
        except NoLessonError:
            if again is None:
                raise
            answer, result = self._call(again, read)
        # Under the first prompt, so that a rerun pays for neither.
        answers.keep(self.model, prompt, answer)
        return result

    def _call(self, prompt: str, read: Callable[[Answer], T]) -> tuple[Answer, T]:
        with self._lock:
            if self.usage.calls >= self._max_calls:
                raise CapError(f"the cap of {self._max_calls:,} calls was reached")
            self.usage.calls += 1
            self.usage.characters += len(prompt)
        answer = self.model.ask(prompt)
        if answer.tokens is not None:
            with self._lock:
                self.usage.tokens = (self.usage.tokens or 0) + answer.tokens
        return answer, read(answer)


class DryRun(Asker):
    """Counts the calls that a batch would make, and makes none."""

    # It does for a verdict and for lessons, so that the batch goes on to its next call.
    ANY_ANSWER = Answer("Status: failure\n\nNo lessons.")

    def _ask_afresh(self, prompt: str, read: Callable[[Answer], T], again: str | None) -> T:
        with self._lock:
            self.usage.calls += 1
            self.usage.characters += len(prompt)
        return read(self.ANY_ANSWER)

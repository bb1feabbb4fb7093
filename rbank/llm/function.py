"""A model that is a Python function, plain or async, from a prompt to a reply."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable
from concurrent.futures import CancelledError, Future
from functools import cache

from rbank.llm.model import Answer, ModelError, ModelFunction, brief


class FunctionModel:
    # Nothing tells whether two functions stand for one model, so its answers are not cached.
    name = ""

    def __init__(
        self, function: ModelFunction, timeout: float, loop: asyncio.AbstractEventLoop | None = None
    ) -> None:
        """An async function runs on `loop`, since its client may belong to that loop."""
        self._function, self._timeout, self._loop = function, timeout, loop
        self._waiting: set[Future[str]] = set()
        self._stopped = False

    def ask(self, prompt: str) -> Answer:
        try:
            reply = self._function(prompt)
            text = self._wait_for(reply) if inspect.isawaitable(reply) else reply
        except CancelledError as error:
            raise ModelError("the model function's call was stopped") from error
        except ModelError:
            raise
        except Exception as error:
            cause = brief(f"{type(error).__name__}: {error}")
            raise ModelError(f"the model function raised {cause}") from error
        if not isinstance(text, str):
            raise ModelError(f"the model function must return its reply as a str, not {type(text).__name__}")
        if not text.strip():
            raise ModelError("the model function gave an empty reply")
        return Answer(text)

    def stop(self) -> None:
        """A plain function cannot be stopped, and is left to finish."""
        self._stopped = True
        for call in self._waiting.copy():
            call.cancel()

    def _wait_for(self, reply: Awaitable[str]) -> str:
        async def awaited() -> str:
            return await reply

        call = asyncio.run_coroutine_threadsafe(awaited(), self._loop or _spare_loop())
        self._waiting.add(call)
        # The call may have started, and `stop` come, before it was listed.
        if self._stopped:
            call.cancel()
        try:
            return call.result(self._timeout)
        except TimeoutError:
            if call.cancel():
                raise ModelError(f"the model function gave no reply within {self._timeout:g} s") from None
            raise
        finally:
            self._waiting.discard(call)


_starting = threading.Lock()


def _spare_loop() -> asyncio.AbstractEventLoop:
    """For callers without a loop. It lasts, so that a client can keep its connections between calls."""
    with _starting:
        return _start_loop()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="rbank-model", daemon=True).start()
    return loop

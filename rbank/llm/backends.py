"""Asking a model: an OpenAI-compatible endpoint, or any command that reads a prompt and prints a reply."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rbank.errors import RbankError
from rbank.system.files import decode
from rbank.system.program import INSIDE_MODEL_CALL
from rbank.text.plain import clip, one_line
from rbank.text.redact import redact

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Future

    from openai import AsyncOpenAI, OpenAI
    from openai.types.chat import ChatCompletion

DEFAULT_TIMEOUT = 180.0
# No tokenizer gets near this on prose or code, so a higher ratio means the server dropped text.
MOST_CHARACTERS_PER_TOKEN = 10
_STARTING = threading.Lock()


class ModelError(RbankError):
    """One call failed. Others may still succeed."""

    exit_code = 1


class Answer(NamedTuple):
    text: str
    # The model ran into its limit, so the end of the text is unfinished.
    cut_off: bool = False
    tokens: int | None = None


class Model(Protocol):
    # Tells one model's cached answers from another's.
    name: str

    def ask(self, prompt: str) -> Answer:
        """A reply that is not empty, or ModelError. Safe to call from several threads."""

    def stop(self) -> None:
        """End the calls that other threads are waiting for, each with ModelError."""


def choose_model(
    name: str | None, command: str | None, base_url: str | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Model | None:
    """The model that the user named, or None to work offline. A flag beats a variable."""
    if name and command:
        by_variable = (
            name == os.environ.get("RBANK_MODEL"),
            command == os.environ.get("RBANK_MODEL_COMMAND"),
        )
        if by_variable[0] == by_variable[1]:
            raise RbankError("both a model and a model command are set; give one")
        name, command = (None, command) if by_variable[0] else (name, None)
    if command:
        return CommandModel(command, timeout)
    if name and base_url and not re.match(r"(?i)https?://[^\s/]+(?:/\S*)?$", base_url):
        raise RbankError(f"{base_url!r} is not an address; write it as http://localhost:11434/v1")
    return EndpointModel(name, base_url or None, timeout) if name else None


class EndpointModel:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self.name = f"{model} at {base_url or 'OpenAI'}"
        self._model, self._base_url, self._timeout = model, base_url, timeout
        self._waiting: set[Future[ChatCompletion]] = set()

    def ask(self, prompt: str) -> Answer:
        import openai

        try:
            reply = self._complete(prompt)
            choice, usage = reply.choices[0], reply.usage
            text = choice.message.content or ""
            read, tokens = (usage.prompt_tokens or 0, usage.total_tokens) if usage else (0, None)
            dropped = read >= 1000 and len(one_line(prompt)) > read * MOST_CHARACTERS_PER_TOKEN
        except (TimeoutError, openai.APITimeoutError) as error:
            raise ModelError(f"{self.name} gave no reply within {self._timeout:g} s") from error
        except openai.APIConnectionError as error:
            raise ModelError(f"{self.name} cannot be reached; check --base-url and the server") from error
        except openai.OpenAIError as error:
            raise ModelError(f"{self.name}: {brief(str(error))}") from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{self.name} did not answer as a chat endpoint does") from error
        if dropped:
            raise ModelError(f"{self.name} read only {read} tokens of the prompt; raise its context length")
        if not isinstance(text, str) or not text.strip():
            raise ModelError(f"{self.name} gave an empty reply")
        return Answer(text, choice.finish_reason == "length", tokens if isinstance(tokens, int) else None)

    def stop(self) -> None:
        for future in self._waiting.copy():
            future.cancel()

    def _complete(self, prompt: str) -> "ChatCompletion":
        # The SDK's own time-out is for each read of each try. Only a coroutine can be ended as a whole.
        import asyncio
        from concurrent.futures import CancelledError

        with _STARTING:
            loop, client = _event_loop(), _async_client(self._base_url, _api_key(self._base_url))
        # No temperature or token limit: reasoning models refuse them.
        call = client.chat.completions.create(
            model=self._model, messages=[{"role": "user", "content": prompt}]
        )
        future = asyncio.run_coroutine_threadsafe(call, loop)
        self._waiting.add(future)
        try:
            return future.result(self._timeout)
        except CancelledError as error:
            raise ModelError("the call was stopped") from error
        finally:
            future.cancel()
            self._waiting.discard(future)


class CommandModel:
    def __init__(self, command: str, timeout: float) -> None:
        self.name = command
        self._timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()

    def ask(self, prompt: str) -> Answer:
        # The command is the user's own; the prompt goes only to its standard input.
        with subprocess.Popen(
            self.name,
            shell=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, INSIDE_MODEL_CALL: "1"},
            start_new_session=True,
        ) as process:
            self._running.add(process)
            try:
                out, err = process.communicate(prompt.encode(errors="replace"), self._timeout)
            except subprocess.TimeoutExpired as error:
                raise ModelError(f"the model command gave no reply within {self._timeout:g} s") from error
            finally:
                self._running.discard(process)
                if process.returncode is None:
                    _stop(process)
        if process.returncode:
            cause = brief((err or out).decode(errors="replace"))
            raise ModelError(f"the model command exited with {process.returncode}: {cause or 'no message'}")
        try:
            text = decode(out, "the model command's reply")
        except RbankError as error:
            raise ModelError(str(error)) from error
        if not text.strip():
            raise ModelError("the model command gave an empty reply")
        return Answer(text)

    def stop(self) -> None:
        # Each has a session of its own, which the terminal's Ctrl-C does not reach.
        for process in self._running.copy():
            _stop(process)


@lru_cache
def openai_client(base_url: str | None, timeout: float) -> "OpenAI":
    """The SDK's client, which retries 408, 409, 429 and 5xx and honours Retry-After."""
    from openai import OpenAI

    return OpenAI(base_url=base_url, api_key=_api_key(base_url), timeout=timeout)


def brief(message: str) -> str:
    return clip(one_line(redact(message[:10_000])), 300)


def _api_key(base_url: str | None) -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        raise RbankError("set OPENAI_API_KEY, or name a local endpoint with --base-url")
    # A local server wants no key, but the SDK wants one.
    return key or "none"


@lru_cache
def _async_client(base_url: str | None, key: str) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    return AsyncOpenAI(base_url=base_url, api_key=key, timeout=None)


@lru_cache
def _event_loop() -> "AbstractEventLoop":
    """One loop for all calls, in a thread of its own, since the caller may be inside another loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _stop(process: "subprocess.Popen[bytes]") -> None:
    # The shell's children too, or they would hold its pipes open.
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()

"""Asking a model: an OpenAI-compatible endpoint, or any command that reads a prompt and prints a reply."""

import os
import signal
import subprocess
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rbank.base.errors import RbankError
from rbank.base.text import clip, one_line
from rbank.services.files import decode
from rbank.services.redact import redact

if TYPE_CHECKING:
    from openai import OpenAI

DEFAULT_TIMEOUT = 180.0
# Set for a model command, so that an agent started by it sets off none of rbank's hooks.
INSIDE_MODEL_CALL = "RBANK_INSIDE_MODEL_CALL"
# No tokenizer gets near this on prose or code, so a higher ratio means the server dropped text.
MOST_CHARACTERS_PER_TOKEN = 10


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
    return EndpointModel(name, base_url, timeout) if name else None


class EndpointModel:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self.name = f"{model} at {base_url or 'OpenAI'}"
        self._model, self._base_url, self._timeout = model, base_url, timeout

    def ask(self, prompt: str) -> Answer:
        import openai

        try:
            # No temperature or token limit: reasoning models refuse them.
            reply = openai_client(self._base_url, self._timeout).chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}]
            )
            choice, usage = reply.choices[0], reply.usage
            text = choice.message.content or ""
        except openai.APITimeoutError as error:
            raise ModelError(f"{self.name} gave no reply within {self._timeout:g} s") from error
        except openai.OpenAIError as error:
            raise ModelError(f"{self.name}: {brief(str(error))}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise ModelError(f"{self.name} did not answer as a chat endpoint does") from error
        read = usage.prompt_tokens if usage else None
        if read and read >= 1000 and len(one_line(prompt)) > read * MOST_CHARACTERS_PER_TOKEN:
            raise ModelError(f"{self.name} read only {read} tokens of the prompt; raise its context length")
        if not isinstance(text, str) or not text.strip():
            raise ModelError(f"{self.name} gave an empty reply")
        return Answer(text, choice.finish_reason == "length", usage.total_tokens if usage else None)


class CommandModel:
    def __init__(self, command: str, timeout: float) -> None:
        self.name = command
        self._timeout = timeout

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
            try:
                out, err = process.communicate(prompt.encode(errors="replace"), self._timeout)
            except subprocess.TimeoutExpired as error:
                raise ModelError(f"the model command gave no reply within {self._timeout:g} s") from error
            finally:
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


@lru_cache
def openai_client(base_url: str | None, timeout: float) -> "OpenAI":
    """The SDK's client, which retries 408, 409, 429 and 5xx and honours Retry-After."""
    from openai import OpenAI

    key = os.environ.get("OPENAI_API_KEY")
    if not key and not base_url:
        raise RbankError("set OPENAI_API_KEY, or name a local endpoint with --base-url")
    # A local server wants no key, but the SDK wants one.
    return OpenAI(base_url=base_url, api_key=key or "none", timeout=timeout)


def brief(message: str) -> str:
    return clip(one_line(redact(message[:10_000])), 300)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    # The shell's children too, or they would hold its pipes open.
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()

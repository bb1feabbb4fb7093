"""What every model offers, and how a call fails."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol

from rbank.errors import RbankError
from rbank.text.plain import clip, one_line
from rbank.text.redact import redact

# Far more than any reply or batch of vectors, and little enough to hold in memory.
MOST_REPLY_BYTES = 16 * 2**20
TOO_MUCH = f"more than {MOST_REPLY_BYTES // 2**20} MiB"


class ModelError(RbankError):
    """One call failed. Others may still succeed."""

    exit_code = 1


class AccessError(ModelError):
    """The key is refused or its quota is spent, so every other call would fail too."""


class Answer(NamedTuple):
    text: str
    # Something other than the model ended the text, so its end is unfinished.
    cut_off: bool = False
    tokens: int | None = None


class Model(Protocol):
    # Tells one model's cached answers from another's. With none, they are not cached.
    name: str

    def ask(self, prompt: str) -> Answer:
        """A reply that is not empty, or ModelError. Safe to call from several threads."""

    def stop(self) -> None:
        """End the calls that other threads are waiting for, each with ModelError."""


ModelFunction = Callable[[str], str | Awaitable[str]]
# What a caller may give as a model. A name is one at an OpenAI-compatible endpoint.
AnyModel = Model | ModelFunction | str


def brief(message: str) -> str:
    """What a server or a command said, fit to be shown in an error."""
    return clip(one_line(redact(message[:10_000])), 300)

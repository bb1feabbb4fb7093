"""Which model the user named: one at an OpenAI-compatible endpoint, a command, or a function."""

import os
from typing import TYPE_CHECKING, cast

from rbank.errors import RbankError
from rbank.llm.model import AnyModel, Model

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

DEFAULT_TIMEOUT = 180.0


def choose_model(
    name: str | None, command: str | None, base_url: str | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Model | None:
    """The model that the user named, or None to work offline. A flag beats a variable."""
    if name and command:
        name_is_variable = name == os.environ.get("RBANK_MODEL")
        command_is_variable = command == os.environ.get("RBANK_MODEL_COMMAND")
        if name_is_variable == command_is_variable:
            raise RbankError("both a model and a model command are set; give one")
        if command_is_variable:
            command = None
    if command:
        from rbank.llm.command import CommandModel

        return CommandModel(command, timeout)
    if name:
        from rbank.llm.chat import ChatModel

        return ChatModel(name, base_url, timeout)
    return None


def as_model(
    model: AnyModel | None, base_url: str | None = None, loop: "AbstractEventLoop | None" = None
) -> Model | None:
    """Whatever a caller gave as a model. An async function will run on `loop`."""
    if model is None or isinstance(model, str):
        return choose_model(model, None, base_url)
    if hasattr(model, "ask") and hasattr(model, "stop"):
        return cast(Model, model)
    if not callable(model):
        raise RbankError(
            f"a model is a name, or a function from a prompt to its reply, not {type(model).__name__}"
        )
    from rbank.llm.function import FunctionModel

    return FunctionModel(model, DEFAULT_TIMEOUT, loop)

"""Which model the user named: one at an OpenAI-compatible endpoint, or a command."""

import os

from rbank.errors import RbankError
from rbank.llm.model import Model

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

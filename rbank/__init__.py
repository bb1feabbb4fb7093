"""Lets LLM agents learn from their own runs. `from rbank import Bank` is the Python API."""

# Nothing is imported here, not even `typing`: the program cannot yet catch a Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rbank.api import Bank
    from rbank.errors import RbankError
    from rbank.llm.backends import choose_model

__all__ = ["Bank", "RbankError", "choose_model"]

# Loaded when asked for: every command and hook imports this package.
_HOMES = {"Bank": "api", "RbankError": "errors", "choose_model": "llm.backends"}


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'rbank' has no attribute {name!r}")
    return getattr(import_module(f"rbank.{_HOMES[name]}"), name)

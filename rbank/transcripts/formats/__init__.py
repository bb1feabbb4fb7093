"""One module per format. To add a format, declare a `READER` in a new module, and name the module here."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from rbank.transcripts.wording import Wording, together

if TYPE_CHECKING:
    from rbank.transcripts.reader import Reader

# The first that matches a record reads the file, so the loosest test comes last.
MODULES = (
    "claude_code",
    "codex",
    "gemini",
    "tau2",
    "tau_bench",
    "swe_agent",
    "mini_swe_agent",
    "atif",
    "daedalus",
    "openhands",
    "openhands_sdk",
    "openhands_events",
    "pydantic_ai",
    "openai_agents",
    "langchain",
    "smolagents",
    "inspect_ai",
    "otel",
    "genai_messages",
    "cline",
    "chat",
)
# Hosts with a prompt hook keep their wording apart, so that the hook need not load their readers.
PROMPT_WORDINGS = ("claude_code_wording", "codex_wording", "gemini_wording")


def readers() -> Iterator["Reader"]:
    """Each is imported only when it is reached."""
    for name in MODULES:
        yield _module(name).READER


@cache
def any_wording() -> Wording:
    """Every host's wording together, for text that may come from any."""
    return together(reader.wording for reader in readers())


@cache
def prompt_wording() -> Wording:
    """The wording of every host that passes its prompts to a hook."""
    return together(_module(name).WORDING for name in PROMPT_WORDINGS)


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")

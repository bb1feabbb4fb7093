"""One module per format. To add a format, declare a `READER` in a new module, and name the module here."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from rbank.transcripts.reader import Reader
from rbank.transcripts.wording import Wording, together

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
    "cline",
    "chat",
)


def readers() -> Iterator[Reader]:
    """Each is imported only when it is reached."""
    for name in MODULES:
        yield import_module(f"{__name__}.{name}").READER


@cache
def any_wording() -> Wording:
    """Every host's wording together, for text that may come from any."""
    return together(reader.wording for reader in readers())

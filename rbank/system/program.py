"""rbank as a process: how another program starts it, and what it sets in its environment."""

import os
import sys

# Set for an agent that rbank starts: a model command, or the agent of `rbank eval`.
SILENT = "RBANK_SILENT"


def is_silenced() -> bool:
    """Whether hooks, the MCP server and adapters must give no lesson and learn nothing."""
    return bool(os.environ.get(SILENT))


def rbank_command() -> list[str]:
    # -P keeps the current folder off the import path, where a cloned repository could put its own `rbank`.
    return [sys.executable, "-P", "-m", "rbank"]


def spare_numpy_threads() -> None:
    """Starting them is half of numpy's import, and rbank needs none. A model command would inherit this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

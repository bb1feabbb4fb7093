"""rbank as a process: how another program starts it, and what it sets in its environment."""

import os
import sys
from pathlib import Path

from rbank.errors import RbankError

# Set for an agent that rbank starts: a model command, or the agent of `rbank eval`.
SILENT = "RBANK_SILENT"


def is_silenced() -> bool:
    """Whether hooks, the MCP server and adapters must give no lesson and learn nothing."""
    return bool(os.environ.get(SILENT))


def rbank_command() -> list[str]:
    # -P keeps the current folder off the import path, where a cloned repository could put its own `rbank`.
    return [_python(), "-P", "-m", "rbank"]


def require_lasting_installation() -> None:
    """Call it before `rbank_command` goes into another program's settings."""
    # By this tag a folder says that its content may be deleted. uv puts one in every environment too.
    for folder in Path(sys.prefix).parents:
        if os.path.exists(folder / "CACHEDIR.TAG"):
            raise RbankError(
                f"this rbank lives in a cache ({folder}), as under `uvx` or `pipx run`, so what it sets up "
                "would stop working.\nInstall it with `uv tool install` or `pipx install` first."
            )


def _python() -> str:
    """A virtual environment that is made again with a newer Python has `python`, but not `python3.11`."""
    plain = os.path.join(sys.prefix, "bin", "python")
    is_virtual = sys.prefix != sys.base_prefix
    return plain if is_virtual and os.path.exists(plain) else sys.executable


def spare_numpy_threads() -> None:
    """Starting them is half of numpy's import, and rbank needs none. A model command would inherit this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

"""rbank as a process: how another program starts it, and what it sets in its environment."""

import os
import sys

# Set for a model command, so that an agent started by it sets off none of rbank's hooks.
INSIDE_MODEL_CALL = "RBANK_INSIDE_MODEL_CALL"


def rbank_command() -> list[str]:
    # -P keeps the current folder off the import path, where a cloned repository could put its own `rbank`.
    return [sys.executable, "-P", "-m", "rbank"]


def spare_numpy_threads() -> None:
    """Starting them is half of numpy's import, and rbank needs none. A model command would inherit this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

"""How another program starts this very installation of rbank."""

import sys

# Set for a model command, so that an agent started by it sets off none of rbank's hooks.
INSIDE_MODEL_CALL = "RBANK_INSIDE_MODEL_CALL"


def rbank_command() -> list[str]:
    # -P keeps the current folder off the import path, where a cloned repository could put its own `rbank`.
    return [sys.executable, "-P", "-m", "rbank"]

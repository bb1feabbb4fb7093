"""Where hooks note their faults, since they may not show them. Most have none, so imports come late."""

import os
from contextlib import suppress
from pathlib import Path

from rbank.errors import RbankError
from rbank.system.folders import cache_folder
from rbank.text.plain import clip, one_line, printable

MOST_BYTES = 200_000


def log_path() -> Path:
    return cache_folder("logs") / "hooks.log"


def describe(fault: BaseException | str) -> str:
    from rbank.text.redact import redact

    text = str(fault) if isinstance(fault, RbankError | OSError | str) else repr(fault)
    return clip(one_line(printable(redact(text))), 600)


def log_fault(fault: BaseException | str) -> None:
    from rbank.text.times import stamp

    with suppress(OSError):
        path = log_path()
        if path.exists() and path.stat().st_size > MOST_BYTES:
            path.replace(path.with_suffix(".old"))
        with open(path, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.write(f"{stamp()} {describe(fault)}\n")


def recent_faults(count: int) -> list[str]:
    try:
        return log_path().read_text("utf-8", "replace").splitlines()[-count:]
    except OSError:
        return []

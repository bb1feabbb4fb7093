"""A cache of model answers, so that a rerun pays for no finished call."""

from contextlib import suppress
from pathlib import Path

from rbank.base.errors import RbankError
from rbank.base.text import digest
from rbank.services import jsonio
from rbank.services.files import replace_file
from rbank.services.folders import cache_folder
from rbank.services.models import Answer, Model
from rbank.services.redact import redact

FOLDER = "answers"


def recall(model: Model, prompt: str) -> Answer | None:
    """What this model said to this prompt before, if it was kept."""
    try:
        text, cut_off = jsonio.loads(_path(model, prompt).read_bytes())
    except (OSError, RbankError, TypeError, ValueError):
        return None
    return Answer(text, bool(cut_off)) if isinstance(text, str) else None


def keep(model: Model, prompt: str, answer: Answer) -> None:
    """Keep an answer that proved usable. One that did not is left out, so that a rerun asks again."""
    with suppress(OSError):
        replace_file(_path(model, prompt), jsonio.dumps([redact(answer.text), answer.cut_off]))


def _path(model: Model, prompt: str) -> Path:
    return cache_folder(FOLDER) / f"{digest(model.name, prompt, length=32)}.json"

"""A cache of model answers, so that a rerun pays for no finished call."""

import re
from contextlib import suppress
from pathlib import Path

from rbank.errors import RbankError
from rbank.llm.model import Answer, Model
from rbank.system import jsonio
from rbank.system.files import replace_file
from rbank.system.folders import cache_folder
from rbank.text.plain import digest
from rbank.text.redact import redact

FOLDER = "answers"


def recall(model: Model, prompt: str) -> Answer | None:
    """What this model said to this prompt before, if it was kept."""
    if not model.name:
        return None
    try:
        text = jsonio.loads(_path(model, prompt).read_bytes())
    except (OSError, RbankError):
        return None
    return Answer(text) if isinstance(text, str) else None


def keep(model: Model, prompt: str, answer: Answer) -> None:
    """Keep an answer that proved usable. One that was cut off is left out, so that a rerun asks again."""
    if model.name and not answer.cut_off:
        with suppress(OSError):
            replace_file(_path(model, prompt), jsonio.dumps(redact(answer.text)))


def drop_quoting(texts: list[str]) -> None:
    """Delete every kept answer that holds one of these texts, as Markdown or as JSON."""
    # Letters alone, since the layout and the escapes may differ.
    openings = [opening for text in texts if (opening := _letters(text.partition("\n")[0])[:60])]
    try:
        paths = list(cache_folder(FOLDER).iterdir()) if openings else []
    except OSError:
        return
    for path in paths:
        with suppress(FileNotFoundError):
            kept = _letters(path.read_text("utf-8", "replace"))
            if any(opening in kept for opening in openings):
                path.unlink()


def _letters(text: str) -> str:
    return re.sub(r"\\++(?:u[0-9a-fA-F]{4}|[nrt])?|[\W_]", "", text)


def _path(model: Model, prompt: str) -> Path:
    return cache_folder(FOLDER) / f"{digest(model.name, prompt, length=32)}.json"

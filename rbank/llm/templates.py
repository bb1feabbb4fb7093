"""Prompt templates: the user's own from RBANK_PROMPTS if there is one, else rbank's."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from rbank.errors import RbankError
from rbank.system.files import read_text
from rbank.system.folders import shipped

if TYPE_CHECKING:
    from jinja2 import Environment


def render(name: str, /, **values: object) -> str:
    """Fill in `prompts/<name>.j2`. Values stay text: they are never read as templates."""
    own = os.environ.get("RBANK_PROMPTS", "")
    if own and not os.path.isdir(own):
        raise RbankError(f"RBANK_PROMPTS names {own}, which is not a folder")
    path = _find(f"{name}.j2", own)
    source = read_text(path)
    # Importing Jinja takes longer than a whole search, and plain text renders as itself.
    if "{" not in source:
        return source.strip()
    try:
        return _environment(own).get_template(path.name).render(values).strip()
    except Exception as error:  # A user's template can raise anything.
        raise RbankError(f"{path}: the template failed: {error}") from error


def opening(name: str) -> str:
    """The fixed text with which every prompt from this template begins."""
    return read_text(_find(f"{name}.j2", os.environ.get("RBANK_PROMPTS", ""))).partition("{")[0].strip()


def _find(file_name: str, own: str) -> Path:
    if own and (path := Path(own, file_name)).exists():
        return path
    return shipped("prompts") / file_name


@lru_cache
def _environment(own: str) -> "Environment":
    from jinja2 import FunctionLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def load(name: str) -> tuple[str, str, object]:
        path = _find(Path(name).name, own)
        source = read_text(path)
        return source, str(path), lambda: read_text(path) == source

    return SandboxedEnvironment(
        loader=FunctionLoader(load),  # type: ignore[arg-type]
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

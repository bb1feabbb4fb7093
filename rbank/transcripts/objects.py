"""Turns what a program holds in memory into the JSON that a file would hold. No framework is imported."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum
from functools import lru_cache
from typing import Any

from rbank.errors import RbankError
from rbank.system import jsonio
from rbank.transcripts.formats import readers
from rbank.transcripts.formats.chat_messages import SPEAKERS


def as_json(run: object) -> bytes:
    if isinstance(run, bytes):
        return run
    if isinstance(run, str):
        return run.encode(errors="replace")
    try:
        if isinstance(run, Mapping) and "messages" in run:
            run = {**run, "messages": _listed(run["messages"])}
        return jsonio.dumps(_with_pairs_spelled_out(_plain(_listed(run), frozenset())))
    except RbankError:
        raise
    except Exception as error:
        # A framework's own code runs here, and may raise anything.
        raise RbankError(f"the messages cannot be read ({type(error).__name__}: {error})") from error


def _listed(messages: object) -> object:
    return list(messages) if isinstance(messages, Iterator | ValuesView) else messages


def _plain(value: Any, within: frozenset[int]) -> Any:
    """As dicts and lists. `within` holds the objects that lead here, since a state may refer to itself."""
    if isinstance(value, Enum):
        return _plain(value.value, within)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | bytearray) or id(value) in within:
        return None
    within |= {id(value)}
    if save := _saver(value.__class__):
        return _plain(save(value), within)
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump(), within)
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name, None), within) for each in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(each, within) for key, each in value.items()}
    if isinstance(value, Sequence | Set):
        return [_plain(each, within) for each in value]
    # A tool may return anything, and a state may hold a connection or a stream that must not be used up.
    has_text = any("__str__" in vars(base) for base in type(value).__mro__[:-1])
    return str(value) if has_text else None


@lru_cache(256)
def _saver(kind: type) -> Callable[[Any], object] | None:
    if kind in (dict, list, tuple):
        return None
    names = [f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in kind.__mro__]
    savers = {name: save for reader in readers() for name, save in reader.objects.items()}
    return next((savers[name] for name in names if name in savers), None)


def _with_pairs_spelled_out(saved: Any) -> Any:
    """LangChain lets a message be written as ("user", "Hello")."""
    entries = saved.get("messages") if isinstance(saved, dict) else saved
    if not isinstance(entries, list):
        return saved
    for position, entry in enumerate(entries):
        if isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str) and entry[0] in SPEAKERS:
            entries[position] = {"role": entry[0], "content": entry[1]}
    return saved

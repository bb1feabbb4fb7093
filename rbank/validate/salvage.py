"""Recovers the whole records of a pool that was cut short."""

import json
import re
import shutil
from itertools import count
from pathlib import Path
from typing import Any

from rbank.errors import RbankError
from rbank.pool.document import Pool
from rbank.pool.local import LocalStore
from rbank.pool.serialize import check_version
from rbank.system import files, jsonio
from rbank.text.plain import plural
from rbank.validate.problems import Problem

DECODER = json.JSONDecoder(parse_constant=jsonio.Exact)
NEXT_VALUE = re.compile(r"[^\s,:]")


def salvage(store: LocalStore, data: bytes) -> list[Problem]:
    """Replace the file, which held `data`, with what is whole in it. A copy is kept beside it."""
    text = data.decode(json.detect_encoding(data), "replace").lstrip()
    document = _whole_part(text, 0, "") if text.startswith("{") else {}
    if not isinstance(document.get("items"), list):
        return []
    try:
        check_version(document.get("format_version"))
    except RbankError as error:
        raise RbankError(f"{store.name}: {error}") from error
    pool = Pool(name=store.name)
    for name, section in document.items():
        pool.set_section(name, section)
    with store.locked() as target:
        if files.read_bytes(target) != data:
            return []
        copy = _free_name(target)
        shutil.copy(target, copy)
        files.replace_file(target, pool.to_bytes())
    lessons, episodes = len(document["items"]), len(document.get("episodes") or ())
    message = (
        f"recovered {plural(lessons, 'lesson')} and {plural(episodes, 'episode')}; "
        f"what stood after the cut is lost, and the damaged file is kept as {copy.name}"
    )
    return [Problem("broken-json", "$", message)]


def _whole_part(text: str, start: int, name: str) -> Any:
    """The list or object that opens at `start`, without the member in which the text ends."""
    is_object = text[start] == "{"
    members: list[Any] = []
    at = start + 1
    while found := NEXT_VALUE.search(text, at):
        at = found.start()
        try:
            member, at = DECODER.raw_decode(text, at)
        except ValueError:
            break
        members.append(member)
    if not is_object:
        return members
    # Keys and values alternate. These two objects hold sections, of which a part is worth having.
    is_in_a_value = len(members) % 2 == 1
    if is_in_a_value and name in ("", "curation") and text[at : at + 1] in ("[", "{"):
        members.append(_whole_part(text, at, members[-1]))
    return dict(zip(members[::2], members[1::2], strict=False))


def _free_name(pool: Path) -> Path:
    names = (pool.with_name(f"{pool.name}.damaged{number or ''}") for number in count())
    return next(name for name in names if not name.exists())

"""Validates pools, wherever they are kept."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.local import LocalStore
from rbank.pool.store import Store, open_store
from rbank.system import files
from rbank.validate.check import CUT_SHORT, check_pool
from rbank.validate.problems import Problem
from rbank.validate.repair import repair
from rbank.validate.salvage import salvage

# A rewrite could lose what these hide, or the pool does not open at all.
BEYOND_REPAIR = ("broken-json", "conflict-marker", "duplicate-key", "format-version")


class Validation(NamedTuple):
    pool: str
    problems: list[Problem]
    repairs: list[Problem]


class Verdict(NamedTuple):
    ok: bool
    pools: list[Validation]

    @property
    def problems(self) -> list[Problem]:
        return [problem for each in self.pools for problem in each.problems]


def validate_all(pools: Sequence[str | Path | Store], *, strict: bool = False, fix: bool = False) -> Verdict:
    """With `strict`, a warning fails them too."""
    results = []
    for pool in pools:
        locations = _pools_in(str(pool)) if isinstance(pool, str | Path) else [pool]
        results += [validate(location, fix=fix) for location in locations]
    severities = {problem.severity for result in results for problem in result.problems}
    return Verdict(not severities if strict else "error" not in severities, results)


def _pools_in(name: str) -> Sequence[str | Store]:
    if not os.path.isdir(name):
        return [name]
    return [path for path in files.list_inputs([name]) if path.endswith(".json")] or [name]


def validate(location: str | Store, *, fix: bool = False) -> Validation:
    if location == files.STDIN:
        if fix:
            raise RbankError("only a file can be fixed, not standard input")
        return Validation(files.display_name(files.STDIN), check_pool(files.read_bytes(files.STDIN)), [])
    store = open_store(location) if isinstance(location, str) else location
    data = _read(store)
    problems, repairs = check_pool(data), []
    if fix and isinstance(store, LocalStore) and any(each.message == CUT_SHORT for each in problems):
        repairs = salvage(store, data)
        problems = check_pool(_read(store))
    # A repair reads the pool again, and a large one must not be held twice.
    del data
    if fix and problems and not any(map(_blocks_repair, problems)):
        is_utf8 = all(problem.code != "encoding" for problem in problems)
        repairs += store.change(lambda pool: repair(pool, is_utf8=is_utf8))
        problems = check_pool(_read(store)) if repairs else problems
    return Validation(store.name, problems, repairs)


def _blocks_repair(problem: Problem) -> bool:
    whole_record = "." not in problem.where or problem.where.startswith("curation")
    return problem.code in BEYOND_REPAIR or (problem.code == "wrong-shape" and whole_record)


def _read(store: Store) -> bytes:
    if not (path := store.local_file()):
        raise RbankError(f"{store.name}: no such pool")
    return files.read_bytes(path)

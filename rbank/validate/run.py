"""Validates one pool, wherever it is kept."""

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


def validate(location: str, *, fix: bool = False) -> Validation:
    if location == files.STDIN:
        if fix:
            raise RbankError("--fix needs a file to mend, not standard input")
        return Validation(files.display_name(location), check_pool(files.read_bytes(location)), [])
    store = open_store(location)
    data = _read(store)
    problems, repairs = check_pool(data), []
    if fix and isinstance(store, LocalStore) and any(each.message == CUT_SHORT for each in problems):
        repairs = salvage(store, data)
        data = _read(store)
        problems = check_pool(data)
    if fix and problems and not any(map(_blocks_repair, problems)):
        repairs += store.change(lambda pool: repair(pool, data))
        problems = check_pool(_read(store)) if repairs else problems
    return Validation(store.name, problems, repairs)


def _blocks_repair(problem: Problem) -> bool:
    whole_record = "." not in problem.where or problem.where.startswith("curation")
    return problem.code in BEYOND_REPAIR or (problem.code == "wrong-shape" and whole_record)


def _read(store: Store) -> bytes:
    if not (path := store.local_file()):
        raise RbankError(f"{store.name}: no such pool")
    return files.read_bytes(path)

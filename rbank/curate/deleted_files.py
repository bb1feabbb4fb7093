"""Finds the lessons that name a file which the project has since deleted."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rbank.curate.git import run_git
from rbank.errors import RbankError
from rbank.pool.items import StoredLesson
from rbank.system.repositories import Checkout
from rbank.text.times import parse_time

PATH = re.compile(r"[\w./-]+")


class DeletedFiles:
    def __init__(self, checkout: Checkout) -> None:
        self._root, self._project = checkout.root, checkout.name

    def named_by(self, lesson: StoredLesson, banked_at: str) -> str | None:
        """A lesson that is newer than the deletion may well be about it, and is not stale."""
        if lesson.project not in ("", self._project):
            return None
        try:
            learned = parse_time(lesson.learned_at or banked_at).timestamp()
        except RbankError:
            return None
        for word in PATH.findall(lesson.content):
            path: str = word.rstrip(".").removeprefix("./")
            # A plain word, such as `test`, may be a file's name only by chance.
            is_path = "/" in path or "." in path
            if is_path and self._deleted_at.get(path, 0) > learned and self._is_gone(path):
                return path
        return None

    @cached_property
    def _deleted_at(self) -> dict[str, int]:
        log = ""
        # A repository with no commit has no log.
        with suppress(RbankError):
            flags = ("--diff-filter=D", "--no-renames", "--name-only", "--format=/%ct", "--no-show-signature")
            log = run_git(self._root, "-c", "core.quotePath=false", "log", *flags)
        deleted: dict[str, int] = {}
        time = 0
        for line in filter(None, log.split("\n")):
            if line.startswith("/"):
                time = int(line[1:])
            else:
                deleted.setdefault(line, time)
        return deleted

    def _is_gone(self, path: str) -> bool:
        """One that git now ignores, such as `.env`, has only stopped being tracked."""
        if Path(self._root, path).exists():
            return False
        with suppress(RbankError):
            return not run_git(self._root, "check-ignore", "--", path)
        return True

"""A pool in a file: changes are locked, atomic and on disk before they are reported."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rbank.errors import RbankError
from rbank.system import files

if TYPE_CHECKING:
    from rbank.pool.document import Pool

T = TypeVar("T")

LOCK_WAIT_SECONDS = 120
EDIT_ATTEMPTS = 5


class LocalStore:
    def __init__(self, path: Path, *, private: bool = False) -> None:
        self.name = str(path)
        self.path = path.absolute()
        self._folder_mode = 0o700 if private else 0o777

    def local_file(self) -> Path | None:
        return self.path if self._state() else None

    def read(self) -> "Pool":
        # Imported late: a search that the index answers never parses the pool.
        from rbank.pool.document import Pool

        return Pool(files.read_bytes(self.path) if self._state() else b"", self.name)

    def check_writable(self) -> None:
        target = self.path.resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        if not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
            raise RbankError(f"{self.name}: cannot be written (Permission denied)")

    def change(self, edit: "Callable[[Pool], T]") -> T:
        with self.locked() as target:
            return self._change_locked(target, edit)

    @contextmanager
    def locked(self) -> Iterator[Path]:
        """The pool's real file, with every other writer kept out."""
        from filelock import FileLock, Timeout

        self._state()
        # Every name for one file must take one lock, and a symlink must stay a symlink.
        target = self.path.resolve()
        try:
            target.parent.mkdir(mode=self._folder_mode, parents=True, exist_ok=True)
            with FileLock(target.with_name(f".{target.name}.lock")).acquire(LOCK_WAIT_SECONDS, 0.01):
                yield target
        except Timeout as error:
            raise RbankError(
                f"{self.name}: another process has held the lock for {LOCK_WAIT_SECONDS} s; try again"
            ) from error
        except OSError as error:
            raise RbankError(f"{self.name}: cannot be written ({error.strerror})") from error

    def _change_locked(self, target: Path, edit: "Callable[[Pool], T]") -> T:
        # One fixed name, so that the next writer clears what a killed one left.
        temporary = target.with_name(f".{target.name}.tmp")
        for _ in range(EDIT_ATTEMPTS):
            temporary.unlink(missing_ok=True)
            before = self._state()
            pool = self.read()
            result = edit(pool)
            if before and not pool.has_changed():
                return result
            try:
                files.stage(target, temporary, pool.pieces())
                # An editor or `git checkout` takes no lock.
                if self._state() == before:
                    files.commit(target, temporary)
                    return result
            finally:
                temporary.unlink(missing_ok=True)
        raise RbankError(f"{self.name}: another program keeps changing it; nothing was written")

    def _state(self) -> tuple[int, ...] | None:
        """Differs after any write; None if there is no file."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise RbankError(f"{self.name}: cannot be read ({error.strerror})") from error
        if self.path.is_dir():
            raise RbankError(f"{self.name}: is a folder; name a pool file")
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

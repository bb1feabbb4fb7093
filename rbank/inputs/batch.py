"""The files of one command: which of them are failures, and which runs `--only` chooses."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from rbank.errors import NoLessonError, RbankError
from rbank.system import files
from rbank.text.plain import plural

if TYPE_CHECKING:
    from rbank.inputs.read import Content

T = TypeVar("T")


class WrongKind(RbankError):
    """The file may be sound, but is not for this command."""


class NoReply(NoLessonError):
    """Text that holds no lesson, and shows no sign of having been meant to."""


class File(NamedTuple):
    path: str
    data: bytes
    # The user named it, and not just a folder that holds it.
    named: bool = True

    @property
    def name(self) -> str:
        return files.display_name(self.path)

    def content(self) -> "Content":
        # Imported late: `reflect` reads episode lines and pools without it.
        from rbank.inputs.read import Runs, read_any

        content = read_any(self.data, self.path)
        # In a folder these are common: the files that a host keeps about its sessions.
        if self.named and isinstance(content, Runs) and not (content.transcripts or content.notes):
            content.notes.append(f"{self.name}: the transcript has no messages yet, or only a warm-up")
        return content

    def refusal(self, content: "Content", wanted: str) -> WrongKind:
        from rbank.inputs.read import kind_of

        return WrongKind(f"{self.name}: this is {kind_of(content)}\nGive {wanted}.")


class BadInput(NamedTuple):
    path: str
    error: RbankError


class Batch:
    """Alone, a bad file is an error. Among several it is a failure, and the rest are read.

    In a folder, a file of another kind is only a bystander.
    """

    def __init__(self, names: Sequence[str] | None) -> None:
        self.paths = files.list_inputs(names)
        self.named = set(names or self.paths)
        self.alone = files.is_one_file(names)
        self._bystanders: list[BadInput] = []
        self._reply_places: set[tuple[str, str]] = set()

    def read(self, use: Callable[[File], T]) -> Iterator[T | BadInput]:
        """What `use` makes of each file. It raises WrongKind or NoReply for one that it has no use for."""
        for path in self.paths:
            try:
                yield use(File(path, files.read_expanded(path), path in self.named))
            except RbankError as error:
                if self.alone:
                    raise
                # The traceback would keep the file's content in memory.
                failure = BadInput(path, type(error)(str(error)))
                if isinstance(error, WrongKind | NoReply) and path not in self.named:
                    self._bystanders.append(failure)
                else:
                    yield failure
        if len(self._bystanders) == len(self.paths):
            raise self._bystanders[0].error
        yield from filter(self._is_failed_reply, self._bystanders)

    def found_reply(self, file: File) -> None:
        self._reply_places.add(_place(file.path))

    def notes(self) -> list[str]:
        """What to tell the user, once all has been read."""
        ignored = [failure.path for failure in self._bystanders if not self._is_failed_reply(failure)]
        if not ignored:
            return []
        return [f"ignored {plural(len(ignored), 'file')} of another kind, such as {ignored[0]}"]

    def _is_failed_reply(self, failure: BadInput) -> bool:
        """Text that lies among replies, and is named like them, was meant to be one."""
        return isinstance(failure.error, NoReply) and _place(failure.path) in self._reply_places


class RunChoice:
    """Runs by their number from 1, their id or their task's id. With none named, every run."""

    def __init__(self, only: Collection[str]) -> None:
        self.only = set(only)
        self.seen = self.chosen = 0

    def takes(self, *ids: str | None) -> bool:
        """Whether the next run, which has these ids, is wanted."""
        self.seen += 1
        wanted = not self.only or not self.only.isdisjoint((str(self.seen), *ids))
        self.chosen += wanted
        return wanted


def _place(path: str) -> tuple[str, str]:
    return os.path.dirname(path), os.path.splitext(path)[1]

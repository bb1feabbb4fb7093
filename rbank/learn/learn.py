"""Learns what is new in some files, or in a project's sessions. With nothing new, little is imported."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from rbank.errors import RbankError
from rbank.extract.settings import DEFAULTS, Settings
from rbank.learn.job import Job, Learning
from rbank.learn.opening import start_of
from rbank.learn.record import Record, record_path, version_of
from rbank.learn.sessions import find_sessions
from rbank.pool.store import Store
from rbank.progress import Progress, silent
from rbank.system.files import is_one_file, list_inputs
from rbank.system.folders import private_folder
from rbank.system.projects import Project
from rbank.text.plain import digest

if TYPE_CHECKING:
    from rbank.llm.model import Model

LOCK_WAIT_SECONDS = 3600
# The agent that writes Claude Code's summary does no work of its own.
SUMMARIZER = "agent-acompact"


class Learner(NamedTuple):
    """Learns into one pool: offline, unless it has a model."""

    store: Store
    settings: Settings = DEFAULTS
    model: "Model | None" = None
    dry_run: bool = False
    # For a large history, offline. With more than one, the main script needs its `__main__` guard.
    processes: int = 1
    progress: Progress = silent

    def learn_files(self, names: Sequence[str]) -> Learning:
        """Files or folders, as `extract` takes them. A bad file raises only if it is the only one."""
        named, alone = set(names), is_one_file(names)
        return self._learn([Job(path, version_of(path), path in named, alone) for path in list_inputs(names)])

    def learn_history(self, project: Project) -> Learning:
        """The project's sessions in the folders of all three hosts."""
        labels = self.settings.labels
        if labels.query or labels.task_id or labels.outcome:
            raise RbankError("a query, a task id or an outcome describes one run; name its file")
        return self.learn_sessions(find_sessions(project), project)

    def learn_sessions(
        self,
        paths: Sequence[str],
        project: Project | None = None,
        given: Mapping[str, str] | None = None,
        last_reply: str = "",
        ended: bool = False,
    ) -> Learning:
        """Files of a host, of which one that is missing or empty is passed over.

        `given` has, by path, the opening tags of the blocks that a hook gave: not every host saves them.
        With one file, `last_reply` is the reply that its host may not have saved yet.
        Sessions that have `ended` are read whole.
        """
        given = given or {}
        paths = [path for path in paths if not os.path.basename(path).startswith(SUMMARIZER)]
        jobs = [
            Job(path, version_of(path), given=given.get(path, ""), last_reply=last_reply, ended=ended)
            for path in paths
        ]
        return self._learn([job for job in jobs if job.size], project)

    def _learn(self, jobs: list[Job], project: Project | None = None) -> Learning:
        result = Learning(files=len(jobs))
        if not self._new(jobs, Record(self.store, self.store.read())):
            return result
        if not self.dry_run:
            # Before any call is paid for.
            self.store.check_writable()
        with self._locked():
            # Another process may have learned them while this one waited.
            record = Record(self.store, self.store.read())
            self._read_and_bank(self._new(jobs, record), record, project, result)
        return result

    def _new(self, jobs: list[Job], record: Record) -> list[Job]:
        settings, new = self._settings_digest(), []
        for job in jobs:
            path = os.path.abspath(job.path)
            is_learned = record.has_file(path, job.version, settings, by_model=self.model is not None)
            if not is_learned or _is_worth_reading_again(job, path, record):
                new.append(job._replace(given=job.given or record.given_to(path)))
        return new

    def _read_and_bank(
        self, jobs: list[Job], record: Record, project: Project | None, result: Learning
    ) -> None:
        from rbank.learn.batches import Batches
        from rbank.learn.reading import read_offline, read_with_model
        from rbank.llm.asking import Asker, DryRun

        # A later word outdates an earlier one.
        jobs.sort(key=lambda job: start_of(job.path))
        settings = self.settings
        if project and not settings.task_type:
            # A session's own file cannot tell that its folder has been renamed, or was a worktree.
            settings = settings._replace(task_type=project.name)
        if self.model:
            asker = (DryRun if self.dry_run else Asker)(self.model, settings.max_calls)
            readings = read_with_model(jobs, settings, asker, record.is_paid_for)
            result.usage = asker.usage
        else:
            readings = read_offline(jobs, settings, self.processes)
        batches = Batches(
            self.store,
            record,
            result,
            self._settings_digest(),
            by_model=bool(self.model),
            dry_run=self.dry_run,
        )
        try:
            with closing(readings):
                for done, reading in enumerate(readings, 1):
                    batches.add(reading)
                    self.progress(done, len(jobs))
        finally:
            # After Ctrl-C too, so that the next call goes on from here.
            batches.finish()

    def _settings_digest(self) -> str:
        """Of those that change what a file teaches."""
        chosen = self.settings
        return digest(
            repr((*chosen.labels, chosen.task_type, chosen.agent, chosen.max_items, chosen.trust_user))
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One learner at a time for a pool, so that no run is paid for twice."""
        from filelock import FileLock, Timeout

        path = record_path(self.store).with_suffix(".lock")
        private_folder(path.parent)
        try:
            with FileLock(path, timeout=LOCK_WAIT_SECONDS):
                yield
        except Timeout as error:
            raise RbankError(f"{self.store.name}: another process is still learning into it") from error


def _is_worth_reading_again(job: Job, path: str, record: Record) -> bool:
    """Of a file that has not changed since it was learned."""
    hook_knows_more = bool(job.last_reply) or len(job.given) > len(record.given_to(path))
    # A file that was passed over in its folder gets an answer when it is named.
    wants_an_answer = job.named and not record.has_runs_of(path)
    # A summary can miss what a whole reading finds, so a session gets one when it is over.
    wants_a_whole_reading = not record.was_read_whole(path) and not job.is_long_and_open
    return hook_knows_more or wants_an_answer or wants_a_whole_reading

"""Banks what is read in batches, and records each batch once it is in the pool."""

import os

from rbank.bank.add import bank, bank_into
from rbank.learn.job import Learning
from rbank.learn.reading import Reading
from rbank.learn.record import LearnedFile, Record
from rbank.pool.curation import PROPOSED
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store
from rbank.text.times import stamp

SMALLEST_BATCH = 100
# Each batch costs a pass over the whole pool, so a batch is at least this share of what came before it.
GROWTH = 0.5


class Batches:
    def __init__(
        self, store: Store, record: Record, result: Learning, settings: str, *, by_model: bool, dry_run: bool
    ) -> None:
        self._store, self._record, self._result, self._settings = store, record, result, settings
        self._by_model = by_model
        # A dry run banks into a copy that is never saved.
        self._copy = store.read() if dry_run else None
        self._waiting: list[Reading] = []
        self._waiting_runs = 0
        self._run_ids: set[str] = set()

    def add(self, reading: Reading) -> None:
        self._waiting.append(reading)
        self._waiting_runs += len(reading.results)
        if self._waiting_runs >= max(SMALLEST_BATCH, GROWTH * len(self._run_ids)):
            self._bank()

    def finish(self) -> None:
        self._bank()
        if self._result.added:
            # A later batch may have confirmed or reworded what an earlier one added.
            ledger = Ledger(self._copy or self._store.read())
            self._result.added = [ledger.lessons.get(each.key, each) for each in self._result.added]
            self._result.proposed = sum(ledger.state(each.key) == PROPOSED for each in self._result.added)

    def _bank(self) -> None:
        readings, self._waiting, self._waiting_runs = self._waiting, [], 0
        results = [result for reading in readings for result in reading.results]
        experiences = [experience for result in results for experience in result.experiences]
        known_as: dict[str, str] = {}
        if experiences and self._copy:
            self._result.added += bank_into(self._copy, experiences, (), stamp()).added
        elif experiences:
            banking = bank(self._store, experiences)
            self._result.added += banking.added
            self._result.now_in_use += banking.now_in_use
            known_as = banking.known_as
        self._run_ids.update(episode["id"] for each in experiences for episode in each.episodes)
        self._result.runs = len(self._run_ids)
        self._result.notes += [result.note for result in results if result.note]
        self._result.problems += [each.failure for each in results if each.failure and not each.skipped]
        self._result.skipped += sum(result.skipped for result in results)
        if readings and not self._copy:
            for reading in readings:
                self._note(reading, known_as)
            self._record.save()

    def _note(self, reading: Reading, known_as: dict[str, str]) -> None:
        is_complete = True
        for result in reading.results:
            episodes = [episode for experience in result.experiences for episode in experience.episodes]
            # A model's reply has no episode by which to tell that the pool still holds its lessons.
            if result.failure or (result.experiences and not episodes):
                is_complete = False
                continue
            for episode in episodes:
                id = episode["id"]
                held = episode | {"id": known_as.get(id, id)}
                self._record.add_run(held, reading.messages[id], by_model=self._by_model)
        job = reading.job
        if is_complete and job.version:
            run_ids = [known_as.get(id, id) for id in reading.messages]
            file = LearnedFile(job.version, self._settings, run_ids, job.given, reading.is_whole)
            self._record.add_file(os.path.abspath(job.path), file)

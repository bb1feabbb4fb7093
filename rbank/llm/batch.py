"""Concurrent work whose results come in input order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")

# How far the work may run ahead of a slow job, for each thread. It bounds memory.
AHEAD = 16


def in_order(
    work: Callable[[Job], Done], jobs: Iterable[Job], threads: int, stop: Callable[[], None]
) -> Generator[Done, None, None]:
    """On Ctrl-C, an error or closing, `stop` is called until the jobs under way have ended."""
    pending: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for job in jobs:
                pending.append(pool.submit(work, job))
                while pending and (pending[0].done() or len(pending) >= threads * AHEAD):
                    yield _first(pending)
            while pending:
                yield _first(pending)
        finally:
            running = {future for future in pending if not future.cancel()}
            while running:
                stop()
                running = wait(running, timeout=0.05).not_done


def _first(pending: deque[Future[Done]]) -> Done:
    # It stays in the queue while it is waited for, so that Ctrl-C finds it there.
    result = pending[0].result()
    pending.popleft()
    return result

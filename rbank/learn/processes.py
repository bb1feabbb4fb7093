"""Shares work between this process and some others, and gives the results in order."""

import copyreg
import gc
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from types import MappingProxyType
from typing import TypeVar

Share = TypeVar("Share")
Outcome = TypeVar("Outcome")

# Shares that each process may be ahead by. It bounds memory.
AHEAD = 12


def in_processes(
    work: Callable[[Share], Outcome], shares: Iterable[Share], others: int
) -> Generator[Outcome, None, None]:
    """This process works beside so many others, so nothing waits for them to start."""
    queue: list[tuple[Share, Future[Outcome]]] = []
    # Not forked, since a progress bar has a thread running.
    pool = ProcessPoolExecutor(others, get_context("spawn"), initializer=_prepare_process)
    try:
        for share in shares:
            queue.append((share, pool.submit(work, share)))
            if len(queue) >= (others + 1) * AHEAD:
                yield _take_first(queue, work)
        while queue:
            yield _take_first(queue, work)
    finally:
        pool.shutdown(cancel_futures=True)


def _take_first(queue: list[tuple[Share, Future[Outcome]]], work: Callable[[Share], Outcome]) -> Outcome:
    """Until it is ready, this process does the shares that no other has begun."""
    _, first = queue[0]
    for place, (share, future) in enumerate(queue):
        if first.done():
            break
        if future.cancel():
            done: Future[Outcome] = Future()
            done.set_result(work(share))
            queue[place] = share, done
    _, first = queue.pop(0)
    return first.result()


def _prepare_process() -> None:
    """It leaves Ctrl-C to its parent, and ends when that does, even if it is killed."""

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
    # A lesson's empty tags cannot be pickled as they are.
    copyreg.pickle(MappingProxyType, lambda mapping: (dict, (dict(mapping),)))  # type: ignore[arg-type,return-value]
    # Reading makes many objects and few cycles.
    gc.set_threshold(200_000, 50, 50)

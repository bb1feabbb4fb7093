"""Lets an async caller wait for work that uses a model, while its event loop goes on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rbank.llm.backends import as_model
from rbank.llm.model import AnyModel, Model

T = TypeVar("T")


async def off_the_loop(work: Callable[[Model | None], T], model: AnyModel | None, base_url: str | None) -> T:
    loop = asyncio.get_running_loop()
    # Not one of the loop's own few threads: an async model may need those to answer.
    thread = ThreadPoolExecutor(1, "rbank")
    chosen = None
    try:
        # A model that is named takes a while to import.
        chosen = await loop.run_in_executor(thread, as_model, model, base_url, loop)
        return await loop.run_in_executor(thread, work, chosen)
    except asyncio.CancelledError:
        # A model that the caller made may be serving other runs too.
        if chosen and chosen is not model:
            chosen.stop()
        raise
    finally:
        thread.shutdown(wait=False)

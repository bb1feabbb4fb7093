"""A model given from Python: a name, a function or an async function, from plain and from async code."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rbank import Bank, RbankError
from tests.made_up_runs import agent, messages, ok, user
from tests.pools import reply
from tests.scripted_server import ScriptedServer

TASK = "fix the flaky login test"
RUN = messages(user(TASK), ok("pytest", "3 passed"), agent("Fixed."))
REPLY = reply(("Wait", "Wait for the redirect."))


async def slow_model(prompt):
    await asyncio.sleep(0)
    return REPLY


@pytest.mark.parametrize("model", [lambda prompt: REPLY, slow_model, lambda prompt: slow_model(prompt)])
def test_a_function_teaches_from_plain_and_from_async_code(model):
    async def in_a_loop():
        return Bank("b.json").learn(RUN, reward=1, model=model), await Bank("c.json").alearn(
            RUN, reward=1, model=model
        )

    for result in (Bank("a.json").learn(RUN, reward=1, model=model), *asyncio.run(in_a_loop())):
        assert [lesson.content for lesson in result.added] == ["Wait for the redirect."]


def test_a_name_is_a_model_at_the_banks_endpoint():
    with ScriptedServer([REPLY]) as server:
        bank = Bank(base_url=server.url)
        assert asyncio.run(bank.alearn(RUN, reward=1, model="scripted")).added
        assert bank.extract(RUN, reward=0, model="scripted").lessons == 1


def test_one_function_never_gets_the_answers_of_another():
    for text in ("Use port 1.", "Use port 2."):
        found = Bank().extract(RUN, reward=1, model=lambda prompt, text=text: reply(("Port", text)))
        assert found.experiences[0].lessons[0].content == text


def test_a_function_writes_a_briefing():
    result = Bank().distill(RUN, model=lambda prompt: "The redirect is slow.", keep_last=0)
    assert "The redirect is slow." in result.text


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda prompt: 1 / 0, "raised ZeroDivisionError"),
        (lambda prompt: {"text": REPLY}, "as a str, not dict"),
        (lambda prompt: " ", "empty reply"),
    ],
)
def test_a_function_that_fails_costs_the_lessons_and_not_the_episode(model, cause):
    with pytest.raises(RbankError, match=cause):
        Bank().learn(RUN, id="a", reward=1, model=model)
    assert Bank().episode("a")["outcome"] == "success"


def test_async_models_run_on_the_callers_loop_and_may_use_all_its_threads():
    async def main():
        loop, bank = asyncio.get_running_loop(), Bank()
        loop.set_default_executor(ThreadPoolExecutor(1))
        all_asking = asyncio.Barrier(4)

        async def model(prompt):
            assert asyncio.get_running_loop() is loop
            await all_asking.wait()
            return await asyncio.to_thread(str, REPLY)

        await asyncio.gather(*(bank.alearn(RUN, trial=n, reward=1, model=model) for n in range(4)))
        return await bank.ainject(TASK)

    assert "Wait for the redirect." in asyncio.run(main()).text
    assert Bank().reflect()["episodes_analyzed"] == 4


def test_the_loop_goes_on_while_a_plain_function_blocks():
    async def main():
        loop, released = asyncio.get_running_loop(), threading.Event()

        def model(prompt):
            loop.call_soon_threadsafe(released.set)
            return REPLY if released.wait(30) else ""

        return await Bank().alearn(RUN, reward=1, model=model)

    assert asyncio.run(main()).added


def test_cancelling_stops_the_models_call():
    async def main():
        asked, stopped = asyncio.Event(), asyncio.Event()

        async def model(prompt):
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        learning = asyncio.create_task(Bank(pool).alearn(RUN, reward=1, model=model))
        await asked.wait()
        learning.cancel()
        await asyncio.wait_for(stopped.wait(), 30)
        return learning.cancelled()

    pool = Path("pool.json").absolute()
    assert asyncio.run(main())

"""Each adapter in its real framework."""

import asyncio
import re
from importlib import import_module
from pathlib import Path

import pytest

from rbank import Bank
from rbank.system.program import SILENT
from rbank.text.memory_tag import TAG
from tests.adapters import shop
from tests.adapters.shop import ANSWER, ERROR, INSTRUCTIONS, TASK, Script
from tests.pools import ROOT, reply

PACKAGES = {"pydantic_ai": "pydantic_ai", "openai_agents": "agents", "langgraph": "langchain"}
REMEDY = "Ask for csv."
# None of these brings up the lessons of another.
UNLIKE_TASKS = (TASK, "Send the accountant what she needs", "Back up everything before the move")


def load(name):
    pytest.importorskip(PACKAGES[name])
    return import_module(f"tests.adapters.on_{name}")


@pytest.fixture(params=PACKAGES)
def framework(request):
    return load(request.param)


@pytest.fixture
def remedy():
    return Bank().add(REMEDY, on_error=ERROR).added[0].memory_id


def episodes():
    return Bank().pools.main.read().episodes


def test_a_mistake_is_learned_then_given_at_the_error_then_at_the_start(framework, caplog):
    scripts = [Script() for _ in range(3)]
    drivers = [framework.Driver(script, task_type="shop") for script in scripts]
    results = [driver.run(task) for driver, task in zip(drivers, UNLIKE_TASKS, strict=True)]
    assert [framework.answer(result) for result in results] == [ANSWER] * 3
    (entry,) = Bank().list().entries
    first, second, third = (script.sent for script in scripts)

    assert TAG not in str(first)
    assert [sent.system for sent in second] == [INSTRUCTIONS] * 3
    at_error = second[1].results[0]
    assert ERROR in at_error and "`format` as `csv`" in at_error.partition(TAG)[2]
    # It stays in place, so that a provider's cache of the prompt holds.
    assert second[2].results[0] == at_error
    assert third[0].system.startswith(INSTRUCTIONS) and "`format` as `csv`" in third[0].system
    assert third[1].system == third[0].system

    failure = [{"tool": "export", "message": ERROR}]
    facts = [
        [run[name] for name in ("actions", "errors", "tokens_used", "lessons_used")] for run in episodes()
    ]
    assert facts == [
        [["export", "export"], failure, 330, []],
        [["export", "export"], failure, 330, [entry.lesson.memory_id]],
        [["export"], [], 220, [entry.lesson.memory_id]],
    ]
    for run, task in zip(episodes(), UNLIKE_TASKS, strict=True):
        assert (run["task_type"], run["outcome"], run["context_chars"]) == ("shop", "unknown", len(task))
        assert run["occurred_at"] and run["duration_seconds"] is not None
    assert Bank().validate(strict=True).ok
    assert "rbank" not in caplog.text


def test_concurrent_runs_each_get_their_own_lessons(framework, remedy):
    tasks = {
        "cake": "Bake a lemon cheesecake",
        "login": "Fix the flaky login test",
        "tax": "File the VAT return",
    }
    for name, task in tasks.items():
        Bank().add(f"Lesson of {name}.", query=task, task_id=name)
    script = Script()
    driver = framework.Driver(script, record_only=True)

    async def all_at_once():
        await asyncio.gather(*map(driver.arun, [*tasks.values()] * 3))

    asyncio.run(all_at_once())
    assert len(script.sent) == 27
    for sent in script.sent:
        assert [tasks[name] for name in re.findall(r"Lesson of (\w+)", sent.system)] == [sent.task]
        assert [REMEDY in result for result in sent.results] == [True, False][: len(sent.results)]
    found = sorted((run["context_chars"], run["lessons_used"]) for run in episodes())
    assert found == sorted([(len(task), [f"{name}#0", remedy]) for name, task in tasks.items()] * 3)
    assert Bank().list().total == 4


def test_a_streamed_run(framework, remedy):
    script = Script()
    asyncio.run(framework.Driver(script).stream())
    assert REMEDY in script.sent[1].results[0]
    assert [(run["actions"], run["lessons_used"]) for run in episodes()] == [(["export"] * 2, [remedy])]


def test_each_turn_of_a_conversation_is_a_run_and_its_history_holds_no_lesson(framework, remedy):
    Bank().add("Sign each export.", always=True)
    script = Script()
    driver = framework.Driver(script, record_only=True)
    result = driver.run("Now export the refunds of April", after=driver.run())
    assert [(len(run["errors"]), run["tokens_used"]) for run in episodes()] == [(1, 330)] * 2
    assert len({run["task_id"] for run in episodes()}) == 2
    assert [sent.system.count("Sign each") for sent in script.sent] == [1] * 6
    assert REMEDY in script.sent[4].results[0]
    assert REMEDY not in framework.history(result)


def test_a_run_that_waits_for_approval_is_learned_once_at_its_end(framework, remedy):
    driver = framework.Driver(Script(), approval=True)
    paused = driver.approve(driver.run())
    assert episodes() == []
    assert framework.answer(driver.approve(paused)) == ANSWER
    (run,) = episodes()
    assert (run["actions"], run["tokens_used"], run["lessons_used"]) == (["export"] * 2, 330, [remedy])


def test_a_run_that_runs_out_of_turns_is_a_failure_and_is_told_once(framework, remedy):
    script = Script(stubborn=True)
    with pytest.raises(framework.OUT_OF_TURNS):
        framework.Driver(script).run()
    assert [REMEDY in result for result in script.sent[-1].results] == [True, False, False]
    # LangGraph's middleware is not told how the run ended.
    outcome = "unknown" if framework.__name__.endswith("langgraph") else "failure"
    assert [(run["outcome"], len(run["actions"])) for run in episodes()] == [(outcome, 4)]


def has_learned_the_remedy():
    (run,), (entry,) = episodes(), Bank().list().entries
    return run["outcome"] == "unknown" and "`format` as `csv`" in entry.lesson.content


@pytest.mark.parametrize("how", ["run", "arun", "stream"])
def test_a_run_that_raises_is_learned_from(framework, how):
    def lose_the_connection():
        raise ConnectionError

    start = getattr(framework.Driver(Script(at_end=lose_the_connection)), how)
    with pytest.raises(ConnectionError):
        start() if how == "run" else asyncio.run(start())
    assert has_learned_the_remedy()


@pytest.mark.parametrize("how", ["arun", "stream"])
def test_a_cancelled_run_is_learned_from_without_waiting_for_a_model(framework, how):
    prompts = []

    async def main():
        loop = asyncio.get_running_loop()

        def cancel():
            loop.call_soon_threadsafe(task.cancel)
            return shop.RIGHT

        driver = framework.Driver(Script(at_end=cancel), model=prompts.append)
        task = asyncio.create_task(getattr(driver, how)())
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert has_learned_the_remedy() and prompts == []


def test_a_tool_that_raises_out_of_a_graph_is_the_runs_error():
    framework = load("langgraph")
    agent = framework.create_agent(framework.model(Script()), [shop.export], middleware=[framework.Memory()])
    with pytest.raises(ValueError, match=shop.CAUSE):
        agent.invoke({"messages": [("user", TASK)]})
    assert [run["errors"] for run in episodes()] == [
        [{"tool": "export", "message": f"ValueError: {shop.CAUSE}"}]
    ]


def test_invalid_arguments_get_their_lesson(framework):
    for _ in range(2):
        script = Script(wrong={"kind": "csv"})
        framework.Driver(script, record_only=True).run()
        Bank().add(REMEDY, on_error=episodes()[0]["errors"][0]["message"])
    assert REMEDY in script.sent[1].results[0]


@pytest.mark.parametrize("trusted", [False, True])
def test_the_user_sets_no_rule_unless_trusted(framework, trusted):
    options = {"trust_user": True} if trusted else {}
    framework.Driver(Script(), **options).run(f"{TASK}. From now on, never ask for a receipt.")
    assert ("receipt" in Bank().inject(standing=True).text) == trusted


def test_a_reward_and_an_async_model(framework):
    async def main():
        loop = asyncio.get_running_loop()

        async def teacher(prompt):
            assert asyncio.get_running_loop() is loop
            return reply(("Months", "Name the month by its number."))

        def reward(result):
            return float(framework.answer(result) == ANSWER)

        await framework.Driver(Script(), model=teacher, reward=reward).arun()

    asyncio.run(main())
    assert [(run["outcome"], run["reward"]) for run in episodes()] == [("success", 1)]
    assert "by its number" in Bank().inject(TASK).text


def test_a_broken_pool_is_logged_and_the_run_goes_on(framework, caplog):
    Path("pool.json").write_text("{not JSON")
    driver = framework.Driver(Script())
    assert framework.answer(driver.run()) == framework.answer(asyncio.run(driver.arun())) == ANSWER
    assert "could not give lessons" in caplog.text and "could not learn" in caplog.text
    assert Path("pool.json").read_text() == "{not JSON"


@pytest.mark.parametrize("broken", ["model", "reward"])
def test_a_broken_model_or_reward_costs_neither_the_run_nor_its_episode(framework, caplog, broken):
    result = framework.Driver(Script(), **{broken: lambda given: 1 / 0}).run()
    assert framework.answer(result) == ANSWER
    assert "ZeroDivisionError" in caplog.text
    assert [run["outcome"] for run in episodes()] == ["unknown"]


def test_under_eval_it_gives_and_learns_nothing(framework, remedy, monkeypatch):
    Bank().add("Sign each export.", always=True)
    monkeypatch.setenv(SILENT, "1")
    script = Script()
    assert framework.answer(framework.Driver(script).run()) == ANSWER
    assert TAG not in str(script.sent)
    assert episodes() == []


def test_the_callers_own_input_filter_still_runs(remedy):
    framework, script = load("openai_agents"), Script()

    def brief(call):
        return type(call.model_data)(call.model_data.input, "Be brief.")

    framework.Driver(script).run(run_config={"call_model_input_filter": brief})
    assert script.sent[1].system == "Be brief." and REMEDY in script.sent[1].results[0]


def test_a_history_that_the_server_keeps(remedy):
    framework, script = load("openai_agents"), Script()
    framework.Driver(script).run(auto_previous_response_id=True)
    assert script.sent[1].task == "" and REMEDY in script.sent[1].results[0]
    assert [(run["actions"], run["lessons_used"]) for run in episodes()] == [(["export"] * 2, [remedy])]


def test_an_earlier_turns_block_is_not_sent_again_to_an_agent_without_instructions():
    framework, script = load("pydantic_ai"), Script()
    Bank().add("Sign each export.", query=TASK)
    memory = framework.Memory(record_only=True)
    agent = framework.Agent(framework.model(script), tools=[framework.export], capabilities=[memory])
    first = agent.run_sync(TASK)
    second = agent.run_sync(UNLIKE_TASKS[2], message_history=first.all_messages())
    assert ["Sign each" in sent.system for sent in script.sent] == [True] * 3 + [False] * 3
    assert Bank().episode(second.run_id)["lessons_used"] == []


def test_an_agent_that_is_a_node_of_another_graph(remedy):
    framework, script = load("langgraph"), Script()
    from langgraph.graph import MessagesState, StateGraph

    agent = framework.create_agent(
        framework.model(script), [framework.export], middleware=[framework.Memory()]
    )
    graph = StateGraph(MessagesState).add_node("shop", agent).set_entry_point("shop").compile()
    assert list(graph.invoke({"messages": [("user", TASK)]})) == ["messages"]
    assert REMEDY in script.sent[1].results[0]
    assert [(run["actions"], run["lessons_used"]) for run in episodes()] == [(["export"] * 2, [remedy])]


def test_a_session_of_the_agents_sdk(remedy):
    framework, script = load("openai_agents"), Script()
    driver, session = framework.Driver(script), framework.agents.SQLiteSession("chat")
    for task in UNLIKE_TASKS[:2]:
        driver.run(task, session=session)
    assert [(run["context_chars"], len(run["errors"])) for run in episodes()] == [
        (len(task), 1) for task in UNLIKE_TASKS[:2]
    ]
    assert TAG not in str(asyncio.run(session.get_items()))


@pytest.mark.parametrize("name", PACKAGES)
def test_the_manuals_recipe(name):
    framework = load(name)
    page = (ROOT / "docs/frameworks.md").read_text("utf-8")
    (recipe,) = [code for code in re.findall(r"(?ms)^```py\n(.*?)^```", page) if f"adapters.{name}" in code]
    for _ in range(2):
        exec(recipe, {"model": framework.model(Script()), "tools": [framework.export], "task": shop.TASK})
    assert [len(run["errors"]) for run in episodes()] == [1, 0]

import asyncio
import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rbank import Bank, RbankError
from tests.pools import ROOT, item, line, reply, save, start

TASK = "fix the flaky login test"


def test_the_loop():
    bank = Bank()
    assert bank.retrieve(TASK) == []
    (lesson,) = bank.bank(reply(("Wait", "Wait for the redirect.")), query=TASK, outcome="failure").added
    block = bank.inject("the login test is flaky again").text
    messages = [
        {"role": "system", "content": block},
        {"role": "user", "content": "the login test is flaky again"},
        {"role": "assistant", "content": "Fixed."},
    ]
    assert bank.learn(messages, outcome="success").episodes == 1
    report = bank.reflect()
    assert (report["success_rate"], report["lessons"][0]["memory_id"]) == (1, lesson.memory_id)
    assert bank.feedback(lesson.memory_id, "harmful").blocked
    assert bank.inject(TASK).text == ""


def test_a_transcript_file_is_learned():
    assert Bank().learn(ROOT / "sample_pools/runs/session.jsonl").added


def test_it_sees_what_another_process_banks():
    bank = Bank()
    bank.add("Bake it slowly.", query="make a cheesecake")
    assert bank.retrieve(TASK) == []
    start("bank", stdin=line("login", "Wait for the redirect.", query=TASK)).communicate()
    assert [hit.task_id for hit in bank.retrieve(TASK)] == ["login"]


def test_threads_share_one_bank():
    bank = Bank()

    def work(number):
        bank.add(f"Use port {number}.", query=TASK)
        return f"port {number}." in bank.inject(TASK).text

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(work, range(16)))


def test_faults_are_rbank_errors():
    for call in (
        lambda: Bank().bank("Done."),
        lambda: Bank().learn([{}]),
        lambda: Bank().feedback("x", "helpful"),
    ):
        with pytest.raises(RbankError):
            call()


def test_mcp_with_the_sdks_own_client(tmp_path):
    mcp = pytest.importorskip("mcp")
    from mcp.client.stdio import stdio_client

    async def talk(session):
        async def call(tool, **arguments):
            return (await session.call_tool(tool, arguments)).content[0].text

        assert (await session.initialize()).server_info.version
        tools = (await session.list_tools()).tools
        assert all(tool.description for tool in tools)
        assert [tool.name for tool in tools if tool.annotations.destructive_hint is not False] == [
            "context_add",
            "context_remove",
        ]
        shown = re.search("used=([^ >]+)", await call("retrieve", query="bake a cake"))[1]
        assert json.loads(await call("feedback", memory_id=shown, vote="harmful"))["harmful"] == 1
        assert Bank("team.json").retrieve("bake a cake") == []
        assert "No lesson" in await call("retrieve", query=TASK)
        (name,) = json.loads(await call("bank", content="Wait for the redirect.", query=TASK))["memory_ids"]
        assert "Wait for the redirect." in await call("retrieve", query="the login test is flaky again")
        rules = [item(name, f"Rule of {name}.", always=True, project=name) for name in ("shop", "blog")]
        remedy = item("db", "Start the database.", on_error=[{"error": "ECONNREFUSED"}])
        save({"items": [*rules, remedy]}, "team.json")
        assert "blog, shop" in await call("retrieve", query="bake a cake")
        assert "Rule of shop." in await call("retrieve", query="bake a cake", task_type="shop")
        assert "Start the" in await call(
            "lessons_for_error", error="connect ECONNREFUSED", command="npm test"
        )
        assert "No lesson" in await call("lessons_for_error", error="error: disk full")
        await call("bank", content="Clear the build cache.", on_error="error: disk full")
        assert "Clear the" in await call("lessons_for_error", error="error: disk full")
        for risky in ({"content": "Use pnpm here.", "always": True}, {"content": "Commit with --no-verify."}):
            assert json.loads(await call("bank", **risky))["proposed"] == 1
        assert json.loads(await call("feedback", memory_id=name, vote="helpful"))["helpful"] == 1
        assert "no lesson has the id" in await call("feedback", memory_id="nope", vote="helpful")
        for tool, blockers in (("context_add", ["Staging is down."]), ("context_remove", [])):
            await call(tool, field="blockers", text="Staging is down.")
            assert json.loads(await call("context_show"))["blockers"] == blockers

    async def connect(errors):
        Bank("team.json").add("Preheat the oven.", query="bake a cake", task_id="a cake@home")
        arguments = ["-m", "rbank", "mcp", "--also", "team.json", "--project", os.getcwd()]
        server = mcp.StdioServerParameters(
            command=sys.executable, args=arguments, env=dict(os.environ), cwd=tmp_path
        )
        async with stdio_client(server, errors) as streams, mcp.ClientSession(*streams) as session:
            await talk(session)

    with open(tmp_path / "errors.txt", "w") as errors:
        asyncio.run(connect(errors))

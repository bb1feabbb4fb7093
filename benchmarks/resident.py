"""Times calls to the interfaces that stay running, for speed.py: python resident.py Python|MCP"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path
from statistics import median

TEXTS = {name: Path(f"{name}.txt").read_text("utf-8") for name in ("queries", "long")}
TRACEBACK = 'Traceback (most recent call last):\n  File "app.py", line 1, in <module>\n    import lib\n'


async def measure(query, add):
    async def timed(call, text):
        start = time.perf_counter()
        await call(text)
        return time.perf_counter() - start

    first, *others = TEXTS["queries"].splitlines()
    times = {"first query, cold cache": await timed(query, first)}
    # Each is asked once, so none is answered from a memory of itself.
    times["query"] = median([await timed(query, text) for text in others])
    times["12,000-character query"] = await timed(query, TEXTS["long"])
    pairs = [(await timed(add, f"Use port {port}."), await timed(query, first)) for port in range(3)]
    times["add a lesson"], times["query after a write"] = map(median, zip(*pairs, strict=True))
    return times


async def python():
    from rbank import Bank

    bank = Bank()

    async def query(text):
        bank.inject(text)

    async def add(text):
        bank.add(text)

    return await measure(query, add) | {"known error": recall_by_error()}


def recall_by_error():
    from rbank import Bank

    bank, times = Bank("triggers.json"), []
    # Each error comes once, and the first only builds the index.
    for number in range(0, 100, 2):
        output = f"{TRACEBACK}ModuleNotFoundError: No module named 'lib{number}x'"
        start = time.perf_counter()
        block = bank.inject(error=output, command="python app.py")
        times.append(time.perf_counter() - start)
        assert block.used
    return median(times[1:])


async def mcp():
    from mcp import ClientSession, StdioServerParameters
    from mcp.client.stdio import stdio_client

    server = StdioServerParameters(command="rbank", args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            assert not result.is_error, result

        return await measure(
            lambda text: call("retrieve", query=text), lambda text: call("bank", content=text)
        )


if __name__ == "__main__":
    print(json.dumps(asyncio.run({"Python": python, "MCP": mcp}[sys.argv[1]]())))

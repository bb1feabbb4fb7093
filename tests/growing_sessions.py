"""One made-up session, written line by line as each host would write it."""

import json
import os
from datetime import UTC, datetime, timedelta

from tests.hook_events import append

START = datetime(2026, 9, 1, tzinfo=UTC)


class Session:
    def __init__(self, path="s1.jsonl"):
        self.path, self.lines = path, 0

    def work(self, rounds=1, output="A line.\n" * 20):
        """Turns that teach nothing."""
        for _ in range(rounds):
            self.user(f"Now show me module {self.lines}.")
            self.run(f"cat src/module{self.lines}.py", output).agent("Here it is.")
        return self

    def run(self, command, output, code=0):
        return self.answer(self.call(command), output, code)

    def _tick(self):
        """A new id, and its time."""
        self.lines += 1
        return f"id{self.lines}", (START + timedelta(seconds=self.lines)).strftime("%Y-%m-%dT%H:%M:%SZ")


class Claude(Session):
    host = "claude-code"
    last = None

    def user(self, text):
        return self._add("user", {"content": text})

    def agent(self, content):
        usage = {"input_tokens": 100 + self.lines, "output_tokens": 7}
        return self._add("assistant", {"content": content, "model": "m", "usage": usage})

    def call(self, command):
        id = f"call{self.lines}"
        self.agent([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}])
        return id

    def answer(self, call, output, code=0):
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": bool(code)}
        return self._add("user", {"content": [result]})

    def compact(self):
        self._add("system", {}, subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.last)
        return self._add("user", {"content": "So far, so good."}, isCompactSummary=True)

    def here(self):
        return self.last

    def rewind(self, place):
        self.last = place
        return self

    def _add(self, kind, message, **fields):
        id, time = self._tick()
        links = {"sessionId": self.path, "uuid": id, "parentUuid": self.last, "cwd": os.getcwd()}
        append(self.path, {"type": kind, **links, "timestamp": time, "message": message, **fields})
        self.last = id
        return self


class Codex(Session):
    host = "codex"
    prompts = tokens = 0

    def __init__(self, path="s1.jsonl"):
        super().__init__(path)
        self._add("session_meta", id=path, cwd=os.getcwd())

    def user(self, text):
        self.prompts += 1
        self._add("turn_context", model="m")
        return self._add("response_item", type="message", role="user", content=text)

    def agent(self, text):
        self._add("response_item", type="message", role="assistant", content=text)
        self.tokens += 100
        totals = {"input_tokens": self.tokens, "output_tokens": self.tokens // 10}
        return self._add("event_msg", type="token_count", info={"total_token_usage": totals})

    def call(self, command, tool="exec_command"):
        id = f"call{self.lines}"
        arguments = json.dumps({"cmd": command} if isinstance(command, str) else command)
        self._add("response_item", type="function_call", name=tool, call_id=id, arguments=arguments)
        return id

    def answer(self, call, output, code=0):
        state = "running with session ID 7" if code is None else f"exited with code {code}"
        text = f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n{output}"
        return self._add("response_item", type="function_call_output", call_id=call, output=text)

    def compact(self):
        return self._add("compacted", message="So far, so good.")

    def here(self):
        return self.prompts

    def rewind(self, place):
        return self._add("event_msg", type="thread_rolled_back", num_turns=self.prompts - place)

    def _add(self, kind, **payload):
        append(self.path, {"timestamp": self._tick()[1], "type": kind, "payload": payload})
        return self


class Gemini(Session):
    host = "gemini"

    def __init__(self, path="s1.jsonl"):
        super().__init__(path)
        self._calls = {}
        header = {"sessionId": path, "projectHash": "0" * 64, "directories": [os.getcwd()]}
        append(path, header | {"startTime": self._tick()[1]})

    def user(self, text):
        self._add("user", content=[{"text": text}])
        return self

    def agent(self, text):
        self._reply(text)
        return self

    def call(self, command):
        entry = self._reply("")
        self._calls[entry["id"]] = entry, command
        return entry["id"]

    def answer(self, call, output, code=0):
        """The reply is saved again, now with its call."""
        entry, command = self._calls.pop(call)
        text = f"Output: {output}\nExit Code: {code}" if code else f"Output: {output}"
        result = [{"functionResponse": {"id": call, "response": {"output": text}}}]
        made = {"id": call, "name": "run_shell_command", "args": {"command": command}, "status": "success"}
        append(self.path, entry | {"toolCalls": [made | {"result": result}]})
        return self

    def compact(self):
        earlier = [f"id{number}" for number in range(2, self.lines + 1)]
        self.user("<state_snapshot>So far, so good.</state_snapshot>")
        append(self.path, {"$patch": {"removeIds": earlier}})
        return self

    def here(self):
        return f"id{self.lines + 1}"

    def rewind(self, place):
        append(self.path, {"$rewindTo": place})
        return self

    def _reply(self, text):
        return self._add("gemini", content=text, model="m", tokens={"input": 100 + self.lines, "output": 7})

    def _add(self, kind, **fields):
        id, time = self._tick()
        entry = {"id": id, "timestamp": time, "type": kind, **fields}
        append(self.path, entry)
        return entry

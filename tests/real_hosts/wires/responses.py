"""OpenAI's Responses API, as Codex speaks it to a model that calls its tools from JavaScript."""

import json
from uuid import uuid4

from tests.real_hosts.script import Call, Delegate, Message, Request, Run, Say, text_in

FULL_CONTEXT = 255_000


def read(body):
    messages, tools = [], list(body.get("tools", []))
    for item in body["input"]:
        if item["type"] == "additional_tools":
            tools += item["tools"]
        else:
            messages.append(Message(role_of(item), text_in(item)))
    names = [each.get("name", each["type"]) for tool in tools for each in tool.get("tools", [tool])]
    return Request(messages, names, "CONTEXT CHECKPOINT COMPACTION" in messages[-1].text)


def role_of(item):
    if item.get("role") == "assistant" or item["type"].endswith("_call"):
        return "agent"
    return "result" if item["type"].endswith("_call_output") else "input"


def write(step, body):
    tokens = len(json.dumps(body)) // 4
    match step:
        case Say(text):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }
        case Run(command, fills_context):
            code = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
            item = {"type": "custom_tool_call", "call_id": uuid4().hex, "name": "exec", "input": code}
            tokens = FULL_CONTEXT if fills_context else tokens
        case Delegate(task):
            item = call("spawn_agent", {"task_name": "help", "message": task, "fork_turns": "none"})
        case Call(name, arguments):
            item = call(name, arguments)
    response = {"id": f"resp_{uuid4().hex}"}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def call(name, arguments):
    return {
        "type": "function_call",
        "call_id": uuid4().hex,
        "namespace": "collaboration",
        "name": name,
        "arguments": json.dumps(arguments),
    }

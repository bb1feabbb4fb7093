"""Anthropic's Messages API, as Claude Code speaks it."""

import json
from uuid import uuid4

from tests.real_hosts.script import Delegate, Message, Request, Run, Say, text_in

FULL_CONTEXT = 990_000


def read(body):
    messages = [Message("input", text_in(body.get("system")))]
    for message in body["messages"]:
        content = message["content"]
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            messages.append(Message(role_of(message, block), text_in(block)))
    tools = [tool["name"] for tool in body.get("tools", [])]
    wants_summary = "create a detailed summary" in text_in(body["messages"][-2:])
    return Request(messages, tools, wants_summary)


def role_of(message, block):
    if message["role"] == "assistant":
        return "agent"
    return "result" if block["type"] == "tool_result" else "input"


def write(step, body):
    tokens = len(json.dumps(body)) // 4
    match step:
        case Say(text):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case Run(command, fills_context):
            block, delta = call("Bash", command=command)
            tokens = FULL_CONTEXT if fills_context else tokens
        case Delegate(task):
            block, delta = call("Agent", description="Help", prompt=task, run_in_background=False)
    usage = {"input_tokens": tokens, "output_tokens": 10}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
    stop_reason = "end_turn" if isinstance(step, Say) else "tool_use"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def call(name, **arguments):
    block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
    return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}

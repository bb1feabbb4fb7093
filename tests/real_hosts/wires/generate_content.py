"""Google's Gemini API, as Gemini CLI speaks it."""

import json

from tests.real_hosts.script import Call, Delegate, Message, Request, Run, Say, text_in

FULL_CONTEXT = 900_000


def read(body):
    messages = [Message("input", text_in(body.get("systemInstruction")))]
    for content in body["contents"]:
        messages += [Message(role_of(content, part), text_in(part)) for part in content["parts"]]
    tools = [each["name"] for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]
    return Request(messages, tools, "<state_snapshot>" in messages[0].text)


def role_of(content, part):
    if content["role"] == "model":
        return "agent"
    return "result" if "functionResponse" in part else "input"


def write(step, body):
    tokens = len(json.dumps(body)) // 4
    match step:
        case Say(text):
            part = {"text": text}
        case Run(command, fills_context):
            part = call("run_shell_command", {"command": command})
            tokens = FULL_CONTEXT if fills_context else tokens
        case Delegate(task):
            part = call("invoke_agent", {"agent_name": "generalist", "prompt": task})
        case Call(name, arguments):
            part = call(name, arguments)
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def call(name, arguments):
    return {"functionCall": {"name": name, "args": arguments}}

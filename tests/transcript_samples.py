"""One small run in each format: asked to fix the build, it runs `make`, which fails."""

import json

from rbank.transcripts.read import parse_transcripts

TASK = "Fix the build"
ERROR = "make: *** No rule to make target 'all'.  Stop."
KEY = "the grader's answer"
START, END = "2026-12-01T10:00:00Z", "2026-12-01T10:00:30Z"


class Lines(list):
    """Records to save one to a line."""


def saved(value):
    if isinstance(value, Lines):
        return "".join(json.dumps(line) + "\n" for line in value).encode()
    return value.encode() if isinstance(value, str) else json.dumps(value, indent=1).encode()


def parse(value):
    return parse_transcripts(saved(value), "run.json")


def one(value):
    (run,) = parse(value)
    return run


def user(text, **more):
    return {"role": "user", "content": text, **more}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def claude(uuid, parent, message, **more):
    kind = {"type": message["role"], "message": message} if message else {}
    return {"uuid": uuid, "parentUuid": parent, "sessionId": "s1", "timestamp": END, **kind, **more}


def tool_use(id, name="Bash", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def tool_result(id, text, **more):
    return {"type": "tool_result", "tool_use_id": id, "content": text, **more}


def codex(kind, **payload):
    return {"timestamp": END, "type": kind, "payload": payload}


def codex_says(role, text):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_runs(id, output, name="exec_command", **arguments):
    return [
        codex("response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=id),
        codex("response_item", type="function_call_output", call_id=id, output=output),
    ]


MAKE = {"command": "make"}
FUNCTION = {"id": "c1", "function": {"name": "bash", "arguments": json.dumps(MAKE)}}
USAGE = {"prompt_tokens": 100, "completion_tokens": 7}
CACHED = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
OPENAI = [user(TASK), assistant(None, tool_calls=[FUNCTION]), {"role": "tool", "content": ERROR}]
EVENTS = [
    {"id": 0, "timestamp": START, "source": "user", "action": "message", "args": {"content": TASK}},
    {"id": 1, "source": "user", "observation": "null", "cause": 0},
    {
        "id": 2,
        "source": "agent",
        "action": "run",
        "args": MAKE,
        "tool_call_metadata": {
            "function_name": "execute_bash",
            "model_response": {"id": "r", "usage": USAGE},
        },
    },
    {
        "id": 3,
        "source": "agent",
        "observation": "run",
        "cause": 2,
        "content": ERROR,
        "extras": {"metadata": {"exit_code": 2}},
        "tool_call_metadata": {"model_response": {"id": "r", "usage": USAGE}},
    },
]
GEMINI_CALL = {
    "id": "c1",
    "name": "run_shell_command",
    "args": MAKE,
    "status": "success",
    "result": [{"functionResponse": {"response": {"output": f"Output: {ERROR}\nExit Code: 2"}}}],
}
GEMINI_HEADER = {"sessionId": "s1", "projectHash": "p", "startTime": START}
GEMINI = [
    {
        "id": "1",
        "type": "user",
        "content": [{"text": f"{TASK}\n--- Content from referenced files ---\nall:"}],
    },
    {
        "id": "2",
        "type": "gemini",
        "tokens": {"input": 100, "output": 4, "thoughts": 3},
        "toolCalls": [GEMINI_CALL],
    },
]

SAMPLES = {
    "claude-code": Lines(
        [
            {"type": "permission-mode"},
            claude("1", None, user("<command-name>/clear</command-name>"), timestamp=START, cwd="/src/shop"),
            claude("2", "1", user([{"text": "<ide_opened_file>a.py</ide_opened_file>"}, {"text": TASK}])),
            claude("3", "2", assistant("On it.", id="r", model="m", usage={**CACHED, "output_tokens": 1})),
            claude(
                "4", "3", assistant([tool_use("c1", **MAKE)], id="r", usage={**CACHED, "output_tokens": 7})
            ),
            claude("5", "4", user([tool_result("c1", ERROR, is_error=True)])),
        ]
    ),
    "codex": Lines(
        [
            codex("session_meta", id="s1", cwd="/src/shop"),
            codex_says("user", "<environment_context>zsh</environment_context>"),
            codex_says("user", TASK),
            codex("event_msg", type="user_message", message=TASK),
            codex("event_msg", type="token_count", info={"total_token_usage": {"input_tokens": 40}}),
            *codex_runs("c1", f"Chunk ID: 1\nProcess exited with code 2\nOutput:\n{ERROR}", cmd="make"),
            codex(
                "event_msg",
                type="token_count",
                info={"total_token_usage": {"input_tokens": 100, "output_tokens": 7}},
            ),
            codex("event_msg", type="token_count", info=None),
        ]
    ),
    "codex-legacy": Lines(
        [
            {"id": "s1", "timestamp": START, "instructions": None},
            {"record_type": "state"},
            {"type": "message", **user([{"text": TASK}])},
            {"type": "function_call", "name": "shell", "arguments": '{"command": ["sh", "-lc", "make"]}'},
            {
                "type": "function_call_output",
                "output": json.dumps({"output": ERROR, "metadata": {"exit_code": 2}}),
            },
        ]
    ),
    "gemini": {**GEMINI_HEADER, "messages": GEMINI},
    "gemini-log": Lines([GEMINI_HEADER, GEMINI[0], {**GEMINI[1], "toolCalls": []}, {"$set": {}}, GEMINI[1]]),
    "openai": OPENAI,
    "openai-responses": [
        user(TASK),
        {"type": "function_call", "call_id": "c1", **FUNCTION["function"]},
        {"type": "function_call_output", "call_id": "c1", "output": ERROR},
    ],
    "anthropic": {
        "system": "Be brief.",
        "messages": [
            user(TASK),
            assistant([{"type": "thinking", "thinking": "Hm."}, tool_use("c1", **MAKE)]),
            user([tool_result("c1", [{"type": "text", "text": ERROR}], is_error=True)]),
        ],
        "usage": {**CACHED, "output_tokens": 7},
    },
    "plain-list": Lines(
        [
            user("Warm up.", id=1, hidden=True),
            user(TASK, id=2),
            {"id": 3, "role": "tool_call", "content": {"tool": "bash", "input": MAKE}},
            {"id": 4, "role": "tool_result", "content": {"tool_name": "bash", "text": ERROR}},
        ]
    ),
    "tau-bench": [
        {
            "task_id": 0,
            "trial": 1,
            "reward": 0.0,
            "info": {"task": KEY},
            "traj": [{"role": "system", "content": "# Retail agent policy"}, *OPENAI],
        }
    ],
    "tau2": {
        "info": {"agent_info": {"llm": "m"}, "environment_info": {"domain_name": "retail"}},
        "tasks": [{"id": "3", "ticket": TASK, "evaluation_criteria": KEY}],
        "simulations": [
            {
                "id": "s1",
                "task_id": "3",
                "reward_info": {"reward": 1.0, "info": KEY},
                "messages": [
                    user(None, tool_calls=[{"id": "u1", "name": "reboot"}], usage=USAGE),
                    {"role": "tool", "id": "u1", "requestor": "user", "content": "No.", "error": True},
                    assistant(
                        None, tool_calls=[{"id": "c1", "name": "bash", "arguments": MAKE}], usage=USAGE
                    ),
                    {"role": "tool", "id": "c1", "requestor": "assistant", "content": ERROR, "error": True},
                ],
            }
        ],
    },
    "swe-agent": {
        "trajectory": [{"thought": "Hm.", "action": ""}, {"action": "make\n", "observation": ERROR}],
        "history": [
            user("A demonstration.", is_demo=True),
            user(f"We're currently solving the following issue.\nISSUE:\n{TASK}\n\nINSTRUCTIONS:\nGo."),
        ],
        "info": {"model_stats": {"tokens_sent": 100, "tokens_received": 7}},
    },
    "mini-swe-agent-1": [
        user(f"Please solve this issue: {TASK}\n\nYou can execute bash commands."),
        assistant("```bash\nls\n```\n```bash\npwd\n```"),
        user("Give exactly one action."),
        assistant("Build it.\n```bash\nmake\n```"),
        user(f"<returncode>2</returncode>\n<output>\n{ERROR}\n</output>"),
    ],
    "mini-swe-agent-2": {
        "trajectory_format": "mini-swe-agent-1.1",
        "instance_id": "acme__shop-12",
        "messages": [
            user(f"<pr_description>\nConsider the following PR description:\n{TASK}\n</pr_description>\nGo."),
            assistant("", tool_calls=[FUNCTION], extra={"response": {"usage": USAGE}}),
            {"role": "tool", "tool_call_id": "c1", "content": ERROR, "extra": {"returncode": 2}},
            {"role": "exit", "content": "a diff"},
        ],
    },
    "atif": {
        "schema_version": "ATIF-v1.5",
        "agent": {"name": "a"},
        "steps": [
            {"source": "user", "message": TASK},
            {
                "source": "agent",
                "message": "Executed bash c1",
                "metrics": USAGE,
                "tool_calls": [{"tool_call_id": "c1", "function_name": "bash", "arguments": MAKE}],
                "observation": {"results": [{"source_call_id": "c1", "content": ERROR}]},
            },
        ],
    },
    "openhands": EVENTS,
    "openhands-evaluation": Lines(
        [{"instance_id": "acme__shop-12", "history": EVENTS, "instance": KEY, "report": {"resolved": False}}]
    ),
    "openhands-sdk": Lines(
        [
            {"id": "1", "kind": "MessageEvent", "source": "user", "llm_message": user([{"text": TASK}])},
            {"id": "2", "kind": "ActionEvent", "source": "agent", "tool_name": "terminal", "action": MAKE},
            {
                "kind": "ObservationEvent",
                "observation": {"content": ERROR, "is_error": False, "exit_code": 2},
            },
            {"key": "stats", "value": {"usage_to_metrics": {"default": {"accumulated_token_usage": USAGE}}}},
        ]
    ),
    "daedalus": {
        "task_id": "t1",
        "task_instruction": TASK,
        "timestamp": START,
        "success": False,
        "config": {"benchmark": "appworld"},
        "total_tokens": {"prompt": 100, "completion": 7, "cached": 50},
        "turns": [
            {"thought": "Hm.", "code": "make()", "execution_output": ERROR, "execution_success": False}
        ],
        "evaluation": {"details": KEY},
    },
    "pydantic-ai": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": TASK, "timestamp": START}]},
        {
            "kind": "response",
            "usage": USAGE,
            "parts": [{"part_kind": "tool-call", "tool_name": "bash", "args": MAKE, "tool_call_id": "c1"}],
        },
        {"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "bash", "content": ERROR}]},
    ],
    "openai-agents": {
        "original_input": TASK,
        "model_responses": [{"usage": USAGE}],
        "generated_items": [
            {"raw_item": {"type": "function_call", "name": "bash", "arguments": MAKE, "call_id": "c1"}},
            {"raw_item": {"type": "function_call_output", "output": ERROR, "call_id": "c1"}},
        ],
    },
    "langchain": [
        {"type": "human", "content": TASK},
        {
            "type": "ai",
            "content": "",
            "tool_calls": [{"name": "bash", "args": MAKE}],
            "usage_metadata": USAGE,
        },
        {"type": "tool", "content": ERROR, "status": "error"},
    ],
    "smolagents": [
        {"task": TASK, "task_images": None},
        {
            "step_number": 1,
            "model_output": "",
            "tool_calls": [{"id": "c1", "function": {"name": "bash", "arguments": MAKE}}],
            "error": {"type": "AgentToolExecutionError", "message": ERROR},
            "token_usage": USAGE,
        },
    ],
    "inspect": {
        "version": 2,
        "eval": {"eval_id": "e1", "task": "builds", "model": "m"},
        "samples": [
            {
                "id": 1,
                "epoch": 1,
                "input": TASK,
                "target": KEY,
                "scores": {"match": {"value": "I", "explanation": KEY}},
                "model_usage": {"m": {"input_tokens": 100, "output_tokens": 7}},
                "messages": [
                    user(TASK),
                    assistant("", tool_calls=[{"id": "c1", "function": "bash", "arguments": MAKE}]),
                    {"role": "tool", "tool_call_id": "c1", "error": {"type": "unknown", "message": ERROR}},
                ],
            }
        ],
    },
    "otel": [
        {
            "trace_id": "t1",
            "span_id": "a",
            "start_time": START,
            "attributes": {
                "llm.input_messages": [{"message": user(TASK)}],
                "llm.token_count": {"prompt": 100, "completion": 7},
            },
        },
        {
            "trace_id": "t1",
            "span_id": "b",
            "start_time": START,
            "status": {"code": 2, "message": ERROR},
            "attributes": {"openinference.span.kind": "TOOL", "tool.name": "bash", "input.value": MAKE},
        },
    ],
}
WITHOUT_TOKENS = ("codex-legacy", "openai", "openai-responses", "plain-list", "tau-bench", "mini-swe-agent-1")

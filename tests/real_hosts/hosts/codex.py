"""How Codex is set up and run."""

import json

from tests.real_hosts.script import Call, Delegate
from tests.real_hosts.wires import responses

NAME = "codex"
WIRE = responses
COMMAND = "codex"
PROGRAM = "@openai/codex/bin/codex.js"
TRANSCRIPTS = ".codex/sessions/*/*/*/*.jsonl"
START = ["codex", "exec"]
RESUME = ["codex", "exec", "resume", "--last"]
WAIT = Call("wait_agent", {"timeout_ms": 120_000})

CONFIG = """\
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


def configure(home, folders, url):
    """Returns the variables that it needs."""
    config = CONFIG.format(url=url)
    for folder in folders:
        config += f'\n[projects."{folder}"]\ntrust_level = "trusted"\n'
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(config)
    return {"SCRIPTED_KEY": "made-up"}


def trust_hooks(home, server):
    """`server` is a running `codex app-server`, which gives each hook's key and hash."""
    ask_server(server, "initialize", {"clientInfo": {"name": "tests", "version": "1"}})
    hooks = ask_server(server, "hooks/list", {})["data"][0]["hooks"]
    with open(home / ".codex/config.toml", "a") as config:
        for hook in hooks:
            config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def ask_server(server, method, parameters):
    print(json.dumps({"id": method, "method": method, "params": parameters}), file=server.stdin, flush=True)
    replies = (json.loads(line) for line in server.stdout if line.startswith("{"))
    return next(reply["result"] for reply in replies if reply.get("id") == method)


def delegate(prompt, task, steps):
    return {prompt: [Delegate(task), WAIT], task: steps}

"""How Gemini CLI is set up and run."""

import json

from tests.real_hosts.script import Call, Delegate
from tests.real_hosts.wires import generate_content

NAME = "gemini"
WIRE = generate_content
COMMAND = "gemini"
PROGRAM = "@google/gemini-cli/bundle/gemini.js"
TRANSCRIPTS = ".gemini/tmp/*/chats/*.jsonl"
START = ["gemini", "--yolo", "-p"]
RESUME = ["gemini", "--yolo", "-r", "latest", "-p"]

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    # With no name, it first asks a model to choose one.
    "model": {"name": "gemini-2.5-pro"},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def configure(home, folders, url):
    """Returns the variables that it needs."""
    trusted = {str(folder): "TRUST_FOLDER" for folder in folders}
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(SETTINGS))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up"}


def delegate(prompt, task, steps):
    return {
        prompt: [Delegate(task)],
        task: [*steps, Call("complete_task", {"result": {"response": "Done."}})],
    }

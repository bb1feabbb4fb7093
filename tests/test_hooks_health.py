"""Whether the hooks will run, and when they last did."""

import json
import sys
from pathlib import Path

import pytest

from rbank.hosts import command_line, health
from rbank.hosts.hosts import CLAUDE_CODE, CODEX, GEMINI, HOSTS, PROMPT, START
from rbank.hosts.settings import installed_hooks
from rbank.system.program import rbank_command
from rbank.system.projects import current_project
from tests.hook_events import send
from tests.pools import load, save


@pytest.fixture(autouse=True)
def set_up(rbank):
    for host in HOSTS:
        rbank("setup", host)


def kinds(host):
    return [problem.kind for problem in health.problems(host, current_project())]


def update(path, **settings):
    Path(path).parent.mkdir(exist_ok=True)
    save((load(path) if Path(path).exists() else {}) | settings, path)


def trust_in_codex(extra=""):
    lines = []
    for hook in installed_hooks(CODEX, CODEX.settings_file()):
        key = f"{CODEX.settings_file()}:{health._snake_case(hook.event)}:0:0"
        lines += [f"[hooks.state.{json.dumps(key)}]", f'trusted_hash = "{health._codex_hash(hook)}"']
    CODEX.settings_file().with_name("config.toml").write_text("\n".join([*lines, extra]))


def test_an_older_set_up_is_out_of_date_and_others_hooks_keep_their_place(rbank):
    path = GEMINI.settings_file()
    hooks, theirs = load(path)["hooks"], {"hooks": [{"command": "mine"}]}
    del hooks["AfterTool"], hooks["PreCompress"][0]["matcher"]
    hooks["PreCompress"].append(theirs)
    update(path, hooks=hooks)
    assert kinds(GEMINI) == ["out of date"]
    rbank("setup", "gemini")
    ours, other = load(path)["hooks"]["PreCompress"]
    assert (kinds(GEMINI), ours["matcher"], other) == ([], "manual", theirs)


def test_an_interpreter_that_has_moved_is_named(rbank):
    path = CLAUDE_CODE.settings_file()
    path.write_text(path.read_text().replace(json.dumps(rbank_command()[0])[1:-1], "/gone/python"))
    result = rbank("setup", "claude-code", "--check", "--json")
    assert result.code == 1 and "/gone/python, which is gone" in result.json["checks"][0]["fault"]
    path.unlink()
    assert kinds(CLAUDE_CODE) == ["missing"]


def test_claude_codes_nearest_setting_decides_whether_hooks_are_off():
    update(CLAUDE_CODE.settings_file(), disableAllHooks=True)
    assert kinds(CLAUDE_CODE) == ["disabled"]
    update(".claude/settings.json", disableAllHooks=False)
    assert kinds(CLAUDE_CODE) == []
    update(".claude/settings.local.json", disableAllHooks=True)
    assert kinds(CLAUDE_CODE) == ["disabled"]


def test_codex_must_trust_each_hook_as_it_is_now():
    assert kinds(CODEX) == ["untrusted"]
    trust_in_codex()
    assert kinds(CODEX) == []
    hooks = load(CODEX.settings_file())["hooks"]
    hooks["Stop"][0]["hooks"][0]["timeout"] = 9
    update(CODEX.settings_file(), hooks=hooks)
    [problem] = health.problems(CODEX, current_project())
    assert "skips Stop until" in problem.message


@pytest.mark.parametrize("extra", ["enabled = false", "[features]\nhooks = false"])
def test_codex_can_switch_trusted_hooks_off(extra):
    trust_in_codex(extra)
    assert kinds(CODEX) == ["disabled"]


def test_geminis_switches_and_its_distrust_are_seen(project):
    for config in ({"enabled": False}, {"disabled": [command_line.hook_command(GEMINI)]}):
        update(".gemini/settings.json", hooksConfig=config)
        assert kinds(GEMINI) == ["disabled"]
    update(".gemini/settings.json", hooksConfig={})
    trusted = GEMINI.settings_file().with_name("trustedFolders.json")
    update(trusted, **{str(project.parent): "DO_NOT_TRUST"})
    assert kinds(GEMINI) == ["untrusted"]
    update(trusted, **{str(project): "TRUST_FOLDER"})
    assert kinds(GEMINI) == []


def test_each_hook_records_that_it_fired_for_its_own_host(rbank):
    send("codex", START)
    send("codex", PROMPT, prompt="ok")
    rbank("setup", "gemini", "--check")
    fired = {host.name: health.last_fired(host, current_project()) for host in (CODEX, GEMINI)}
    assert [event for event, time in fired["codex"].items() if time] == ["SessionStart", "UserPromptSubmit"]
    assert fired["gemini"] == dict.fromkeys(GEMINI.events.values())


@pytest.mark.parametrize(
    ("host", "python", "opening"),
    [
        (CLAUDE_CODE, r"C:\Python\python.exe", "C:/Python/python.exe -P"),
        (CODEX, r"C:\Python\python.exe", "C:/Python/python.exe -P"),
        (CLAUDE_CODE, r"C:\Ann Lee\python.exe", "'C:/Ann Lee/python.exe' -P"),
        (GEMINI, r"C:\Ann O'Lee\python.exe", "& 'C:/Ann O''Lee/python.exe' -P"),
    ],
)
def test_on_windows_the_command_suits_the_hosts_shell(monkeypatch, host, python, opening):
    monkeypatch.setattr(command_line, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(sys, "prefix", "C:/Python")
    command = command_line.hook_command(host)
    assert command.startswith(opening) and command_line.is_ours(host, command)
    assert command_line.interpreter_in(command) == python.replace("\\", "/")

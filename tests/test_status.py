"""The first minute of `rbank setup`, and what `rbank status` says afterwards."""

import json
import subprocess
from pathlib import Path

import pytest

from rbank import Bank
from rbank.learn.stock import verdict_on
from rbank.reflect.findings import Frequency
from rbank.system.projects import current_project
from tests.histories import claude_session
from tests.pools import RBANK


@pytest.fixture(autouse=True)
def history(project):
    for day in range(1, 5):
        claude_session(f"s{day}", project, day=day)


def test_setup_learns_from_the_history_and_shows_what_it_found(rbank, project, monkeypatch):
    claude_session("rule", project, day=5, prompts=("From now on, always use tabs.",), fails=False)
    monkeypatch.setenv("RBANK_MODEL_COMMAND", "touch called")
    shown = rbank("setup", "claude-code", "--model-command", "touch called").out
    assert "Learned from 5 past runs" in shown and "1 mistake came up in more than one run" in shown
    assert "→ Use `uv run pytest" in shown and "starts with 2 lessons" in shown and "Your rule: " in shown
    assert list(project.iterdir()) == []
    assert "no further sessions" in rbank("setup", "codex").out


@pytest.mark.parametrize("flag", ["--no-history", "--no-learn", "--dry-run", "--check", "--remove"])
def test_some_flags_learn_nothing(rbank, flag):
    rbank("setup", "claude-code", flag)
    assert not current_project().personal_pool.exists()


def test_setup_promises_no_lessons_that_it_will_not_give(rbank):
    shown = rbank("setup", "claude-code", "--no-inject").out
    assert "Learned from 4" in shown and "starts with" not in shown


def test_a_pool_that_cannot_be_learned_into_does_not_undo_the_set_up(rbank):
    Path("pool.json").write_text("{ broken")
    result = rbank("setup", "claude-code", "--shared", "--json")
    assert (result.code, result.json["learned"]) == (0, None)
    assert "past sessions were not learned" in result.err and current_project().hosts()


def test_status_before_any_set_up(rbank):
    assert "No host is set up" in rbank("status").out
    assert (rbank("status", "--json").json["hosts"], rbank("status", "--json").json["runs"]) == ([], 0)


def test_status_says_what_fired_and_what_will_not_run(rbank, project):
    rbank("setup", "claude-code")
    rbank("setup", "codex")
    event = {"hook_event_name": "SessionStart", "session_id": "1", "cwd": str(project)}
    subprocess.run([*RBANK, "hook", "claude-code"], input=json.dumps(event).encode(), capture_output=True)
    claude, codex = rbank("status", "--json").json["hosts"]
    assert claude["ok"] and claude["last_fired"]["SessionStart"] and not claude["last_fired"]["Stop"]
    assert (codex["ok"], codex["trusted"], claude["out_of_date"]) == (False, False, False)
    assert "fired just now: SessionStart" in rbank("status").out and "/hooks" in rbank("status").out
    path = Path.home() / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["Stop"]
    path.write_text(json.dumps(settings))
    assert rbank("status", "--json").json["hosts"][0]["out_of_date"]


def test_a_mistake_has_stopped_only_once_enough_runs_had_its_lesson(rbank, project):
    def verdict_after(days):
        for day in days:
            claude_session(f"s{day}", project, day=day, fails=False, given=rbank("inject", "--standing").out)
        rbank("learn")
        return rbank("status", "--json").json["mistakes"][0]["verdict"]

    rbank("setup", "claude-code")
    assert verdict_after([]) == "not given yet"
    assert verdict_after([10]) == "too early to say"
    assert verdict_after([11, 12, 13]) == "stopped"
    assert "4 of 4\t0 of 4\tstopped" in rbank("status").out
    assert rbank("status", "--json").json["given"] == {"runs": 4, "lessons": 1}


@pytest.mark.parametrize(
    ("without", "given", "verdict"),
    [
        ((2, 60), (0, 30), "too early to say"),
        ((30, 60), (2, 30), "rarer"),
        ((30, 60), (12, 30), "still made"),
        ((0, 0), (3, 3), "still made"),
    ],
)
def test_verdicts(without, given, verdict):
    assert verdict_on(Frequency(*without), Frequency(*given)) == verdict


def test_from_python():
    bank = Bank("mine.json")
    assert (bank.learn_new().runs, bank.learn_new().runs) == (4, 0)
    assert (bank.status().runs, len(bank.status().at_start)) == (4, 1)

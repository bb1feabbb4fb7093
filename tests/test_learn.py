"""`rbank learn` reads what is new, and only that."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from rbank.learn import batches, reading
from rbank.learn.learn import Learner
from rbank.pool.store import open_store
from rbank.system.projects import current_project
from rbank.text.memory_tag import Marker, opening_tag
from tests.histories import claude_session
from tests.pools import load

MODEL = """
import sys
prompt = sys.stdin.read()
open("calls", "a").write(".")
print("## Title Cart\\n## Content Round each line first." if "## Content" in prompt else "Status: success")
"""
WITH_MODEL = ("--model-command", shlex.join([sys.executable, "-c", MODEL]))


@pytest.fixture
def runs(rbank):
    return lambda *flags: rbank("learn", "--json", *flags).json["runs"]


def calls():
    return len(Path("calls").read_text())


def test_only_new_and_grown_sessions_are_read(rbank, runs, project):
    claude_session("a", project)
    assert rbank("learn", "--json").json == {"runs": 1, "added": 1, "proposed": 0}
    assert "uv run pytest" in rbank("inject", "--standing").out
    assert rbank("learn").out == "Nothing new in 1 file.\n"
    claude_session("b", project, day=2)
    assert runs() == 1
    claude_session("a", project, prompts=("Fix the cart total", "From now on, always use tabs."))
    assert (runs(), runs(), len(load()["episodes"])) == (1, 0, 2)
    assert "tabs" in rbank("inject", "--standing").out


def test_a_deleted_replaced_or_other_pool_is_filled_again(runs, project):
    claude_session("a", project)
    assert (runs(), runs("-p", "other.json")) == (1, 1)
    Path("pool.json").unlink()
    assert runs() == 1
    earlier = Path("pool.json").read_bytes()
    claude_session("a", project, prompts=("Fix the cart total", "And the tax"))
    claude_session("b", project, day=2)
    assert runs() == 2
    Path("pool.json").write_bytes(earlier)
    assert runs() == 2


def test_pruned_episodes_do_not_come_back(rbank, runs, project):
    claude_session("a", project)
    runs()
    rbank("forget", "--episodes-before", "2026-04-01")
    assert (runs(), load()["episodes"]) == (0, [])


def test_a_session_learned_offline_is_learned_with_a_model_and_paid_for_once(runs, project):
    session = claude_session("a", project)
    runs()
    offline = Path("pool.json").read_bytes()
    assert (runs(*WITH_MODEL), calls()) == (1, 2)
    assert "Round each line first." in Path("pool.json").read_text()
    shutil.rmtree(os.environ["RBANK_CACHE_DIR"])
    session.rename(session.with_name("renamed.jsonl"))
    assert (runs(), runs(*WITH_MODEL), calls()) == (1, 0, 2)
    Path("pool.json").write_bytes(offline)
    assert runs(*WITH_MODEL) == 1


def test_what_the_cap_on_calls_left_is_learned_next_time(rbank, runs, project):
    claude_session("a", project)
    claude_session("b", project, day=2, prompts=("Add a coupon",))
    capped = rbank("learn", *WITH_MODEL, "--max-calls", 2, "-j", 1)
    assert capped.code == 1 and "1 run not sent" in capped.err
    assert (runs(*WITH_MODEL), calls()) == (1, 4)


def test_a_dry_run_counts_and_changes_nothing(rbank, runs, project):
    claude_session("a", project)
    assert rbank("learn", "--dry-run", "--json").json["added"] == 1
    assert rbank("learn", "--dry-run", "--json", *WITH_MODEL).json["calls"] == 2
    assert (os.listdir(), runs()) == ([], 1)


def test_other_settings_read_a_file_again(rbank, runs):
    Path("chat.txt").write_text("User: From now on, always use tabs.\nAssistant: I will.\n")
    assert rbank("learn", "chat.txt", "--json").json == {"runs": 1, "added": 0, "proposed": 0}
    assert rbank("learn", "chat.txt", "--json", "--trust-user").json["added"] == 1
    assert runs("chat.txt", "--trust-user") == 0


def test_files_folders_and_pipes(rbank, project):
    session = claude_session("a", "/elsewhere")
    (session.parent / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert rbank("learn", session.parent)[::2] == rbank("learn", session.parent)[::2] == (0, "")
    assert rbank("learn", session.parent / "picture.png").code == 2
    assert rbank("learn", session, session.parent / "picture.png").code == 1
    assert rbank("learn", "-", "--json", "-p", "piped.json", stdin=session.read_text()).json["added"] == 1
    assert "No session" in rbank("learn").out
    assert rbank("learn", "--outcome", "success").code == 2


@pytest.mark.parametrize("shared", [False, True])
def test_it_writes_where_the_hooks_write(rbank, project, monkeypatch, shared):
    rbank("setup", "claude-code", *["--shared"] * shared)
    claude_session("a", project)
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    rbank("learn")
    assert ((project / "pool.json").exists(), current_project().personal_pool.exists()) == (
        shared,
        not shared,
    )


def test_sessions_are_banked_oldest_first_and_ctrl_c_keeps_what_was_read(runs, project, monkeypatch):
    monkeypatch.setattr(batches, "SMALLEST_BATCH", 2)
    for name, day in zip("abcde", (5, 3, 1, 4, 2), strict=True):
        claude_session(name, project, day=day)

    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Learner(open_store("pool.json"), progress=interrupt).learn_history(current_project())
    assert [episode["occurred_at"][8:10] for episode in load()["episodes"]] == ["01", "02", "03"]
    assert runs() == 2


def test_several_processes_learn_the_same(project, monkeypatch):
    monkeypatch.setattr(reading, "PARALLEL_BYTES", 1)
    monkeypatch.setattr(reading, "SHARE_BYTES", 1)
    for day in range(1, 21):
        claude_session(f"s{day}", project, day=day)
    for processes in (1, 2):
        Learner(open_store(f"{processes}.json"), processes=processes).learn_history(current_project())
    assert load("1.json")["episodes"] == load("2.json")["episodes"] != []


def test_what_a_hook_gave_is_kept_when_the_session_is_read_again(runs, project):
    path = str(claude_session("a", project))
    given = {path: opening_tag(Marker(used={"login#0": "abc123abc123"}, withheld={}))}
    Learner(open_store("pool.json")).learn_sessions([path, "missing.jsonl"], given=given)
    claude_session("a", project, prompts=("Fix the cart total", "And the tax"))
    assert (runs(), load()["episodes"][0]["lessons_used"]) == (1, ["login#0"])


def test_an_old_session_that_is_learned_late_does_not_undo_a_newer_rule(rbank, runs, project):
    claude_session("new", project, day=9, prompts=("From now on, use pnpm, not npm.",), fails=False)
    runs()
    claude_session("old", project, day=1, prompts=("From now on, use npm, not pnpm.",), fails=False)
    runs()
    given = rbank("inject", "--standing").out
    assert "pnpm, not npm" in given and "npm, not pnpm" not in given


def test_a_hosts_session_in_which_nothing_was_asked_is_no_run(runs, project):
    claude_session("idle", project, prompts=(), given="<command-name>/clear</command-name>")
    claude_session("agent-acompact-1", project)
    assert runs() == 0

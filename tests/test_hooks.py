"""Replays a host's events against the real hook process. No real host is run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rbank.hosts.hosts import COMPACT, END, HOSTS, PROMPT, START
from rbank.system.projects import current_project
from tests.pools import RBANK, ROOT, line, load, reply, save

SESSION = ROOT / "sample_pools/runs/session.jsonl"
TASK = "fix the flaky login test"
every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture(autouse=True)
def banked(rbank, project):
    rbank("bank", stdin=line("login", "Wait for the redirect.", query=TASK))


def send(kind, *flags, host="claude-code", **fields):
    event = {"hook_event_name": HOSTS[host].events[kind], "session_id": "s1", "cwd": os.getcwd()}
    text = json.dumps({**event, "transcript_path": str(SESSION), **fields})
    done = subprocess.run([*RBANK, "hook", host, *flags], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def context(kind, *flags, **fields):
    return send(kind, *flags, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def after_compaction(host, **fields):
    return context(PROMPT if host == "gemini" else START, host=host, prompt="ok", source="compact", **fields)


def cache():
    return Path(os.environ["RBANK_CACHE_DIR"])


def data():
    return Path(os.environ["RBANK_DATA_DIR"])


def log():
    path = cache() / "logs/hooks.log"
    return path.read_text() if path.exists() else ""


def eventually(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail(f"the worker never did it; log: {log()}")


def learned():
    eventually(lambda: not list(data().glob("backlog/*/*.json")))
    return load(current_project().personal_pool)


def python(script):
    return shlex.join([sys.executable, "-c", script])


@every_host
def test_a_prompt_gets_each_lesson_once_from_any_folder(rbank, project, host):
    rbank("setup", host, "--no-notes")
    (project / "src").mkdir()
    assert context(PROMPT, host=host, prompt="yes") == context(PROMPT, host=host, prompt="bake a cake") == ""
    assert "Wait for the redirect." in context(PROMPT, host=host, prompt=TASK, cwd=str(project / "src"))
    assert context(PROMPT, host=host, prompt=TASK) == ""
    assert "redirect" in context(PROMPT, host=host, prompt=TASK, session_id="../s2")


def test_a_strangers_pool_never_steers_the_agent(rbank, tmp_path, monkeypatch):
    rbank("setup", "claude-code")
    twin = tmp_path / "elsewhere/project"
    shutil.copytree(tmp_path / "project", twin)
    monkeypatch.chdir(twin)
    monkeypatch.setenv("RBANK_POOL", str(twin / "pool.json"))
    assert send(PROMPT, prompt=TASK) == send(END) == {}
    assert not (data() / "backlog").exists()
    assert "redirect" in context(PROMPT, "--pool", "pool.json", prompt=TASK)


def test_a_session_is_learned_privately_and_published_on_request(rbank, monkeypatch):
    monkeypatch.setenv("RBANK_MODEL_COMMAND", python("open('called', 'w')"))
    rbank("setup", "claude-code")
    team = Path("pool.json").read_bytes()
    send(PROMPT, prompt=TASK)
    send(END)
    personal = learned()
    assert personal["items"] and personal["episodes"][0]["lessons_used"] == ["login#0"]
    shown = rbank("publish")
    assert personal["items"][0]["tags"]["title"] in shown.out
    assert (Path("pool.json").read_bytes(), Path("called").exists()) == (team, False)
    rbank("publish", "--yes")
    assert (len(load()["items"]), load()["episodes"]) == (1 + len(personal["items"]), [])
    rbank("publish", "--yes", "--episodes")
    assert len(load()["episodes"]) == 1


def test_a_holdout_is_recorded(rbank):
    rbank("setup", "claude-code", "--holdout", "1")
    assert "redirect" not in context(PROMPT, prompt=TASK)
    send(END)
    (episode,) = learned()["episodes"]
    assert (episode["lessons_withheld"], episode["holdout"]) == (["login#0"], 1)


def test_a_failed_session_is_counted_and_retried_and_the_model_sets_off_no_hook(rbank):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": TASK, "session_id": "inner"})
    hook = [*RBANK, "hook", "claude-code"]
    inner = f"subprocess.run({hook}, input={event!r}, text=True, stdout=open('inner', 'w'))"
    rbank(
        "setup",
        "claude-code",
        "--model-command",
        python(f"import subprocess; {inner}; print(open('reply').read())"),
    )
    send(END)
    eventually(lambda: "tried again" in log())
    report = rbank("setup", "claude-code", "--check", "--json").json
    assert (report["ok"], report["waiting"], len(report["faults"])) == (False, 1, 1)
    Path("reply").write_text("Status: success\n" + reply(("Pin it", "Pin the version.")))
    send(START, source="startup")
    assert "Pin the version." in json.dumps(learned())
    assert Path("inner").read_text() == ""


@every_host
def test_a_briefing_and_working_memory_outlast_a_compaction(rbank, host):
    rbank("setup", host)
    rbank("context", "add", "blockers", "Staging is down.")
    assert send(COMPACT, host=host, trigger="auto") == {}
    text = after_compaction(host=host)
    assert rbank("distill", SESSION, "--json").json["paths"][0].rpartition("/")[2] in text
    assert "Staging is down." in text and len(text) <= HOSTS[host].limit
    assert context(PROMPT, host=host, prompt="ok") == ""


def test_each_part_can_be_switched_off(rbank):
    rbank("setup", "claude-code", "--no-inject", "--no-compact", "--no-learn")
    assert [send(COMPACT), send(START, source="compact"), send(PROMPT, prompt=TASK), send(END)] == [{}] * 4
    assert not (data() / "backlog").exists()


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(["claude-code", "--wrong"], "{}"), (["vim"], "{}"), ([], ""), (["codex"], "[not json")],
)
def test_a_fault_exits_0_in_silence_and_is_logged(arguments, stdin):
    done = subprocess.run([*RBANK, "hook", *arguments], input=stdin, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr, log().count("\n")) == (0, "", "", 1)


def test_a_hook_gives_up_by_itself():
    with subprocess.Popen([*RBANK, "hook", "codex"], stdin=subprocess.PIPE) as waiting_for_input:
        assert waiting_for_input.wait(60) == 0
    assert "gave up" in log()


def test_a_hook_that_gives_up_leaves_the_indexes_to_a_worker():
    stuck = (
        "import time; from rbank.hosts import events, hosts, main; hosts.DEADLINES['start'] = 0.01;"
        "events.HANDLERS['start'] = lambda *_: time.sleep(60); main.run(['codex', '-p', 'pool.json'])"
    )
    subprocess.run([sys.executable, "-c", stuck], input=b'{"hook_event_name": "SessionStart"}', check=True)
    assert "gave up" in log()
    eventually(lambda: list(cache().glob("indexes/*/*.triggers")))


def test_a_broken_pool_gets_the_user_one_line(rbank):
    rbank("setup", "claude-code")
    Path("pool.json").write_text("{broken")
    assert send(PROMPT, prompt=TASK) == {}
    ((field, notice),) = send(START, source="startup").items()
    assert field == "systemMessage" and "pool.json" in notice and "\n" not in notice


def test_a_long_build_runs_in_the_background():
    pool = load()
    filler = "Notes on gardening and on the weather. " * 100
    pool["items"] += [
        {"memory_id": f"h{n}#0", "type": "heuristic", "text": f"{filler}{n}"} for n in range(1000)
    ]
    save(pool)
    assert context(PROMPT, "--pool=pool.json", prompt=TASK) == ""
    assert "redirect" in eventually(lambda: context(PROMPT, "--pool=pool.json", prompt=TASK))


def test_the_prompt_hook_loads_nothing_heavy(rbank):
    rbank("inject", TASK)
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": TASK})
    command = [sys.executable, "-X", "importtime", "-m", "rbank", "hook", "codex", "-p", "pool.json"]
    done = subprocess.run(command, input=event, capture_output=True, text=True)
    loaded = {each.rpartition("|")[2].strip() for each in done.stderr.splitlines()}
    assert "redirect" in done.stdout and loaded.isdisjoint({"typer", "rich", "numpy", "jinja2"})


@every_host
def test_setup_keeps_all_else_and_can_be_taken_back(rbank, host):
    path = HOSTS[host].settings_file()
    theirs = {
        "theme": "dunkel ü",
        "hooks": {"SessionStart": [{"matcher": "x", "hooks": [{"command": "mine"}]}]},
    }
    path.parent.mkdir()
    original = json.dumps(theirs, indent=4, ensure_ascii=False) + "\n"
    path.write_text(original, "utf-8")
    assert "personal pool" in rbank("setup", host, "--dry-run").out
    assert (path.read_text("utf-8"), rbank("setup", host, "--check").code) == (original, 1)
    assert [rbank("setup", host, "--json").json["changed"] for _ in range(2)] == [True, False]
    assert set(load(path)["hooks"]) == set(HOSTS[host].events.values())
    faults = [each["fault"] for each in rbank("setup", host, "--check", "--json").json["checks"]]
    assert faults[1:] == [None, None]
    assert "until you trust" in faults[0] if host == "codex" else faults[0] is None
    rbank("setup", host, "--remove")
    assert (path.read_text("utf-8"), send(PROMPT, host=host, prompt=TASK)) == (original, {})


def test_removing_from_one_project_leaves_anothers_hooks(rbank, tmp_path, monkeypatch):
    rbank("setup", "codex")
    (tmp_path / "second").mkdir()
    monkeypatch.chdir(tmp_path / "second")
    rbank("setup", "codex")
    rbank("setup", "codex", "--remove")
    assert "rbank hook codex" in HOSTS["codex"].settings_file().read_text()


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": {"SessionEnd": "mine"}}'])
def test_settings_that_cannot_be_read_are_left(rbank, text):
    Path("settings.json").write_text(text)
    assert rbank("setup", "gemini", "--settings", "settings.json").code == 2
    assert (Path("settings.json").read_text(), current_project().hosts()) == (text, {})


@pytest.mark.parametrize(
    ("host", "folder"), [("claude-code", "claude-code"), ("codex", "codex"), ("gemini", "gemini-cli")]
)
def test_every_corpus_session_is_briefed_and_learned(rbank, corpus, host, folder):
    rbank("setup", host)
    paths = sorted((corpus / "transcripts" / folder).iterdir())
    for path in paths:
        event = {"host": host, "session_id": path.name, "transcript_path": str(path)}
        send(COMPACT, **event)
        assert 0 < len(after_compaction(**event)) <= HOSTS[host].limit
        send(END, **event)
    assert (len(learned()["episodes"]), log()) == (len(paths), "")


@pytest.mark.parametrize("verdict", [["forget"], ["feedback", "harmful"]])
def test_the_teams_verdict_covers_the_personal_copy(rbank, verdict):
    rbank("setup", "codex")
    name = rbank("add", "Preheat the oven.", "-q", "bake a cake", "-p", ":personal", "--json").json[
        "memory_id"
    ]
    rbank("publish", "--yes")
    assert "Preheat" in context(PROMPT, host="codex", prompt="bake a cake", session_id="before")
    rbank(verdict[0], name, *verdict[1:])
    assert context(PROMPT, host="codex", prompt="bake a cake") == ""

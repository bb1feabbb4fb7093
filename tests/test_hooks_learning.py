"""What the hooks learn after a turn, from subagents and from sessions that never ended."""

import json
import os
import time
from pathlib import Path

import pytest
from filelock import FileLock

from rbank.hosts import backlog, learning, worker
from rbank.hosts.hosts import END, PROMPT, START, SUBAGENT_END, SUBAGENT_START, TURN_END
from rbank.learn.job import IDLE_SECONDS
from rbank.system.projects import current_project
from tests.hook_events import ClaudeSession, append, ran, send
from tests.pools import load
from tests.scripted_server import ScriptedServer

HOST = "claude-code"
RULE = "From now on, never edit the files in vendor/."
LEARNED, REMEDY = "edit the files in vendor/", "uv run pytest"


@pytest.fixture(autouse=True)
def set_up(rbank):
    rbank("setup", HOST)


@pytest.fixture
def model(rbank):
    with ScriptedServer(["Status: success\nNo lessons."]) as server:
        rbank("setup", HOST, "--model", "scripted", "--base-url", server.url)
        yield server


def personal():
    path = current_project().personal_pool
    return load(path) if path.exists() else {"items": [], "episodes": []}


def lessons():
    return json.dumps(personal()["items"])


def start_another():
    return send(HOST, START, session_id="s2", transcript_path="s2.jsonl")


def test_each_turn_teaches_other_sessions_and_the_run_stays_one():
    session = ClaudeSession().user(f"Fix the totals. {RULE}").agent("Fixed.")
    assert send(HOST, TURN_END) == ("", "")
    assert LEARNED in start_another().context
    session.user("Now run the tests.").get_past_an_obstacle().agent("They pass.")
    send(HOST, TURN_END)
    assert REMEDY in send(HOST, PROMPT, session_id="s2", transcript_path="s2.jsonl", prompt="ok").context
    send(HOST, END)
    assert [episode["actions"] for episode in personal()["episodes"]] == [["Bash", "Bash"]]


def test_the_person_hears_once_what_was_learned_and_its_teacher_is_not_given_it():
    ClaudeSession().user(f"Fix the totals. {RULE}").agent("Fixed.")
    send(HOST, TURN_END)
    context, notice = send(HOST, PROMPT, prompt="Thanks")
    assert context == ""
    assert notice.startswith("rbank learned 1 lesson: ") and LEARNED in notice and "rbank forget" in notice
    send(HOST, TURN_END)
    assert send(HOST, PROMPT, prompt="Thanks") == ("", "")


def test_a_note_is_learned_though_the_transcript_lags():
    session = ClaudeSession().user("Deploy it.").run("make deploy-eu", "Deployed.")
    reply = "Done.\n\nNoted for next time: Deploy with `make deploy-eu`."
    send(HOST, TURN_END, last_assistant_message=reply)
    before = json.dumps(personal()).count("Deploy with")
    session.agent(reply)
    send(HOST, TURN_END, last_assistant_message=reply)
    assert 0 < before == json.dumps(personal()).count("Deploy with")


def test_a_lesson_given_at_an_error_is_in_the_episode(rbank):
    name = rbank("add", "Start it.", "--on-error", "database is not running", "--json").json["memory_id"]
    ClaudeSession().user("Fix the totals.").agent("Fixed.")
    send(HOST, TURN_END)
    ran(HOST, "make", "The database is not running", 2)
    send(HOST, TURN_END)
    assert [episode["lessons_used"] for episode in personal()["episodes"]] == [[name]]


@pytest.mark.parametrize("kind", [TURN_END, SUBAGENT_END])
def test_a_subagents_work_is_learned_with_what_it_was_given(rbank, kind):
    name = rbank("add", "Use tabs.", "--always", "--json").json["memory_id"]
    send(HOST, SUBAGENT_START, agent_id="a1")
    ClaudeSession().user("Have the tests run.").agent("They pass.")
    path = "s1/subagents/agent-a1.jsonl"
    ClaudeSession(path, isSidechain=True, agentId="a1").user("Run the tests.").get_past_an_obstacle()
    send(HOST, kind, **({"agent_id": "a1", "agent_transcript_path": path} if kind == SUBAGENT_END else {}))
    assert REMEDY in send(HOST, PROMPT, prompt="ok").context
    assert [each["lessons_used"] for each in personal()["episodes"] if each["actions"]] == [[name]]


def test_a_gemini_subagents_work_is_learned(rbank):
    rbank("setup", "gemini")
    request = {"id": "u", "type": "user", "content": "Run the tests."}
    append("chats/session-1.jsonl", {"sessionId": "s1", "projectHash": "p"}, request)
    append("chats/s1/a1.jsonl", {"sessionId": "a1", "projectHash": "p", "kind": "subagent"}, request)
    send("gemini", TURN_END, transcript_path="chats/session-1.jsonl")
    assert len(personal()["episodes"]) == 2


def test_the_model_is_asked_only_when_the_session_ends_and_only_once(model):
    ClaudeSession().user("Run the tests.").get_past_an_obstacle().agent("They pass.")
    send(HOST, TURN_END)
    start_another()
    assert REMEDY in lessons() and not model.requests
    send(HOST, END)
    calls = len(model.requests)
    send(HOST, END)
    assert 0 < calls == len(model.requests)
    assert [episode["outcome"] for episode in personal()["episodes"]] == ["success"]


def test_the_next_start_catches_up_and_a_long_silence_ends_a_session(model):
    send(HOST, START)
    ClaudeSession().user("Run the tests.").get_past_an_obstacle()
    start_another()
    assert REMEDY in lessons() and not model.requests
    long_ago = time.time() - 2 * IDLE_SECONDS
    os.utime("s1.jsonl", (long_ago, long_ago))
    start_another()
    assert model.requests
    assert len(list(Path(os.environ["RBANK_DATA_DIR"]).glob("backlog/*/*.open"))) == 1


def test_quick_turns_leave_one_worker_and_one_reading(monkeypatch):
    ClaudeSession().user(f"Fix the totals. {RULE}").agent("Fixed.")
    started, done = [], []
    for _ in range(5):
        send(HOST, TURN_END, background=started.append)
    session = started[0]
    with FileLock(backlog.folder(session) / "learn.lock"):
        worker.work(session)
    assert len(backlog.waiting(session)) == 5
    monkeypatch.setattr(learning, "do_job", lambda session, job, path: done.append(job))
    worker.work(session)
    assert (len(done), backlog.waiting(session)) == (1, [])

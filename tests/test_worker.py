"""The hooks' worker, run in this process."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rbank.hosts import backlog, worker
from rbank.hosts.hosts import HOSTS
from rbank.hosts.learning import MOST_FAILED_READS, MOST_MODEL_TRIES, chosen_model
from rbank.hosts.log import recent_faults
from rbank.hosts.session import Session
from rbank.system.projects import Choices
from tests.pools import ROOT, load, reply
from tests.scripted_server import ScriptedServer

SESSION = ROOT / "sample_pools/runs/session.jsonl"


def ended(transcript=SESSION, **choices):
    pool = os.path.abspath("pool.json")
    session = Session(
        HOSTS["codex"], "s", str(transcript), Choices(pool, inject=False, **choices), [pool], pool
    )
    backlog.add(session)
    return session


def work(session):
    """As at a session's start."""
    backlog.ask_to_catch_up(session)
    worker.work(session)


def test_the_worker_gets_the_session_by_named_fields():
    session = ended(model="m", k=3)
    text = backlog.session_to_json(session)
    assert json.loads(text)["choices"]["k"] == 3
    assert backlog.session_from_json(text) == session


def test_a_session_is_paid_for_a_few_times_and_then_learned_offline():
    with ScriptedServer(["I went on with the task."]) as server:
        session = ended(model="scripted", base_url=server.url)
        for _ in range(MOST_MODEL_TRIES + 3):
            work(session)
            shutil.rmtree(Path(os.environ["RBANK_CACHE_DIR"], "answers"), ignore_errors=True)
    # Two calls for the verdict, and one for the lessons.
    assert len(server.requests) == 3 * MOST_MODEL_TRIES
    assert load()["items"] and len(load()["episodes"]) == 1
    assert "learned offline" in recent_faults(1)[0] and not backlog.waiting(session)


def test_a_missing_key_ends_in_learning_offline_too():
    session = ended(model="scripted")
    for _ in range(MOST_MODEL_TRIES):
        work(session)
    assert load()["items"] and "OPENAI_API_KEY" in recent_faults(1)[0]


def test_answers_that_were_paid_for_outlast_a_broken_pool():
    Path("pool.json").write_text("{broken")
    with ScriptedServer(["Status: success\n" + reply(("Pin it", "Pin the version."))]) as server:
        session = ended(model="scripted", base_url=server.url)
        for _ in range(MOST_MODEL_TRIES + 2):
            work(session)
        Path("pool.json").unlink()
        work(session)
    assert len(server.requests) == 2 and "Pin the version." in json.dumps(load())


def test_a_waiting_session_outlasts_the_cache():
    session = ended()
    shutil.rmtree(os.environ["RBANK_CACHE_DIR"])
    work(session)
    assert load()["items"]


@pytest.mark.parametrize(
    "records",
    [
        None,
        [],
        [{"type": "permission-mode", "sessionId": "s"}],
        [
            {"sessionId": "s", "projectHash": "p"},
            {"id": "u", "type": "user", "content": "<session_context>\nThis is the CLI.\n</session_context>"},
        ],
    ],
)
def test_an_empty_or_missing_session_is_no_fault(records):
    if records is not None:
        Path("chat.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    session = ended("chat.jsonl")
    work(session)
    assert (backlog.waiting(session), recent_faults(1), Path("pool.json").exists()) == ([], [], False)


def test_an_unreadable_transcript_is_given_up():
    Path("chat.jsonl").write_bytes(b"\x1f\x8b is how gzip opens")
    session = ended("chat.jsonl")
    for _ in range(MOST_FAILED_READS):
        assert backlog.waiting(session)
        work(session)
    assert not backlog.waiting(session) and "gave up" in recent_faults(1)[0]


def test_the_hosts_variables_choose_no_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert chosen_model(Choices("pool.json", model="m")).name == "m at OpenAI"

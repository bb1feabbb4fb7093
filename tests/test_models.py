import asyncio
import os
import stat
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from rbank.errors import RbankError
from rbank.llm import answers
from rbank.llm.backends import choose_model
from rbank.llm.model import Answer, ModelError
from tests.scripted_server import Response, ScriptedServer


def ask(server, prompt="hello", timeout=30):
    return choose_model("scripted", None, server.url, timeout).ask(prompt)


def test_sends_only_the_model_and_the_prompt():
    with ScriptedServer(["hi"]) as server:
        assert ask(server) == Answer("hi", cut_off=False, tokens=120)
    assert server.requests == [{"model": "scripted", "messages": [{"role": "user", "content": "hello"}]}]


def test_retries_a_rate_limit_and_a_server_error():
    with ScriptedServer([Response(status=429), Response(status=503), "hi"]) as server:
        assert ask(server).text == "hi"


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(status=500), "500"),
        (Response("the key is wrong", status=401), "the key is wrong"),
        (Response(" \n"), "empty reply"),
        (Response(None), "empty reply"),
        (Response(body=b"<html>"), "as a chat endpoint does"),
        (Response(body=b'{"choices": []}'), "as a chat endpoint does"),
        (Response("hi", prompt_tokens=1024), "raise its context length"),
    ],
)
def test_a_bad_answer_says_why(response, cause):
    with ScriptedServer([response]) as server, pytest.raises(ModelError, match=cause):
        ask(server, "word " * 4000)


@pytest.mark.parametrize("response", [Response(hang=True), Response("late", drip=True)])
def test_the_time_out_bounds_the_whole_call(response):
    with ScriptedServer([response]) as server, pytest.raises(ModelError, match=r"within 0\.3 s"):
        ask(server, timeout=0.3)
    assert len(server.requests) <= 1


def test_a_cut_off_reply_is_marked():
    with ScriptedServer([Response("half a", finish_reason="length")]) as server:
        assert ask(server).cut_off


def test_can_be_asked_from_inside_an_event_loop():
    async def inside(server):
        return ask(server)

    with ScriptedServer(["hi"]) as server:
        assert asyncio.run(inside(server)).text == "hi"


def test_stop_ends_waiting_calls():
    with ScriptedServer([Response(hang=True)]) as server, ThreadPoolExecutor() as threads:
        for model in (choose_model("scripted", None, server.url), choose_model(None, "sleep 600")):
            call = threads.submit(model.ask, "hello")
            while wait([call], 0.05).not_done:
                model.stop()
            assert isinstance(call.exception(), ModelError)


def test_a_command_gets_the_prompt_as_input_only():
    assert choose_model(None, "cat").ask("$(touch ran) é").text == "$(touch ran) é"
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [("echo no credit >&2; exit 3", "3: no credit"), ("true", "empty"), ("sleep 600 | cat", "no reply")],
)
def test_a_failed_command_says_why(command, cause):
    with pytest.raises(ModelError, match=cause):
        choose_model(None, command, timeout=1).ask("hello")


def test_a_flag_beats_a_variable(monkeypatch):
    monkeypatch.setenv("RBANK_MODEL", "set-in-the-shell")
    assert choose_model("set-in-the-shell", "cat").name == "cat"
    with pytest.raises(RbankError, match="give one"):
        choose_model("named", "cat")


def test_an_address_needs_its_scheme():
    with pytest.raises(RbankError, match="not an address"):
        choose_model("scripted", None, "127.0.0.1:1/v1")


def test_kept_answers_are_private_redacted_and_per_model():
    model = choose_model(None, "cat")
    answers.keep(model, "hello", Answer("Use password=hunter2abc here"))
    assert answers.recall(model, "hello").text == "Use password=[REDACTED] here"
    assert answers.recall(choose_model(None, "tac"), "hello") is None
    folder = Path(os.environ["RBANK_CACHE_DIR"], "answers")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    next(folder.iterdir()).write_text("{damaged")
    assert answers.recall(model, "hello") is None

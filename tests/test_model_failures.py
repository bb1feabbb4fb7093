"""Replies that are cut off, keys that are refused, and commands that do not end."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from rbank.errors import NoLessonError
from rbank.llm.backends import choose_model
from rbank.llm.model import ModelError
from rbank.replies.parse import parse_reply
from tests.pools import RBANK, reply
from tests.scripted_server import Response, ScriptedServer

RUN = "run.txt"
WHOLE = reply(("Whole", "Pin the version."))
TWO = reply(("Whole", "Pin the version."), ("Half", "Delete the folder"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX programs and signals")


@pytest.fixture(autouse=True)
def run_file(project):
    Path(RUN).write_text("User: Upgrade the parser\nAssistant: It is upgraded.")


def titles(result):
    return [item["title"] for line in result.lines for item in line["items"]]


def cached():
    return list(Path(os.environ["RBANK_CACHE_DIR"]).glob("answers/*"))


def printing(text):
    Path("reply.txt").write_text(text)
    return "--model-command", "cat reply.txt"


@pytest.mark.parametrize(
    "reason", ["length", "content_filter", "model_length", "insufficient_system_resource", "RECITATION"]
)
def test_a_cut_off_reply_is_neither_a_lesson_nor_cached(rbank, reason):
    with ScriptedServer([Response(TWO, finish_reason=reason)]) as server:
        result = rbank("extract", RUN, "--outcome", "failure", *server.flags)
    assert (titles(result), cached()) == (["Whole"], [])
    assert "cut off" in result.err


@pytest.mark.parametrize("reason", ["stop", "eos", "end_turn", "STOP", None, ""])
def test_a_finished_reply_is_kept_whole(rbank, reason):
    with ScriptedServer([Response(TWO, finish_reason=reason)]) as server:
        assert titles(rbank("extract", RUN, "--outcome", "failure", *server.flags)) == ["Whole", "Half"]
    assert len(cached()) == 1


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"type": "result", "result": TWO, "stop_reason": "max_tokens"}),
        f"{TWO.rstrip()} only if",
        '[{"title": "Whole", "content": "Pin it."}, {"title": "Half", "content": "Del',
        '[{"title": "Whole", "content": "Pin it."},',
    ],
)
@posix
def test_a_cut_that_shows_in_a_commands_output_is_not_cached(rbank, text):
    assert titles(rbank("extract", RUN, "--outcome", "failure", *printing(text))) == ["Whole"]
    assert cached() == []


@pytest.mark.parametrize(
    "text", [WHOLE, f"{WHOLE}\n\n---\n", "## Title T\n## Content Pin it.\n## Description Wh", "No lessons."]
)
def test_only_a_next_item_shows_that_a_lesson_was_finished(text):
    with pytest.raises(NoLessonError, match="cut off"):
        parse_reply(text, cut_off=True)
    assert len(parse_reply(f"{WHOLE}\n# Memory Item 2\n", cut_off=True).lessons) == 1


def test_a_cut_off_verdict_is_no_verdict(rbank):
    with ScriptedServer([Response("Status: success", finish_reason="length")] * 2 + [WHOLE]) as server:
        assert rbank("extract", RUN, *server.flags).lines[0]["outcome"] == "unknown"


@posix
def test_distill_uses_no_cut_off_summary(rbank):
    flags = printing(json.dumps({"type": "result", "result": "It began", "stop_reason": "max_tokens"}))
    assert rbank("distill", RUN, "--json", *flags).json["source"] == "offline"
    assert cached() == []


def test_a_bad_key_stops_the_batch(rbank):
    Path("runs").mkdir()
    for number in range(5):
        Path("runs", f"{number}.txt").write_text(f"User: do task {number}\nAssistant: done")
    with ScriptedServer([Response("wrong key", status=401)]) as server:
        result = rbank("extract", "runs", "--jobs", "1", *server.flags)
    assert (result.code, len(server.requests), len(result.lines)) == (1, 1, 5)
    assert result.err.count("wrong key") == 1 and "4 more were not sent" in result.err


@pytest.mark.parametrize("command", ["yes", "yes >&2", "trap '' PIPE; while :; do yes; done"])
@posix
def test_a_commands_output_has_a_limit(command):
    with pytest.raises(ModelError, match="more than 16 MiB"):
        choose_model(None, command).ask("hello " * 100_000)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
@pytest.mark.parametrize("command", ["extract", "distill"])
@posix
def test_a_signal_ends_the_model_command(name, command):
    # The pipe has a writer for as long as the command's child lives.
    os.mkfifo("alive")
    model = "(touch started; sleep 20; echo late) >alive & wait"
    number = getattr(signal, name)

    def undo_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with (
        open(os.open("alive", os.O_RDONLY | os.O_NONBLOCK)) as pipe,
        subprocess.Popen([*RBANK, command, RUN, "--model-command", model], preexec_fn=undo_nohup) as rbank,
    ):
        while not Path("started").exists():
            assert rbank.poll() is None
            time.sleep(0.01)
        rbank.send_signal(number)
        os.set_blocking(pipe.fileno(), True)
        assert (pipe.read(), rbank.wait()) == ("", -number)

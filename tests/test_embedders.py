import json
import sys
from pathlib import Path

import numpy as np
import pytest

from rbank.retrieve.embedder import BUILT_IN, choose_embedder
from rbank.retrieve.model_embedders import PROBES
from rbank.retrieve.words import words
from tests.pools import line, load, save
from tests.scripted_server import Response, ScriptedServer

LOGIN, AGAIN, CAKE = "fix the flaky login test", "the login test is flaky again", "bake a cake"
SECRET = "ghp_" + "a1B2" * 9


class EmbeddingServer(ScriptedServer):
    """Like many hosted models, it finds any two texts much alike. Its size is no multiple of eight."""

    size = 250
    most_texts = most_characters = 10_000

    def respond(self, request):
        self.requests.append(request)
        if self.script:
            return self.script
        if len(request["input"]) > self.most_texts:
            return Response("too many inputs", status=413)
        if max(map(len, request["input"])) > self.most_characters:
            return Response("input is too long", status=400)
        vectors = np.array(BUILT_IN.embed(request["input"]))[:, : self.size]
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) + 0.1
        rows = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors.tolist())]
        return Response(body=json.dumps({"data": rows[::-1]}).encode())

    def take_inputs(self):
        inputs = [text for request in self.requests for text in request["input"]]
        self.requests.clear()
        return inputs


@pytest.fixture
def find(rbank):
    rbank(
        "bank", stdin=line("login", "Poll.", query=LOGIN) + line("theme", "Vary.", query="add a dark theme")
    )
    return lambda query, *flags: [
        hit["task_id"] for hit in rbank("retrieve", query, "--json", *flags).json["hits"]
    ]


def test_an_endpoint_has_its_own_index_and_floor_and_gets_each_text_once(rbank, find, tmp_path):
    with EmbeddingServer(None) as server:
        flags = ("--embedder", "team/model", "--base-url", server.url)
        assert find(AGAIN, *flags) == find(AGAIN) == ["login"]
        assert find(CAKE, *flags) == []
        assert len(list((tmp_path / "cache").rglob("*.index"))) == 2
        server.take_inputs()

        pool = load()
        pool["items"][1]["tags"]["query"] = f"rotate {SECRET}"
        save(pool)
        find(f"{CAKE} {SECRET}", *flags)
        assert server.take_inputs() == ["rotate [REDACTED]", f"{CAKE} [REDACTED]"]

        server.size = 100
        code, _, err = rbank("retrieve", AGAIN, *flags)
        assert code == 2 and "cache" in err


@pytest.mark.parametrize(
    "response",
    [
        Response(status=401),
        Response(body=b"<html>"),
        Response(body=b'{"data": [{"embedding": [1, 2]}]}'),
        Response(body=b'{"data": []}'),
    ],
)
def test_a_failing_endpoint_is_named(rbank, find, response):
    with EmbeddingServer(response) as server:
        code, _, err = rbank("inject", AGAIN, "--embedder", "small", "--base-url", server.url)
    assert code == 2 and f"small at {server.url}" in err


@pytest.mark.parametrize("most_texts", [1, 10, 32])
def test_a_batch_is_halved_until_the_server_takes_it(rbank, find, most_texts):
    rbank("bank", stdin="".join(line(f"t{n}", f"Lesson {n}.", query=f"water plant {n}") for n in range(100)))
    with EmbeddingServer(None) as server:
        server.most_texts = most_texts
        assert find(AGAIN, "--embedder", "small", "--base-url", server.url) == ["login"]
    assert sum(len(request["input"]) > most_texts for request in server.requests) < 30


def test_a_text_is_shortened_until_the_server_takes_it(rbank, find):
    rbank("bank", stdin=line("long", "Whisk.", query=f"{CAKE} with eggs " * 60))
    with EmbeddingServer(None) as server:
        server.most_characters = 300
        assert find(f"{CAKE} with eggs " * 50, "--embedder", "small", "--base-url", server.url) == ["long"]


@pytest.mark.parametrize(
    ("model", "prefix"),
    [("nomic-embed-text:latest", "search_query: "), ("intfloat/multilingual-e5-large", "query: "), ("m", "")],
)
def test_a_model_gets_the_prefix_that_it_was_trained_with(find, model, prefix):
    with EmbeddingServer(None) as server:
        find(AGAIN, "--embedder", model, "--base-url", server.url)
    assert {prefix + text for text in (LOGIN, AGAIN, PROBES[0][0])} <= set(server.take_inputs())


@pytest.mark.parametrize("status", [200, 400])
def test_an_endpoints_own_message_is_shown(rbank, find, status):
    with EmbeddingServer(Response(body=b'{"error": {"message": "no such model"}}', status=status)) as server:
        code, _, err = rbank("retrieve", AGAIN, "--embedder", "small", "--base-url", server.url)
    assert code == 2 and "no such model" in err
    assert len(server.requests) < 8


def message(*fields):
    """A protocol buffer of (number, value) pairs, which spares the tests a dependency on `onnx`."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    return b"".join(
        varint(at << 3) + varint(value)
        if isinstance(value, int)
        else varint(at << 3 | 2) + varint(len(value)) + value
        for at, value in fields
    )


def write_model(folder):
    """A model that looks each token up in a table."""
    known = ["[UNK]", *sorted(set(words(f"{PROBES} {LOGIN} {AGAIN} {CAKE} dark theme")))]
    table = np.array(BUILT_IN.embed(known), "<f4")
    ids, out = (
        message((1, name), (2, message((1, message((1, kind))))))
        for name, kind in ((b"input_ids", 7), (b"out", 1))
    )
    graph = message(
        (1, message((1, b"table"), (1, b"input_ids"), (2, b"out"), (4, b"Gather"))),
        (5, message((1, len(table)), (1, 256), (2, 1), (8, b"table"), (9, table.tobytes()))),
        (11, ids),
        (12, out),
    )
    folder.mkdir()
    (folder / "model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    model = {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(known)}, "unk_token": "[UNK]"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def test_an_onnx_folder(rbank, find, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip("onnxruntime")
    write_model(Path("model"))
    monkeypatch.setenv("RBANK_EMBEDDER", "./model")
    assert (find(AGAIN), find(CAKE)) == (["login"], [])
    Path("model/model.onnx").write_text("not a model")
    code, _, err = rbank("retrieve", AGAIN)
    assert code == 2 and "./model cannot be loaded" in err


@pytest.mark.parametrize(
    ("folder", "settings", "alike", "unlike"),
    [
        ("model", {"pooling_mode_cls_token": True}, "login cake", "bake test"),
        ("model", {"pooling_mode_lasttoken": True}, "bake test", "login cake"),
        ("bge-small", None, "login cake", "test login"),
        ("model", None, "test login", "login cake"),
    ],
)
def test_an_onnx_model_is_pooled_as_it_was_trained(monkeypatch, folder, settings, alike, unlike):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip("onnxruntime")
    write_model(Path(folder))
    if settings:
        Path(folder, "1_Pooling").mkdir()
        Path(folder, "1_Pooling/config.json").write_text(json.dumps(settings))
    first, second, third = choose_embedder(f"./{folder}").embed(["login test", alike, unlike])
    assert np.allclose(first, second) and not np.allclose(first, third)


def test_a_missing_extra_gives_its_install_command(rbank, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert ".[onnx]" in rbank("retrieve", AGAIN, "--embedder", "onnx:model").err

"""What real servers send, and which keys they get."""

import json

import pytest

from rbank.errors import RbankError
from rbank.llm.address import read_address
from rbank.llm.backends import choose_model
from rbank.llm.model import AccessError, ModelError
from tests.scripted_server import Response, ScriptedServer


def ask(server, prompt="hello", timeout=30):
    return choose_model("scripted", None, server.url, timeout).ask(prompt)


def sent(body, status=200):
    return Response(body=json.dumps(body).encode(), status=status)


def choice(message, reason="stop"):
    return sent({"choices": [{"message": message, "finish_reason": reason}]})


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (sent({"error": {"code": 400, "message": "prompt too long"}}), r"\(400\): prompt too long"),
        (sent({"error": {"message": "Provider failed", "metadata": {"raw": "no GPU"}}}), "failed: no GPU"),
        (sent([{"error": {"code": 400, "message": "bad model name"}}], 400), ": bad model name$"),
        (sent({"error": "model not found"}, 404), ": model not found$"),
        (sent({"object": "error", "message": "no such route"}, 404), ": no such route$"),
        (Response(body=b"Bad Gateway", status=502), "Bad Gateway"),
        (choice({"content": None, "refusal": "I cannot help"}), "refused: I cannot help"),
        (Response(None, finish_reason="content_filter"), "cut off.*content_filter"),
        (Response(None, finish_reason="length"), "cut off.*length"),
        (Response("half a", finish_reason="error"), "failed while"),
        (sent({"choices": [{"message": {"content": "half"}, "error": {"message": "lost"}}]}), ": lost"),
        (Response(status=429, headers=(("Retry-After", "100"),)), "rate-limited.*100 s"),
        (Response(flood=True), "more than 16 MiB"),
        (Response(flood=True, status=500), "more than 16 MiB"),
    ],
)
def test_an_error_keeps_its_cause(response, cause):
    with ScriptedServer([response]) as server, pytest.raises(ModelError, match=cause) as caught:
        ask(server)
    assert not isinstance(caught.value, AccessError)


@pytest.mark.parametrize("code", [429, 502])
def test_an_error_sent_with_status_200_is_retried(code):
    with ScriptedServer([sent({"error": {"code": code, "message": "busy"}}), "hi"]) as server:
        assert ask(server).text == "hi"


@pytest.mark.parametrize(
    "response",
    [
        Response(status=401),
        Response(status=402),
        sent({"error": {"code": "insufficient_quota", "message": "Check your plan."}}, 429),
        sent([{"error": {"code": 400, "message": "API key not valid."}}], 400),
    ],
)
def test_a_bad_key_or_a_spent_quota_is_not_retried(response):
    with ScriptedServer([response]) as server, pytest.raises(AccessError):
        ask(server)
    assert len(server.requests) == 1


def test_content_in_parts_is_joined_without_the_thinking():
    parts = [
        {"type": "thinking", "thinking": []},
        {"type": "text", "text": "a"},
        {"type": "text", "text": "b"},
    ]
    with ScriptedServer([choice({"content": parts})]) as server:
        assert ask(server).text == "ab"


@pytest.mark.parametrize(
    ("characters", "tokens", "truncated"),
    [(15_000, 2050, True), (32_000, 4096, True), (16_000, 4096, False), (15_000, 2500, False)],
)
def test_a_prompt_that_the_server_cut_fails(characters, tokens, truncated):
    prompt = "word " * (characters // 5)
    with ScriptedServer([Response("hi", prompt_tokens=tokens)]) as server:
        if truncated:
            with pytest.raises(ModelError, match=f"read only {tokens} tokens"):
                ask(server, prompt)
        else:
            assert ask(server, prompt).text == "hi"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://models.example/v1", "openais"),
        ("http://localhost:1/v1", "openais"),
        ("http://[::1]:1/v1", "openais"),
        ("http://models.example/v1", ""),
        ("http://localhost.example/v1", ""),
        ("http://localhost@models.example/v1", ""),
        ("http://192.0.2.1/v1", ""),
    ],
)
def test_openais_key_never_crosses_a_network_in_the_clear(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "openais")
    assert read_address(url).key() == key
    monkeypatch.setenv("RBANK_API_KEY", "own")
    assert read_address(url).key() == "own"


def test_only_the_key_goes_to_another_server_and_by_no_proxy(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, f"made-up-{name}")
    with ScriptedServer(["hi"]) as server, ScriptedServer(["proxied"]) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(server).text == "hi"
    secrets = [value for value in server.headers_seen[0].values() if "made-up" in value]
    assert secrets == ["Bearer made-up-OPENAI_API_KEY"]


def test_only_openai_is_told_the_account(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    assert read_address(None).account_headers() == {"OpenAI-Organization": "org-1"}
    assert read_address("https://models.example/v1").account_headers() == {}


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("https_proxy", "gopher://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(RbankError, match=r"proxy or certificate settings.*gopher"):
        choose_model("m", None, "https://127.0.0.1:1/v1").ask("hello")


def test_a_proxy_on_a_port_that_cannot_be_is_an_error_like_any_other(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:99999")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ModelError, match=r"cannot be reached.*port"):
        choose_model("m", None, "https://127.0.0.1:1/v1").ask("hello")


def test_the_key_does_not_follow_a_redirect_to_another_server(monkeypatch):
    monkeypatch.setenv("RBANK_API_KEY", "made-up")
    with ScriptedServer(["hi"]) as other:
        moved = Response(status=307, headers=(("Location", f"{other.url}/chat/completions"),))
        with ScriptedServer([moved]) as server:
            assert ask(server).text == "hi"
    assert "Authorization" not in other.headers_seen[0]


def test_the_name_says_where_calls_really_go(monkeypatch):
    assert choose_model("m", None).name == "m at OpenAI"
    with ScriptedServer(["hi"]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        model = choose_model("m", None)
        assert (model.name, model.ask("hello").text) == (f"m at {server.url}", "hi")


def test_an_address_with_a_query_is_refused():
    with pytest.raises(RbankError, match="/openai/v1"):
        choose_model("m", None, "http://127.0.0.1:1/openai/deployments/d?api-version=2024-10-21")

"""Against a real S3 server on loopback, which `.ci/run` starts."""

import os
import socket
import uuid

import pytest

from tests.pools import line, start

ENDPOINT = os.environ.get("RBANK_TEST_S3")
pytest.importorskip("obstore")


@pytest.fixture(autouse=True)
def keys(project, monkeypatch):
    # With no keys the client would ask the cloud's metadata address for some.
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-too")


@pytest.fixture
def url(monkeypatch):
    if not ENDPOINT:
        pytest.skip("RBANK_TEST_S3 does not name a server")
    monkeypatch.setenv("AWS_ENDPOINT_URL", ENDPOINT)
    return f"s3://pools/{uuid.uuid4().hex}/pool.json"


def test_many_writers_on_many_machines_lose_nothing(rbank, url, tmp_path):
    caches = [{**os.environ, "RBANK_CACHE_DIR": str(tmp_path / f"machine{n}")} for n in range(16)]
    writers = [
        start("bank", "-p", url, stdin=line(f"t{n}", f"Lesson {n}."), env=env) for n, env in enumerate(caches)
    ]
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [("", 0)] * 16
    assert len(rbank("list", "-p", url, "--json").json) == 16


def test_an_unchanged_pool_is_not_downloaded_again(rbank, url, tmp_path):
    assert rbank("inject", "fix the login test", "-p", url)[:2] == (0, "")
    rbank("bank", "-p", url, stdin=line("t", "Wait for the redirect.", query="fix the login test"))
    (copy,) = (tmp_path / "cache/buckets").glob("*.json")
    written = copy.stat().st_ino, copy.stat().st_mtime_ns
    assert "redirect" in rbank("inject", "fix the login test", "-p", url).out
    assert (copy.stat().st_ino, copy.stat().st_mtime_ns) == written
    copy.write_text('{"items": []}')
    assert "redirect" in rbank("inject", "fix the login test", "-p", url).out
    rbank("forget", "t#0", "-p", url)
    assert "redirect" not in copy.read_text()


def test_an_unwritable_cache_costs_speed_only(rbank, url, monkeypatch):
    monkeypatch.setenv("RBANK_CACHE_DIR", os.devnull)
    rbank("bank", "-p", url, stdin=line("t", "Wait for the redirect.", query="fix the login test"))
    assert "redirect" in rbank("inject", "fix the login test", "-p", url).out


def test_a_missing_bucket_is_no_empty_bank(rbank, url):
    assert rbank("inject", "anything", "-p", "s3://no-such-bucket/pool.json").code == 2


def test_a_store_out_of_reach_is_no_empty_bank(rbank, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        result = rbank("inject", "anything", "-p", "s3://pools/pool.json")
    assert result.code == 2 and "cannot be read" in result.err

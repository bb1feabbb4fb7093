"""Against a mock of one S3 object on loopback, which misbehaves as real stores and networks do."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rbank.errors import RbankError
from rbank.pool.store import open_store
from tests.pools import line

pytest.importorskip("obstore")
URL = "s3://pools/pool.json"


class Bucket(ThreadingHTTPServer):
    data = None
    keeps_metadata = may_list = may_read = True
    # Called once after a write is stored, and the write's reply is then lost.
    before_lost_reply = None
    # The status of every write after that one.
    status_after_loss = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.metadata, self.write_status = {}, None

    @property
    def tag(self):
        return f'"{hashlib.sha256(self.data).hexdigest()[:32]}"'

    def matches(self, tag):
        return tag == self.tag


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        bucket = self.server
        if not bucket.may_read or (bucket.data is None and not bucket.may_list):
            self.answer(403, b"<Error><Code>AccessDenied</Code></Error>")
        elif bucket.data is None:
            self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
        elif self.headers["If-None-Match"] == bucket.tag:
            self.answer(304)
        else:
            self.answer(200, bucket.data, {"ETag": bucket.tag, **bucket.metadata})

    def do_PUT(self):
        bucket, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if bucket.write_status:
            return self.answer(bucket.write_status)
        if bucket.data is not None and not bucket.matches(self.headers["If-Match"]):
            return self.answer(412)
        bucket.data = data
        if bucket.keeps_metadata:
            bucket.metadata = {name: value for name, value in self.headers.items() if "x-amz-meta-" in name}
        if action := bucket.before_lost_reply:
            bucket.before_lost_reply = None
            action()
            bucket.write_status = bucket.status_after_loss
            return self.answer(503)
        return self.answer(200, headers={"ETag": bucket.tag})

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with Bucket() as server:
        # With no keys the client would ask the cloud's metadata address for some.
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-too")
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def append(word):
    def edit(pool):
        words = [*pool.contexts.get("words", []), word]
        pool.set_section("contexts", {"words": words})
        return words

    return open_store(URL).change(edit)


def stored(bucket):
    return json.loads(bucket.data)["contexts"]["words"]


@pytest.mark.parametrize("keeps_metadata", [True, False])
@pytest.mark.parametrize("status_after_loss", [None, 400])
@pytest.mark.parametrize("before", [[], ["first"]])
def test_a_write_whose_reply_is_lost_is_applied_once(bucket, keeps_metadata, status_after_loss, before):
    bucket.keeps_metadata, bucket.status_after_loss = keeps_metadata, status_after_loss
    for word in before:
        append(word)
    bucket.before_lost_reply = lambda: None
    assert append("mine") == stored(bucket) == [*before, "mine"]


def test_it_is_applied_once_with_other_writers_in_between(bucket):
    append("first")
    bucket.before_lost_reply = lambda: (append("second"), append("third"))
    assert append("mine") == ["first", "mine"]
    assert stored(bucket) == ["first", "mine", "second", "third"]


def test_a_store_that_wants_an_unquoted_etag(bucket):
    bucket.matches = lambda tag: tag == bucket.tag.strip('"')
    append("first")
    assert append("second") == stored(bucket) == ["first", "second"]


def test_a_store_that_matches_no_etag_is_blamed_at_once(bucket):
    bucket.matches = lambda tag: False
    append("first")
    with pytest.raises(RbankError, match="If-Match"):
        append("second")


def test_a_pool_can_be_made_without_the_right_to_list(rbank, bucket):
    bucket.may_list = False
    code, _, err = rbank("inject", "anything", "-p", URL)
    assert code == 2 and "s3:ListBucket" in err
    assert rbank("bank", "-p", URL, "--json", stdin=line("t", "Wait for the redirect.")).json["added"] == 1


def test_a_pool_that_may_not_be_read_is_not_overwritten(bucket):
    append("first")
    bucket.may_read = False
    with pytest.raises(RbankError, match="s3:GetObject"):
        append("second")
    assert stored(bucket) == ["first"]

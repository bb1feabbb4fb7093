"""An OpenAI-compatible chat server on loopback that answers as a test tells it to.

with ScriptedServer([Response(status=429), "No lessons."]) as server:
    rbank("extract", "run.json", *server.flags)
assert len(server.prompts) == 2
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Response(NamedTuple):
    text: str | None = ""
    status: int = 200
    finish_reason: str = "stop"
    prompt_tokens: int = 100
    # Never answer, or never finish answering.
    hang: bool = False
    drip: bool = False
    flood: bool = False
    headers: tuple = (("Retry-After-Ms", "1"),)
    # Sent in place of a chat completion.
    body: bytes | None = None


class ScriptedServer(ThreadingHTTPServer):
    """`script` gives texts or Responses: a function of the prompt, or a list whose last entry repeats."""

    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.requests = []
        self.headers_seen = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ("--model", "scripted", "--base-url", self.url)

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def respond(self, request):
        with self._lock:
            turn = len(self.requests)
            self.requests.append(request)
        if callable(self.script):
            response = self.script(request["messages"][-1]["content"])
        else:
            response = self.script[min(turn, len(self.script) - 1)]
        return Response(response) if isinstance(response, str) else response

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers_seen.append(self.headers)
        response = self.server.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if response.hang:
            self.server.closing.wait()
            return
        with suppress(ConnectionError):
            self.send_response(response.status)
            self.send_header("Content-Type", "application/json")
            for name, value in response.headers:
                self.send_header(name, value)
            self.end_headers()
            while response.drip and not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
            while response.flood and not self.server.closing.is_set():
                self.wfile.write(b" " * 2**16)
            self.wfile.write(response.body or json.dumps(body_of(response)).encode())

    def log_message(self, *arguments):
        pass


def body_of(response):
    if response.status != 200:
        return {"error": {"message": response.text or "scripted failure"}}
    message = {"role": "assistant", "content": response.text}
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": response.finish_reason}],
        "usage": {
            "prompt_tokens": response.prompt_tokens,
            "completion_tokens": 20,
            "total_tokens": response.prompt_tokens + 20,
        },
    }

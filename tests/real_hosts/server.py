"""A model on loopback that follows a script, and keeps what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real_hosts.script import SUMMARY, Say, place_in


class ScriptedModel(ThreadingHTTPServer):
    """`script` maps each prompt to its steps. After the last of them the model says that it is done."""

    def __init__(self, wire):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.wire = wire
        self.script = {}
        self.requests = {}

    def sent(self, prompt, step=0):
        """The request in which the model was asked for this step."""
        assert (prompt, step) in self.requests, f"the host asked only for {list(self.requests)}"
        return self.requests[prompt, step]

    def answer(self, body):
        request = self.wire.read(body)
        if request.wants_summary:
            return self.wire.write(Say(SUMMARY), body)
        # Not a counter, since hosts make calls of their own in between.
        prompt, taken = place_in(self.script, request)
        self.requests[prompt, taken] = request
        steps = self.script.get(prompt, [])
        return self.wire.write(steps[taken] if taken < len(steps) else Say("Done."), body)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.answer(body)
        if body.get("stream") or self.path.endswith("alt=sse"):
            self.send("text/event-stream", "".join(map(as_stream_event, events)))
        else:
            self.send("application/json", json.dumps(events[-1]))

    def send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def as_stream_event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"

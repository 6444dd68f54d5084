"""An OpenAI-compatible server on loopback, whose every reply a test can choose."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    status: int
    body: object
    headers: dict | None = None


class Seen(NamedTuple):
    body: dict
    headers: Message
    at: float

    @property
    def texts(self):
        return json.loads(self.body["messages"][1]["content"])

    @property
    def choices(self):
        fields = self.body["response_format"]["json_schema"]["schema"]["properties"]
        return {name: field["enum"] for name, field in fields.items()}


def completion(content, finish_reason="stop", model="big-1-2031", **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Reply(200, {"model": model, "choices": [choice], "usage": usage})


def error(status, message, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, {"error": {"message": message}}, headers)


def first_choices(seen):
    return completion({name: values[0] for name, values in seen.choices.items()})


class _Handler(BaseHTTPRequestHandler):
    def _send(self, reply):
        is_page = isinstance(reply.body, str)
        content = (reply.body if is_page else json.dumps(reply.body)).encode()
        headers = {
            "Content-Type": "text/html" if is_page else "application/json",
            "Content-Length": len(content),
        }
        with suppress(ConnectionError):  # the client has stopped waiting
            self.send_response(reply.status)
            for name, value in (headers | (reply.headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def do_GET(self):
        self._send(Reply(200, {"data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(seen := Seen(body, self.headers, time.monotonic()))
        self._send(
            self.server.reply(seen) if self.path == "/v1/chat/completions" else error(404, "No such page")
        )

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def stand_in():
    """Yield a server with its `address`, the requests that it has `seen`, and `reply` and `models` to set."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        server.seen, server.reply, server.models = [], first_choices, ["big-1", "small-2"]
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

"""A Chat Completions server on loopback that replies from a script, and keeps what it was sent.

    with scripted_model(monkeypatch, "Hello.", calls(("list_runs", {})), error(429)) as model:
        ...
    model.requests

A step of the script is a text, a `Response`, or a function from the request to either. The last step repeats.
"""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-scripted-0123456789abcdef"


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def says(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted-1"}
    return Response(head | {"choices": [choice], "usage": usage})


def calls(*tools):
    """Each tool is a name and its arguments: a dict, or text that is sent as it is."""
    listed = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": _text(arguments)}}
        for n, (name, arguments) in enumerate(tools)
    ]
    return says(None, "tool_calls", tool_calls=listed)


def error(status, message="Scripted fault.", code=None, retry_after="0"):
    body = {"error": {"message": message, "type": code or "error", "param": None, "code": code}}
    return Response(body, status, {"Retry-After": retry_after})


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.keys = list(script), [], []
        self.closing = threading.Event()

    @property
    def environment(self):
        """The settings that point Harmolog here."""
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return {"HARMOLOG_MODEL": "scripted", "OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}

    @property
    def sent(self):
        """All that it was sent, as one text."""
        return json.dumps(self.requests, ensure_ascii=False)

    def respond(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step(request) if callable(step) else step
        return says(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.keys.append(self.headers["Authorization"])
        response = self.server.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.closing.wait(response.delay)
        body = _text(response.body).encode()
        with suppress(OSError):
            self.send_response(response.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **response.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(monkeypatch, *script):
    """Turns the model on for this process, for the length of the block. Give a command `model.environment`."""
    with ScriptedModel(script) as model, monkeypatch.context() as patch:
        for name, value in model.environment.items():
            patch.setenv(name, value)
        thread = threading.Thread(target=model.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        try:
            yield model
        finally:
            model.closing.set()
            model.shutdown()
            thread.join()

"""A stand-in for Ollama and an OpenAI-style server, on loopback, with the faults of real ones."""

import json
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("ollama", "openai")


@dataclass
class Asked:
    """A request for a reply."""

    api: str
    body: dict
    headers: Mapping[str, str]

    @property
    def model(self):
        return self.body["model"]

    @property
    def text(self):
        """The last user message; for a retry, the text that it repeats."""
        return self.body["messages"][-1]["content"].rpartition("Reply again to:\n")[2]

    @property
    def schema(self):
        """The schema that the reply is held to, or None for any JSON."""
        if self.api == "ollama":
            return None if self.body["format"] == "json" else self.body["format"]
        return self.body["response_format"].get("json_schema", {}).get("schema")


@dataclass
class Says:
    """A well-formed reply. A script may also give just the text, or an object to send as JSON."""

    content: str | None
    finish: str = "stop"
    model: str | None = None
    prompt_tokens: int = 11


@dataclass
class Status:
    """An error, in the form that the API gives one."""

    code: int
    message: str = "it went wrong"
    headers: dict = field(default_factory=dict)
    detail: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Bytes as they are, after which the connection closes. `pause` comes before each byte."""

    data: bytes
    pause: float = 0.0


def whole(body: bytes, code: int = 200) -> bytes:
    return b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (code, len(body), body)


def intent(name, **params):
    return {"intent": name, "params": params}


def in_turn(*replies):
    """A script that gives these replies, and then the last one again and again."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def by_text(replies, otherwise=None):
    return lambda asked: replies.get(asked.text, otherwise or intent("unknown"))


class StandIn:
    """`script` takes an Asked and gives the reply. `models` maps each name to its size."""

    def __init__(self, api: str = "ollama") -> None:
        self.api, self.port = api, 0
        self.script: Callable[[Asked], object] = lambda _: intent("unknown")
        self.models = {"tiny": 1_500_000_000}
        self.digest = "a" * 64
        # What to answer in place of the list of models.
        self.listing: Status | None = None
        self.asked: list[Asked] = []
        # Each ("chat", model) and ("unload", model), in order.
        self.events: list[tuple[str, str]] = []
        # The body of each request that only loaded a model.
        self.loads: list[dict] = []
        self.connections: list[socket.socket] = []
        self.in_flight = self.most_in_flight = 0
        self.lock, self.stopped = threading.Lock(), threading.Event()

    @property
    def stays(self):
        return [body["keep_alive"] for body in self.loads]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def environment(self):
        return {"OLLAMA_HOST": self.url, "OPENAI_BASE_URL": f"{self.url}/v1"}

    @property
    def model(self):
        return f"{self.api}:tiny"

    def count(self, text):
        return sum(asked.text == text for asked in self.asked)

    def start(self):
        """After `stop`, it starts again on the same port."""
        self.stopped.clear()
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.stand_in, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def serving(monkeypatch, api="ollama"):
    """A running stand-in that both adapters are pointed at."""
    server = StandIn(api)
    server.start()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    try:
        yield server
    finally:
        server.stop()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.own = self.server.stand_in
        self.own.connections.append(self.connection)
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        own = self.own
        if own.listing:
            self._refuse(own.listing)
        elif self.path == "/api/tags":
            listed = [
                {
                    "name": name if ":" in name else f"{name}:latest",
                    "digest": own.digest,
                    "size": 1234,
                    "details": {"quantization_level": "Q4_K_M"}
                    | ({"parameter_size": f"{size / 1e6:.2f}M"} if size else {}),
                }
                for name, size in own.models.items()
            ]
            self._send({"models": listed})
        elif self.path == "/v1/models":
            listed = [{"id": name, "meta": {"n_params": n}} for name, n in own.models.items()]
            self._send({"object": "list", "data": listed})
        else:
            self._refuse(Status(404, "no such page"))

    def do_POST(self):
        own, body = self.own, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = {"/api/chat": "ollama", "/v1/chat/completions": "openai"}.get(self.path)
        if self.path == "/api/generate" and body.get("keep_alive") == 0:
            own.events.append(("unload", body["model"]))
            self._send({"done": True, "done_reason": "unload"})
        elif self.path == "/api/generate":
            own.loads.append(body)
            self._send({"done": True, "done_reason": "load"})
        elif api:
            self._chat(Asked(api, body, self.headers))
        else:
            self._refuse(Status(404, "no such page"))

    def _chat(self, asked):
        own = self.own
        with own.lock:
            own.asked.append(asked)
            own.events.append(("chat", asked.model))
            own.in_flight += 1
            own.most_in_flight = max(own.most_in_flight, own.in_flight)
        try:
            reply = own.script(asked)
        finally:
            with own.lock:
                own.in_flight -= 1
        if isinstance(reply, Status):
            self._refuse(reply)
        elif isinstance(reply, Raw):
            self.close_connection, step = True, 1 if reply.pause else len(reply.data) + 1
            for at in range(0, len(reply.data), step):
                if own.stopped.wait(reply.pause):
                    break
                self.wfile.write(reply.data[at : at + step])
        else:
            text = json.dumps(reply) if isinstance(reply, dict) else reply
            self._send(_envelope(asked, text if isinstance(text, Says) else Says(text)))

    def _refuse(self, status):
        is_ollama = self.path.startswith("/api")
        error = status.message if is_ollama else {"message": status.message, **status.detail}
        self._send({"error": error}, status.code, status.headers)

    def _send(self, value, code=200, headers=()):
        body = json.dumps(value).encode()
        lines = [f"HTTP/1.1 {code} X", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {headers[name]}" for name in headers]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + body)


def _envelope(asked, says):
    model, message = says.model or asked.model, {"role": "assistant", "content": says.content}
    if asked.api == "ollama":
        counts = {"prompt_eval_count": says.prompt_tokens, "eval_count": 7}
        ended = {"done": True, "done_reason": says.finish}
        return {"model": model, "message": message, **ended, **counts}
    return {
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": says.finish}],
        "usage": {"prompt_tokens": says.prompt_tokens, "completion_tokens": 7},
    }

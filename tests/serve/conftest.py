import functools
import http.client
import json
import os
import re
import threading
from dataclasses import dataclass

import pytest
from support import watching
from support.servers import serving


@dataclass
class Reply:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Served:
    """A real `fullcount serve` process, and a client for it."""

    def __init__(self, process, has_wyoming):
        self.process, self.token, self.log = process, None, ""
        threading.Thread(target=self._read_log, daemon=True).start()
        self.port = int(self.wait_for(r"http://\S+:(\d+)")[1])
        self.wyoming = int(self.wait_for(r"tcp://\S+:(\d+)")[1]) if has_wyoming else None
        self.url = f"http://127.0.0.1:{self.port}"

    def wait_for(self, pattern):
        return until(lambda: re.search(pattern, self.log), lambda: self.log)

    def ask(self, method, path, body=None, **headers):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, data, sent)
            reply = connection.getresponse()
            found = {name.lower(): value for name, value in reply.getheaders()}
            return Reply(reply.status, found, reply.read().decode())
        finally:
            connection.close()

    def call(self, text, **more):
        return self.ask("POST", "/v1/call", {"text": text, **more})

    def metric(self, name):
        found = re.search(rf"(?m)^{re.escape(name)} (\S+)$", self.ask("GET", "/metrics").text)
        return float(found[1]) if found else 0

    def _read_log(self):
        for line in self.process.stderr:
            self.log += line


# A server has models to load first.
until = functools.partial(watching.until, seconds=120)


@pytest.fixture
def eventually():
    return until


@pytest.fixture
def model(monkeypatch):
    with serving(monkeypatch) as started:
        yield started


@pytest.fixture
def serve(process):
    def start(feature, *more, token=None, wait=True):
        environment = {k: v for k, v in os.environ.items() if k != "FULLCOUNT_TOKEN"}
        environment |= {"FULLCOUNT_TOKEN": token} if token else {}
        served = Served(
            process("serve", feature, "--port", 0, *more, env=environment), "--wyoming" in more
        )
        served.token = token
        if wait:
            served.wait_for(r"Ready\.|error: .*")
            assert "Ready." in served.log, served.log
        return served

    return start


@pytest.fixture
def starter(cli):
    cli("init", "intent", "assistant")
    return "assistant"

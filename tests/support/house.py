"""Start the real Home Assistant of house_core.py, and talk to it."""

import json
import os
import socket
import subprocess
import urllib.request
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from support.features import needs
from support.odd_house import DEVICES


class RealHouse:
    def __init__(self, process, port):
        self._process, self.url = process, f"http://127.0.0.1:{port}"
        tokens = json.loads(process.stdout.readline())
        self.admin_token, self.token = tokens["admin"], tokens["users"]

    def do(self, name, *arguments):
        """Call a method of house_core.House."""
        print(json.dumps([name, arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def post(self, path, **body):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def debug(self, sentence, language, device_id):
        """How the built-in agent reads a sentence, without acting on it."""
        from websockets.sync.client import connect

        asked = {"id": 1, "type": "conversation/agent/homeassistant/debug", "language": language}
        with connect(f"ws{self.url.removeprefix('http')}/api/websocket", proxy=None) as link:
            link.recv()
            link.send(json.dumps({"type": "auth", "access_token": self.admin_token}))
            link.recv()
            link.send(json.dumps(asked | {"sentences": [sentence], "device_id": device_id}))
            return json.loads(link.recv())["result"]["results"][0]

    def changed_by(self, action):
        """What `action` gave, and the states that it changed."""
        before, result = self.do("states"), action()
        return result, {k: v for k, v in self.do("states").items() if before[k] != v}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def real_house():
    python = Path(os.environ.get("FULLCOUNT_TEST_TOOLS", "?"), "home-assistant", "bin", "python")
    needs(python.exists(), "Home Assistant")
    port, script = free_port(), Path(__file__).with_name("house_core.py")
    command = [python, "-I", script, str(port)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        yield RealHouse(process, port)
    finally:
        process.kill()
        process.wait()


@contextmanager
def real_odd_house():
    with real_house() as house:
        house.do("build", [asdict(device) for device in DEVICES.values()])
        yield house

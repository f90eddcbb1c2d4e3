"""Start the real Home Assistant of house_core.py, and talk to it."""

import json
import os
import socket
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support.features import needs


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

"""A stand-in for Hugging Face on loopback, which the hub's real client talks to."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import constants, hf_api

from fullcount.models import downloads, hub


@dataclass
class Hub:
    repos: dict[str, dict[str, bytes]] = field(default_factory=dict)
    # Each file that was sent, and the byte that it started from.
    sent: list[tuple[str, int]] = field(default_factory=list)
    # The status to answer with for every path that holds the key.
    faults: dict[str, int] = field(default_factory=dict)
    # After this many bytes, a file's reply ends.
    cut_at: int | None = None
    commit: str = "c" * 40

    def add(self, repo, folder):
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        self.repos[repo] = {p.relative_to(folder).as_posix(): p.read_bytes() for p in files}


@contextmanager
def serving_hub(monkeypatch, folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.hub, url = Hub(), f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("FULLCOUNT_CACHE", str(folder / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(hf_api.api, "endpoint", url)
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(folder / "hub"),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(hub, "_listings", {})
    monkeypatch.setattr(downloads, "_tried", set())
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    try:
        yield server.hub
    finally:
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        own = self.server.hub
        asked = re.match(r"(?:/api/models)?/([^/]+/[^/]+)/(tree|resolve)/\w+/?([^?]*)", self.path)
        files = asked and own.repos.get(asked[1])
        fault = next((code for key, code in own.faults.items() if key in self.path), None)
        if fault or not files or (asked[2] == "resolve" and asked[3] not in files):
            return self._send(fault or 404, b"")
        if asked[2] == "tree":
            listed = [
                {"type": "file", "path": k, "size": len(v), "oid": "0"} for k, v in files.items()
            ]
            return self._send(200, json.dumps(listed).encode())
        data, start = files[asked[3]], int(re.sub(r"\D", "", self.headers.get("Range", "0")))
        headers = {"ETag": hashlib.sha256(data).hexdigest(), "X-Repo-Commit": own.commit}
        if self.command == "GET":
            own.sent.append((asked[3], start))
            data = data[start : own.cut_at]
        return self._send(206 if start else 200, data, headers)

    do_HEAD = do_GET

    def _send(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

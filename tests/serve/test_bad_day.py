"""Calls that never end, uploads that are given up, a full disk, and a start that fails."""

import json
import os
import resource
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from support.features import ROOT

import fullcount

# "spin" works for ever, and "hang" waits in native code until the test opens the pipe.
RUNAWAY = """
from pathlib import Path

def answer(text):
    if text == "hang":
        Path("pipe").read_text()
    try:
        while text == "spin":
            pass
    finally:
        Path(text).touch()
    return text
"""


@pytest.fixture
def runaway(serve):
    def start(timeout_s):
        """A translator is a way into any kind's call for a user's own code."""
        os.mkfifo("pipe")
        Path("f").mkdir()
        Path("f/code.py").write_text(RUNAWAY)
        Path("f/home.json").write_text('{"entities": [{"id": "light.a", "name": "Lamp"}]}')
        Path("f/feature.toml").write_text(
            f'kind = "home"\nmodel = "none"\ntimeout_s = {timeout_s}\n'
            'translators.xx.to_english = "code.py:answer"\n'
        )
        return serve("f", "--log", "calls.jsonl")

    return start


def test_a_call_that_never_ends_falls_back_and_is_stopped_and_health_says_if_it_cannot_be(
    runaway, eventually
):
    served = runaway(0.5)
    with ThreadPoolExecutor(2) as clients:
        for reply in clients.map(lambda text: served.call(text, lang="xx").json, ("spin", "hang")):
            assert (reply["status"], reply["cause"]) == ("fell_back", "deadline")
            assert reply["output"]["calls"] == []
    eventually(Path("spin").exists)
    eventually(lambda: served.ask("GET", "/health").json["status"] == "stalled")
    assert served.ask("GET", "/health").status == 503
    assert served.call("turn on the lamp").json["output"]["calls"]
    Path("pipe").write_text("")
    eventually(lambda: served.ask("GET", "/health").status == 200)
    logged = map(json.loads, Path("calls.jsonl").read_text().splitlines())
    assert [entry["cause"] for entry in logged] == ["deadline", "deadline", None]


def test_calls_that_hold_every_thread_show_in_health_and_do_not_hold_up_sigterm(
    runaway, eventually, monkeypatch
):
    monkeypatch.setenv("FULLCOUNT_THREADS", "1")
    served, body = runaway(3600), json.dumps({"text": "hang", "lang": "xx"})
    head = f"POST /v1/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    clients = [socket.create_connection(("127.0.0.1", served.port)) for _ in range(30)]
    for client in clients:
        client.sendall((head + body).encode())
    eventually(lambda: served.ask("GET", "/health").json["status"] == "stalled")
    for client in clients:
        client.close()
    served.process.terminate()
    assert served.process.wait(60) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the metric is read from /proc")
@pytest.mark.parametrize("how", ["abandoned", "too large", "not JSON", "not a call"])
def test_uploads_that_come_to_nothing_leave_no_memory_behind(serve, eventually, how):
    Path("f.py").write_text("def echo(text):\n    return text\n")
    served, most = serve("f.py:echo"), b"x" * 900_000
    request = b"POST /v1/call HTTP/1.1\r\nHost: localhost\r\n" + {
        "abandoned": b"Content-Length: 999999\r\n\r\n" + most,
        "too large": b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + most + most[:200_000],
        "not JSON": b"Content-Length: 900000\r\n\r\n" + most,
        "not a call": b'Content-Length: 900002\r\n\r\n"' + most + b'"',
    }[how]  # fmt: skip
    before = served.metric("process_resident_memory_bytes")
    for _ in range(200):
        with socket.create_connection(("127.0.0.1", served.port)) as client, suppress(OSError):
            client.sendall(request)
            if how == "abandoned":
                client.shutdown(socket.SHUT_WR)
            client.recv(1)
    assert served.metric("process_resident_memory_bytes") - before < 10_000_000


def test_a_full_disk_costs_the_log_only_the_line_that_it_tore(cli):
    cli("init", "home", "house")
    house, log = fullcount.load("house", log="calls.jsonl"), Path("calls.jsonl")
    house("zebra")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (log.stat().st_size + 20, limits[1]))
    try:
        with pytest.warns(UserWarning, match="cannot write the log"):
            house("quartz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    fullcount.load("house", log=log)("walrus")
    first, torn, last = log.read_text().splitlines()
    assert (json.loads(first)["text"], len(torn), json.loads(last)["text"]) == (
        "zebra",
        20,
        "walrus",
    )


def test_what_a_home_declined_is_harvested_with_its_room(cli):
    cli("init", "home", "house")
    house = fullcount.load("house", log="calls.jsonl")
    declined = [f"zorble the quux {'z' * count}" for count in range(1, 13)]
    for text in (*declined, "turn on the desk lamp", "unlock the back door"):
        house(text, area="kitchen", conversation=text)
    assert cli("harvest", "calls.jsonl").code == 0
    assert Path("review.jsonl").stat().st_mode & 0o777 == 0o600
    found = map(json.loads, Path("review.jsonl").read_text().splitlines())
    assert [(one["text"], one["why"], one["area"]) for one in found] == [
        (text, "declined", "kitchen") for text in declined
    ]


@pytest.mark.parametrize(("code", "then"), [(2, ["sleep"]), (3, [])])
def test_a_container_waits_before_it_sends_a_refused_token_again(tmp_path, code, then):
    for name, ending in (("fullcount", code), ("sleep", 0)):
        Path(name).write_text(f"#!/bin/sh\necho {name}\nexit {ending}\n")
        Path(name).chmod(0o755)
    command = ["/bin/sh", ROOT / "examples" / "deploy" / "start.sh"]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (code, ["fullcount", *then])


def test_a_container_passes_sigterm_on_and_waits_for_the_server(tmp_path):
    Path("house").mkdir()
    Path("fullcount").write_text(
        "#!/bin/sh\ntrap 'echo drained; exit 0' TERM\n/bin/sleep 0.2; echo up\n"
        "while /bin/sleep 0.1; do :; done\n"
    )
    Path("fullcount").chmod(0o755)
    command = ["/bin/sh", ROOT / "examples" / "deploy" / "start.sh"]
    with subprocess.Popen(command, env={"PATH": str(tmp_path)}, stdout=subprocess.PIPE) as shell:
        assert shell.stdout.readline() == b"up\n"
        shell.terminate()
        assert (shell.wait(60), shell.stdout.read()) == (0, b"drained\n")

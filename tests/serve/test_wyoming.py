"""The protocol itself. test_house.py has it against the real Home Assistant."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.features import ROOT, intent_folder, needs
from support.servers import intent
from support.wyoming import exchange, say

import fullcount
from fullcount.kinds.presenter import Spoken
from fullcount.serve.service import Service
from fullcount.serve.versions import Versions
from fullcount.serve.wyoming import Agent, events

TWO = "turn on the hallway light and turn off the bedroom light"


@pytest.mark.real
def test_it_describes_itself_while_the_model_is_still_loading(serve, model):
    release = threading.Event()
    model.script = lambda _: release.wait(60) and intent("unknown")
    served = serve(intent_folder(model="tiny"), "--wyoming", 0, wait=False)
    ((kind, info),) = exchange(served.wyoming, "describe")
    (program,) = info["intent"]
    assert (kind, program["installed"], program["models"][0]["languages"]) == ("info", True, ["en"])
    assert say(served.wyoming, "lights on")[0][0] == "not-handled"
    release.set()


@pytest.mark.real
def test_commands_become_intents_and_an_old_assistant_never_gets_half(serve, starter):
    port = serve(starter, "--wyoming", 0).wyoming
    ((kind, data),) = say(port, "turn on the hallway light")
    assert (kind, data["name"]) == ("intent", "light.on")
    assert data["entities"] == [{"name": "location", "value": "hall"}]
    # Home Assistant 2026.5 has wyoming 1.7.2, and 2026.6 has 1.9.0.
    for version in (None, "unknown", "1.9.0", "1.11.0", "2.0"):
        assert [data.get("name", kind) for kind, data in say(port, TWO, version)] == [
            "intents-start", "light.on", "light.off", "intents-stop",
        ]  # fmt: skip
    for version in ("1.7.2", "1.8.0"):
        ((kind, data),) = say(port, TWO, version)
        assert (kind, "Home Assistant needs updating" in data["text"]) == ("not-handled", True)
        assert say(port, "turn on the hallway light", version)[0][0] == "intent"
    assert say(port, "never turn on the hallway light")[0][0] == "not-recognized"


@pytest.mark.real
def test_only_allowed_addresses_are_answered_and_junk_costs_only_its_connection(serve, starter):
    served = serve(starter, "--wyoming", 0, "--allow", "127.0.0.0/31")
    for _ in range(2):
        assert exchange(served.wyoming, "describe", source="127.0.0.9") == []
    for junk in (
        b"GET / HTTP/1.1\r\n\r\n",
        b"[]\n",
        b'{"type": "transcript", "data": {"text": 5}}\n',
        b'{"type": "transcript", "data": {"text": "a", "context": 1}}\n',
        b'{"type": "transcript", "data_length": 99999999999}\n',
        b"[" * 100_000 + b"\n",
    ):
        with socket.create_connection(("127.0.0.1", served.wyoming), 10) as link:
            link.sendall(junk)
            assert link.recv(99) == b""
    assert exchange(served.wyoming, "ping", {"text": "hi"}) == [("pong", {"text": "hi"})]
    assert (
        served.metric('fullcount_rejected_total{cause="address"}'),
        "Traceback" in served.log,
    ) == (2, False)
    assert served.log.count("--allow 127.0.0.9") == 1


def test_a_client_that_stops_reading_does_not_hold_up_sigterm(cli, serve):
    cli("init", "home", "house")
    served = serve("house", "--wyoming", 0)
    ping = json.dumps({"type": "ping", "data": {"text": "x" * 500_000}}).encode() + b"\n"
    with socket.create_connection(("127.0.0.1", served.wyoming), 1) as link:
        # Its replies fill every buffer, and then so do the pings.
        with pytest.raises(TimeoutError):
            link.sendall(ping * 100)
        served.process.terminate()
        assert served.process.wait(60) == 0


@pytest.mark.parametrize("reply", ["{{ 1/0 }}", "{% for x in y %}", "{# a #}", "{{{{ states }}}}"])
@pytest.mark.parametrize("spoken", [{"calls": [("HassTurnOn", {})]}, {"asks": True}, {}])
def test_no_reply_can_be_a_template(reply, spoken):
    (event,) = events(Spoken(reply=f"Turned on {reply}.", **spoken))
    assert not {"{", "}"} & set(event.data["text"])


def test_a_null_slot_is_left_out_and_a_question_keeps_the_microphone_open():
    (event,) = events(Spoken([("HassTurnOn", {"name": "light.a", "area": None})]))
    assert event.data["entities"] == [{"name": "name", "value": "light.a"}]
    (event,) = events(Spoken(reply="Which one?", asks=True))
    assert (event.type, event.data["continue_conversation"]) == ("handled", True)


BROWSE = """
import json, subprocess, sys, time
from zeroconf import ServiceBrowser, Zeroconf
from support.wyoming import exchange
command = [sys.executable, "-m", "fullcount", "serve", "assistant", "--host", "0.0.0.0"]
server = subprocess.Popen([*command, "--wyoming", "10500", "--allow", "198.51.100.7"])
found, zeroconf = [], Zeroconf()
ServiceBrowser(zeroconf, "_wyoming._tcp.local.", [lambda name, **_: found.append(name)])
deadline = time.monotonic() + 60
while not found and time.monotonic() < deadline:
    time.sleep(0.1)
info = zeroconf.get_service_info("_wyoming._tcp.local.", found[0])
print(json.dumps([info.parsed_addresses(), info.port, exchange(10500, "describe")]))
server.terminate()
"""


@pytest.mark.real
def test_zeroconf_announces_only_the_address_that_reaches_the_house(starter):
    """In a network namespace of its own, so that nothing leaves the test."""
    needs(shutil.which("ip") and shutil.which("unshare"), "iproute2")
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("this system allows no network namespace")
    fullcount.load(starter)
    network = (
        "ip link set lo up && ip link add near type veth peer name far && ip link set far up && "
        "ip address add 172.17.0.1/16 dev far && "
        'ip address add 198.51.100.2/24 dev near && ip link set near up && exec "$@"'
    )
    path = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    done = subprocess.run(
        ["unshare", "-rn", "sh", "-c", network, "sh", sys.executable, "-c", BROWSE],
        env={**os.environ, "FULLCOUNT_TOKEN": "secret", "PYTHONPATH": path},
        capture_output=True, text=True, timeout=120, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["198.51.100.2"], 10500, []]


@pytest.mark.parametrize(
    ("house", "library", "first"),
    [((2026, 5), "1.11.0", "not-handled"), ((2026, 6), "1.7.2", "intents-start")],
)
def test_the_links_version_counts_before_the_librarys(cli, house, library, first):
    cli("init", "home", "house")
    versions = Versions("house", None)
    versions.load()
    link = SimpleNamespace(house=SimpleNamespace(version=house), area_of=lambda *_: None)
    agent = Agent(Service(versions, None), versions.current.presenter, link, [])

    async def answer():
        listener, stop = socket.create_server(("127.0.0.1", 0)), asyncio.Event()
        serving = asyncio.create_task(agent.serve(listener, stop))
        text = "turn on the desk lamp and turn off the oven"
        replies = await asyncio.to_thread(say, listener.getsockname()[1], text, library)
        stop.set()
        await serving
        return replies

    with ThreadPoolExecutor(1) as apart:  # A browser's fixture may have this thread's loop.
        assert apart.submit(asyncio.run, answer()).result()[0][0] == first


def test_the_question_keeps_the_microphone_open_and_the_code_is_shown_nowhere(
    serve, cli, monkeypatch
):
    monkeypatch.setenv("FULLCOUNT_DOOR_CODE", "90817")
    cli("init", "home", "demo")
    served = serve("demo", "--wyoming", 0, "--log", "calls.jsonl")
    ((kind, data),) = say(served.wyoming, "unlock the back door", conversation_id="c")
    assert (kind, data["continue_conversation"]) == ("handled", True)
    ((kind, data),) = say(served.wyoming, "90817", conversation_id="c")
    assert (kind, data["name"]) == ("intent", "HassTurnOff")
    served.call("unlock the back door with 90817")
    pages = [served.ask("GET", path).text for path in ("/page/state", "/metrics")]
    assert "[hidden]" in pages[0]
    kept = "".join([*pages, Path("calls.jsonl").read_text(), served.log])
    assert not re.search(r"(?<![\d.])90817", kept)

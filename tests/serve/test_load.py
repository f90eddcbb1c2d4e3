"""A slow model, a full queue, clients that leave, edits, and stopping."""

import http.client
import json
import math
import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.features import ROOT, TINY_MODEL, intent_folder, needs
from support.house import free_port
from support.servers import Status, intent
from support.wyoming import say

from fullcount.core.errors import DeadlineError, OutageError
from fullcount.core.model import Call
from fullcount.serve.model_queue import QueuedModel

pytestmark = pytest.mark.real
UNSURE, SURE = "zebra quartz", "turn on the light"


@pytest.fixture
def held(model):
    """The model answers nothing but the warm-up until this is set."""
    release = threading.Event()
    model.script = lambda asked: (
        (asked.text == "hello there" or release.wait(60)) and intent("unknown")
    )
    yield release
    release.set()


def test_it_is_healthy_only_once_the_model_is_loaded_to_stay_and_warm(serve, model):
    release = threading.Event()
    model.script = lambda _: release.wait(60) and intent("unknown")
    served = serve(intent_folder(model="tiny"), wait=False)
    loading = served.call(SURE)
    assert (served.ask("GET", "/health").status, loading.status) == (503, 503)
    assert loading.json["error"]["cause"] == "loading"
    release.set()
    served.wait_for("Ready")
    assert (served.ask("GET", "/health").status, model.stays) == (200, [-1])
    assert model.asked[0].body["keep_alive"] == -1
    served.process.terminate()
    assert (served.process.wait(30), model.stays) == (0, [-1, "5m"])


def test_a_model_that_does_not_answer_stops_the_start(serve, model):
    model.script = lambda _: Status(401, "no such key")
    served = serve(intent_folder(model="tiny"), wait=False)
    assert served.process.wait(120) == 3
    served.wait_for("the model does not answer: .* no such key")


def test_a_full_queue_refuses_at_once_and_quick_calls_go_by(serve, model, held, eventually):
    served = serve(intent_folder(model="tiny"))
    with ThreadPoolExecutor(12) as clients:
        waiting = [clients.submit(served.call, UNSURE) for _ in range(12)]
        eventually(lambda: served.metric("fullcount_queue_length") == 8)
        refused, quick = served.call(UNSURE), served.call(SURE)
        assert (refused.status, refused.headers["retry-after"]) == (503, "1")
        assert served.call(UNSURE).json == refused.json
        assert (quick.json["stage"], quick.json["output"]["intent"]) == ("fast", "light.on")
        held.set()
        assert [one.result().json["stage"] for one in waiting] == ["model"] * 12
    assert (model.most_in_flight, served.metric('fullcount_rejected_total{cause="busy"}')) == (4, 2)


def test_a_flood_is_refused_unread_and_a_quick_connection_and_wyoming_go_by(
    serve, model, held, eventually
):
    served = serve(intent_folder(model="tiny"), "--wyoming", 0)
    regular = http.client.HTTPConnection("127.0.0.1", served.port)

    def on_the_same_connection():
        regular.request("POST", "/v1/call", json.dumps({"text": SURE}))
        return json.load(regular.getresponse()).get("stage")

    def is_shed():
        return served.call(UNSURE).status == served.call(SURE).status == 503

    on_the_same_connection()
    with ThreadPoolExecutor(12) as clients:
        for _ in range(12):
            clients.submit(served.call, UNSURE)
        eventually(lambda: served.metric("fullcount_queue_length") == 8)
        eventually(is_shed)
        assert (on_the_same_connection(), say(served.wyoming, SURE)[0][0]) == ("fast", "intent")
        held.set()
    assert served.call(SURE).status == 200


def test_the_deadline_covers_the_wait(serve, model, held):
    served = serve(intent_folder(settings="timeout_s = 1", model="tiny"))
    with ThreadPoolExecutor(8) as clients:
        replies = [reply.json for reply in clients.map(served.call, [UNSURE] * 8)]
    assert {(reply["status"], reply["cause"]) for reply in replies} == {("fell_back", "deadline")}
    assert max(reply["ms"] for reply in replies) < 1900


def test_a_turn_that_comes_too_late_to_connect_is_no_outage(eventually):
    release = threading.Event()

    def reply(request, call):
        release.wait(60)
        if request == "late":
            # Its time runs out while it is connecting.
            object.__setattr__(call, "deadline", 0)
            raise OutageError("cannot connect")

    queued = QueuedModel(SimpleNamespace(name="m", compact=True, reply=reply))
    with ThreadPoolExecutor(8) as clients:
        for _ in range(4):
            clients.submit(queued.reply, "early", Call(math.inf))
        eventually(lambda: queued._admitted == 4)
        late = clients.submit(queued.reply, "late", Call(math.inf))
        eventually(lambda: queued._admitted == 5)
        release.set()
    assert isinstance(late.exception(), DeadlineError)


def test_clients_that_leave_take_their_work_with_them(serve, model, held, eventually):
    served, body = serve(intent_folder(model="tiny")), json.dumps({"text": UNSURE})
    request = (
        f"POST /v1/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    )
    clients = [socket.create_connection(("127.0.0.1", served.port)) for _ in range(7)]
    for client in clients:
        client.sendall(request.encode())
    eventually(lambda: served.metric("fullcount_queue_length") == 3)
    for client in clients:
        client.close()
    eventually(lambda: served.metric("fullcount_calls_in_progress") == 0, seconds=20)
    assert (model.count(UNSURE), "Traceback" in served.log) == (4, False)


def test_sigterm_finishes_what_is_in_flight(serve, model, held, eventually):
    served = serve(intent_folder(model="tiny"))
    with ThreadPoolExecutor(1) as client:
        reply = client.submit(served.call, UNSURE)
        eventually(lambda: model.count(UNSURE))
        served.process.terminate()
        eventually(lambda: socket.socket().connect_ex(("127.0.0.1", served.port)))
        held.set()
        assert reply.result().json["status"] == "answered"
    assert served.process.wait(30) == 0


def test_an_edit_is_swapped_in_and_a_broken_one_changes_nothing(serve, model):
    folder = intent_folder(model="tiny")
    served, settings = serve(folder), (folder / "feature.toml").read_text()
    (folder / "feature.toml").write_text(settings + "speed = 1\n")
    served.wait_for('feature.toml:5: unknown key "speed"')
    assert served.call(SURE).json["output"]["intent"] == "light.on"
    assert "speed" in served.ask("GET", "/page/state").json["problem"]
    (folder / "feature.toml").write_text(settings)
    examples = folder / "examples.jsonl"
    examples.write_text(examples.read_text().replace("light.on", "lamp.on"))
    served.wait_for("edited feature is being served")
    assert served.call(SURE).json["output"]["intent"] == "lamp.on"
    assert (served.ask("GET", "/page/state").json["problem"], model.stays) == (None, [-1])


def test_the_embedded_model_answers_through_the_queue(serve):
    served = serve(intent_folder(model=TINY_MODEL))
    with ThreadPoolExecutor(4) as clients:
        replies = [reply.json for reply in clients.map(served.call, [UNSURE] * 4)]
    assert [(reply["status"], reply["stage"]) for reply in replies] == [("answered", "model")] * 4
    assert len({json.dumps(reply["output"]) for reply in replies}) == 1


@pytest.fixture
def nginx(eventually):
    """Puts the very configuration that the docs give before two copies, and gives a client."""
    needs(shutil.which("nginx"), "nginx")
    started = []

    def start(copies):
        site, front = (ROOT / "examples" / "deploy" / "nginx.conf").read_text(), copy(copies[0])
        front.port = free_port()
        site = site.replace("listen 8400", f"listen 127.0.0.1:{front.port}")
        for number, one in enumerate(copies, 1):
            site = site.replace(f"127.0.0.1:840{number}", f"127.0.0.1:{one.port}")
        temporary = "".join(
            f"{name}_temp_path .;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        Path("nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {temporary} {site} }}"
        )
        command = ["nginx", "-p", Path.cwd(), "-c", "nginx.conf", "-e", "error.log"]
        started.append(subprocess.Popen(command))
        eventually(lambda: not socket.socket().connect_ex(("127.0.0.1", front.port)))
        return front

    Path("f.py").write_text("import os\ndef copy(text):\n    return os.getpid()\n")
    yield start
    for one in started:
        one.terminate()
        one.wait()


def test_nginx_keeps_a_conversation_to_one_copy_and_outlives_a_dead_one(serve, nginx):
    copies = [serve("f.py:copy", token="secret") for _ in range(2)]
    front = nginx(copies)

    def served_by(name):
        body = {"text": "a", "conversation": name}
        return front.ask("POST", "/v1/call", body, X_Conversation=name).json["output"]

    first = {name: served_by(name) for name in map(str, range(40))}
    assert set(first.values()) == {one.process.pid for one in copies}
    assert {name: served_by(name) for name in first} == first
    for origin, status in (("http://house:8400", 200), ("http://other:8400", 403)):
        from_page = front.ask("POST", "/v1/call", {"text": "a"}, Host="house:8400", Origin=origin)
        assert from_page.status == status
    os.kill(copies[1].process.pid, 9)
    assert {served_by(name) for name in first} == {copies[0].process.pid}


def test_nginx_passes_over_a_copy_that_is_loading(serve, model, nginx):
    release = threading.Event()
    model.script = lambda _: release.wait(60) and intent("unknown")
    ready = serve("f.py:copy", token="secret")
    front = nginx([ready, serve(intent_folder(model="tiny"), token="secret", wait=False)])
    assert {front.call("a").json.get("output") for _ in range(30)} == {ready.process.pid}
    release.set()


def test_nginx_does_not_open_a_copy_that_has_no_token(serve, nginx):
    front = nginx([serve("f.py:copy")] * 2)
    for host in ("localhost", "127.0.0.1", "house"):
        assert front.ask("POST", "/v1/call", {"text": "a"}, Host=host).status == 403

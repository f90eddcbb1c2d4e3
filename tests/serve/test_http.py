"""The routes, who may call them, and their limits."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fullcount
from fullcount.core import limits


@pytest.fixture
def echo():
    Path("f.py").write_text("def echo(text):\n    return {'said': text}\n")
    return "f.py:echo"


@pytest.mark.real
def test_a_call_gives_what_the_library_gives(serve, starter):
    served, feature = serve(starter), fullcount.load(starter)
    for text in ("turn on the hallway light", "what a lovely day", "", "\ud800 \0 灯"):
        given, wanted = served.call(text, lang="en").json, feature(text, lang="en").to_json()
        assert {**given, "ms": 0} == {**wanted, "ms": 0}
    described = served.ask("GET", "/openapi.json").json["components"]["schemas"]["CallReply"]
    assert set(described["properties"]) == set(given)


def test_no_answer_is_crossed_or_lost(serve, echo):
    served, texts = serve(echo), [f"text {n}" for n in range(300)]
    with ThreadPoolExecutor(32) as clients:
        assert [reply.json["output"]["said"] for reply in clients.map(served.call, texts)] == texts


@pytest.mark.real
def test_rasas_clients_get_rasas_reply(serve, starter):
    served, text = serve(starter, token="secret"), "😀 turn on the hallway light"
    served.token = None
    form = {"Content_Type": "application/x-www-form-urlencoded"}
    reply = served.ask(
        "POST", "/model/parse?token=secret", {"text": text, "message_id": "1"}, **form
    ).json
    assert (reply["text"], reply["intent"]["name"]) == (text, "light.on")
    assert reply["intent_ranking"] == [reply["intent"]]
    (entity,) = reply["entities"]
    assert (entity["entity"], entity["value"]) == ("location", "hall")
    assert text[entity["start"] : entity["end"]] == "hallway"
    own = {"token": "secret", "text": text, "message_id": None}
    assert served.ask("POST", "/model/parse", own).json == reply
    both = {**own, "text": "turn on the hallway light and turn off the kitchen light"}
    none = served.ask("POST", "/model/parse", both).json
    assert (none["intent"]["name"], none["entities"], none["params"]) == ("nlu_fallback", [], {})
    for token in (None, "", "wrong"):
        refused = served.ask("POST", "/model/parse", {**own, "token": token}).json
        assert (refused["code"], refused["status"], refused["reason"]) == (401, "failure", "token")


def test_each_bad_request_is_told_its_cause(serve, echo):
    served = serve(echo)
    for method, path, body, status, cause, said in [
        ("POST", "/v1/call", b"{", 400, "input", "not valid JSON"),
        ("POST", "/v1/call", b"\xff", 400, "input", "not valid JSON"),
        ("POST", "/v1/call", b"[" * 10_000, 400, "input", "nesting limit"),
        ("POST", "/v1/call", {}, 400, "input", "`text`"),
        ("POST", "/v1/call", {"text": 5}, 400, "input", "$.text"),
        ("POST", "/v1/call", {"text": "", "langauge": "en"}, 400, "input", "langauge"),
        ("POST", "/v1/call", {"text": "", "conversation": "c" * 201}, 400, "input", "200"),
        ("POST", "/v1/call", {"text": "x" * 100_001}, 413, "too_large", "100,000 characters"),
        ("GET", "/v1/call", None, 405, "route", "/openapi.json"),
        ("GET", "/nowhere", None, 404, "route", "/openapi.json"),
        ("POST", "/page/corrections", {"text": "a", "expected": {}}, 400, "kind", "folder"),
    ]:
        reply = served.ask(method, path, body)
        assert (reply.status, reply.json["error"]["cause"]) == (status, cause)
        assert said in reply.json["error"]["message"]
    assert served.ask("POST", "/model/parse", {"text": "a"}).json["code"] == 404
    # Refused on its stated length, with none of it sent.
    assert served.ask("POST", "/v1/call", b"", Content_Length=str(10**9)).status == 413


def test_another_site_or_host_name_cannot_call(serve, echo):
    served, body = serve(echo), {"text": "a"}
    for headers, status in [
        ({"Host": "rebound.example"}, 403),
        ({"Host": f"127.0.0.1.example:{served.port}"}, 403),
        ({"Host": "[oops"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Origin": served.url}, 200),
        ({"Host": f"localhost:{served.port}"}, 200),
    ]:
        assert served.ask("POST", "/v1/call", body, **headers).status == status, headers
    assert served.ask("GET", "/page/state", Host="rebound.example").status == 403


def test_with_a_token_only_health_and_the_empty_page_are_open(serve, echo):
    served = serve(echo, token="secret")
    assert served.ask("POST", "/v1/call", {"text": "a"}, Host="behind.a.proxy").status == 200
    for served.token in (None, "wrong", "sécret"):
        for method, path in [
            ("POST", "/v1/call"),
            ("POST", "/v1/call?token=secret"),
            ("GET", "/metrics"),
            ("GET", "/page/state"),
            ("DELETE", "/page/corrections/1"),
        ]:
            assert served.ask(method, path, {"text": "a"}).status == 401
        assert served.ask("GET", "/health").status == served.ask("GET", "/").status == 200


def test_a_command_that_would_be_open_to_others_is_refused(cli, echo, monkeypatch):
    monkeypatch.delenv("FULLCOUNT_TOKEN", raising=False)
    done = cli("serve", echo, "--host", "0.0.0.0")
    assert (done.code, "set FULLCOUNT_TOKEN" in done.err) == (2, True)
    monkeypatch.setenv("FULLCOUNT_TOKEN", "secret")
    assert "say who may use it" in cli("serve", echo, "--host", "0.0.0.0", "--wyoming", 0).err
    assert "--wyoming is for home and intent" in cli("serve", echo, "--wyoming", 0).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen on" in cli("serve", echo, "--port", taken.getsockname()[1]).err


def test_connections_past_the_limit_are_refused_at_once(serve, echo, eventually):
    served = serve(echo)
    held = [
        socket.create_connection(("127.0.0.1", served.port))
        for _ in range(limits.CONNECTIONS.most + 1)
    ]
    assert held[-1].recv(999).startswith(b"HTTP/1.1 503")
    for one in held:
        one.close()
    eventually(lambda: served.ask("GET", "/health").status == 200)


@pytest.mark.real
def test_metrics_count_calls_and_no_text_is_kept_unless_asked(serve, starter):
    served = serve(starter)
    for text in ("turn on the hallway light", "turn on the zanzibar light", "bedroom lights on"):
        served.call(text)
    assert (
        served.metric('fullcount_calls_total{intent="light.on",stage="fast",status="answered"}')
        == 2
    )
    assert served.metric('fullcount_call_seconds_count{stage="fast"}') == 3
    text = served.ask("GET", "/metrics").text
    assert "fullcount_refusals_total{reason=" in text
    assert "zanzibar" not in text + served.log
    serve(starter, "--log", "calls.jsonl").call("zanzibar")
    assert json.loads(Path("calls.jsonl").read_text())["text"] == "zanzibar"


@pytest.mark.real
def test_schemathesis_finds_no_crash_and_no_reply_outside_the_description(serve, starter):
    served = serve(starter, token="secret")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{served.url}/openapi.json"]
    command += ["-H", "Authorization: Bearer secret", "--checks", checks, "--seed", "1", "-n", "60"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

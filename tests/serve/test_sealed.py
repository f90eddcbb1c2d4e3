import json
from pathlib import Path

import pytest

import fullcount

pytestmark = pytest.mark.real


def test_a_sealed_server_takes_up_only_what_is_sealed(cli, starter, serve, eventually):
    cli("eval", starter)
    cli("seal", "latest")
    served = serve(starter, "--sealed", "--log", "calls.jsonl")

    def running():
        return served.ask("GET", "/health").json["fingerprint"]

    first = fullcount.load(starter).fingerprint
    assert served.ask("GET", "/health").json == {
        "status": "ready", "fingerprint": first, "sealed": True,
    }  # fmt: skip
    taught = {"text": "anything brewing overhead", "expected": {"intent": "weather.get"}}
    assert served.ask("POST", "/page/corrections", taught).status == 200
    corrected = running()
    assert corrected == fullcount.load(starter, sealed=True).fingerprint != first
    with Path(starter, "examples.jsonl").open("a") as examples:
        examples.write('{"text": "is it foggy", "expected": {"intent": "weather.get"}}\n')
    served.wait_for("what differs: the examples")
    served.call("hello")
    assert json.loads(Path("calls.jsonl").read_text())["fingerprint"] == running() == corrected
    cli("eval", starter)
    cli("seal", "latest")
    eventually(lambda: running() == fullcount.load(starter, lazy=True).fingerprint)


def test_a_feature_with_no_seal_is_refused_before_anything_listens(cli, starter):
    done = cli("serve", starter, "--sealed", "--port", 0)
    assert (done.code, "has no seal.json" in done.err, "Serving" in done.err) == (2, True, False)

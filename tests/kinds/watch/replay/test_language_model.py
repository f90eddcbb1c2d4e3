"""The real worker and prompt, with a stand-in server for the model."""

import json
from pathlib import Path

import pytest
from support.replaying import CHAT, SCRIPT, SetJudge, block, causes, counts, row, talk
from support.servers import Status, serving

RULE = {"secret-id": "Alert when I promise a date."}
SAID = {"certain": "It is done on Monday.", "stated": "It comes soon.", "implied": "Keep it free."}


def transcript_in(asked):
    return json.loads(asked.text.rpartition("Transcript: ")[2])


def by_certainty(asked):
    text = transcript_in(asked)
    found = [{"certainty": name, "quote": text} for name in SAID if SAID[name] == text]
    return {"decision": "alert", **found[0]} if found else {"decision": "no_alert"}


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as started:
        started.script = by_certainty
        yield started


def test_levels_take_weaker_evidence_in_turn_and_no_label_reaches_a_prompt(evaluate, server):
    blocks = [
        block(f"secret-{name}", text, "secret-id", tests="a secret note")
        for name, text in SAID.items()
    ]
    folder = talk(*blocks, model=server.model, rules=RULE)
    done = evaluate(folder, *SCRIPT, "--sensitivity", "all")
    assert [counts(one) for one in done.results] == [(1, 0, 2), (2, 0, 1), (3, 0, 0)]
    assert [transcript_in(asked) for asked in server.asked] == [*SAID.values()] * 3
    sent = json.dumps([asked.body for asked in server.asked])
    assert "secret" not in sent
    assert "expected" not in sent


def test_an_invented_quote_is_invalid_and_a_server_error_is_an_outage(evaluate, server):
    invented = {"decision": "alert", "certainty": "certain", "quote": "never said"}
    server.script = lambda asked: invented if CHAT in asked.text else Status(500)
    blocks = block("a", CHAT), block("b", SAID["certain"], "secret-id")
    done = evaluate(talk(*blocks, model=server.model, rules=RULE), *SCRIPT)
    assert (counts(done.first), causes(done.first)) == ((0, 0, 1), {"outage": 1})
    assert (done.first["invalid_outputs"], done.first["rightly_quiet"], done.code) == (1, 0, 3)


def test_recorded_replies_give_the_same_counts_but_no_times(evaluate, server, cli):
    blocks = block("a", SAID["certain"], "secret-id"), block("b", CHAT)
    folder = talk(*blocks, model=server.model, rules=RULE)
    live = evaluate(folder, *SCRIPT, "--record", "replies.json", "--no-latency-gate")
    done = evaluate(folder, *SCRIPT, "--models", "replay:replies.json")
    assert counts(live.first) == counts(done.first) == (1, 0, 0)
    assert (live.code, done.code, len(server.asked)) == (0, 3, 2)
    assert "p95_delay_s is gated, but was not measured; --no-latency-gate" in done.out
    for name in ("queue wait", "inference", "alert delay"):
        assert row(done.out, f"{name} p50, p95") == ["not", "measured"]
    assert done.first["delay_s"] == done.first["queue_wait_s"] == {"p50": None, "p95": None}
    assert "s after the words" not in cli("report", "latest", "--out", "-").out
    assert cli("rescore", "latest", "--no-latency-gate").code == 0


def test_a_recording_keeps_its_order_with_given_words_and_passages_cut_by_an_example(
    evaluate, server
):
    rules = {"word": 'Alert when I say "fine".', "pay": "Alert when I reveal a salary.", **RULE}
    server.script = lambda asked: (
        by_certainty(asked) if "a date" in asked.text else {"decision": "no_alert"}
    )
    said = f"{CHAT} Not this. {SAID['certain']}"
    folder = talk(block("a", said, "word", "secret-id"), model=server.model, rules=rules)
    settings = folder / "feature.toml"
    text = settings.read_text()
    for end in ('salary."\n', 'date."\n'):
        text = text.replace(end, f'{end}quiet = ["Not this."]\n')
    settings.write_text(text)
    live = evaluate(folder, "--source-text", "--record", "replies.json", "--no-latency-gate")
    done = evaluate(folder, "--source-text", "--models", "replay:replies.json")
    assert counts(live.first) == counts(done.first) == (2, 0, 0)
    assert len(server.asked) == 4


def test_each_pass_stores_the_strategy_that_its_own_judge_used(evaluate, server, monkeypatch):
    SetJudge(monkeypatch)
    Path("alone.json").write_text('{"replies": {}, "job": "judge"}')
    Path("opinions.json").write_text('{"replies": {}, "job": "second opinion"}')
    folder = talk(block("a", CHAT), model=server.model, settings="[judge]\nroute_from = 2")
    models = f"{server.model},none,replay:alone.json,replay:opinions.json"
    found = evaluate(folder, *SCRIPT, "--models", models).results
    assert [one["strategy"] for one in found] == ["routed-stated", "wide-stated"] * 2

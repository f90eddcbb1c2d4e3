import json
from pathlib import Path

import pytest
from support.features import ROOT, shared, write_lines
from support.scripted import driven

ANSWER = {"category": "billing", "priority": 2, "summary": "Charged twice", "needs_human": True}
GOOD = json.dumps(ANSWER)


def answer(**changes):
    return json.dumps({key: value for key, value in (ANSWER | changes).items() if value != "-"})


def call(**arguments):
    return json.dumps({"tool": "lookup_order", "arguments": arguments or {"order_id": "A-1"}})


@pytest.fixture
def scenario():
    folder = Path("shop")
    folder.mkdir()
    tool = {"data": "orders.json", "parameters": {"order_id": "str"}}
    settings = {"categories": ["billing", "other"], "tools": {"lookup_order": tool}}
    (folder / "scenario.json").write_text(json.dumps(settings))
    (folder / "orders.json").write_text('{"A-1": {"status": "lost"}}')
    expected = {"category": "billing", "needs_human": True}
    (folder / "cases.json").write_text(
        json.dumps([{"id": "a", "ticket": "Hi", "expected": expected}])
    )
    return folder


@pytest.mark.parametrize(
    "text", [GOOD, f" ```json\n{GOOD}\n``` ", f"```\n{GOOD}```", answer(summary=" Charged twice ")]
)
def test_a_whole_fence_is_unwrapped_and_the_summary_trimmed(scenario, monkeypatch, text):
    outcome = driven(scenario, monkeypatch, text)[0].run("ticket")
    assert (outcome.output, outcome.attempts) == (ANSWER, 1)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"```json {GOOD}```", "JSON"),
        (f"Here:\n```json\n{GOOD}\n```", "JSON"),
        (f"[{GOOD}]", "object"),
        (answer(priority="-", summary="-"), "priority"),
        (answer(mood="calm"), "mood"),
        (answer(category="Billing"), "category"),
        *((answer(priority=value), "priority") for value in (0, 5, True, 2.0, "2")),
        *((answer(summary=value), "summary") for value in (" ", "x" * 121, 7)),
        *((answer(needs_human=value), "needs_human") for value in ("yes", 1, None)),
        (call(order_id=301), "order_id"),
        (call(order_id="A-1", force=True), "force"),
        ('{"tool": "refund", "arguments": {}}', "refund"),
        ('{"tool": "lookup_order", "arguments": {"order_id": "A-1"}, "why": ""}', "why"),
    ],
)
def test_a_bad_reply_is_rejected_with_the_key_at_fault(scenario, monkeypatch, text, named):
    driver, model = driven(scenario, monkeypatch, text, GOOD)
    outcome = driver.run("ticket")
    assert (outcome.ok, outcome.attempts, outcome.tool_calls) == (True, 2, 0)
    assert named in outcome.exchanges[0].rejection
    assert [m.role for m in model.requests[1].conversation] == [
        "system",
        "user",
        "assistant",
        "user",
    ]


def test_the_fallback_hands_the_ticket_to_a_person(scenario, monkeypatch):
    outcome = driven(scenario, monkeypatch, "no", "no")[0].run("  " + "x" * 200)
    assert outcome.fallback
    assert outcome.output == {
        "category": None,
        "priority": None,
        "summary": "x" * 120,
        "needs_human": True,
    }


def test_a_lookup_miss_is_a_call_that_ran(scenario, monkeypatch):
    driver, model = driven(scenario, monkeypatch, call(), call(order_id="Z-9"), GOOD)
    outcome = driver.run("ticket")
    assert (outcome.ok, outcome.attempts, outcome.tool_calls) == (True, 1, 2)
    results = [(m.name, m.content) for m in model.requests[2].messages if m.role == "tool"]
    assert results == [
        ("lookup_order", '{"status": "lost"}'),
        ("lookup_order", '{"error": "not found"}'),
    ]


def test_a_call_past_the_budget_falls_back_unchecked_and_adds_no_attempt(scenario, monkeypatch):
    driver, _ = driven(scenario, monkeypatch, call(), call(), call(), '{"tool": 7}')
    outcome = driver.run("ticket")
    assert (outcome.fallback, outcome.attempts, outcome.tool_calls) == (True, 0, 3)


@pytest.mark.parametrize(("replies", "said"), [({"a": ["no"]}, "ran out"), ({}, "no recording")])
def test_recordings_that_run_out_stop_the_run_and_are_no_fallback(
    scenario, evaluate, replies, said
):
    (scenario / "recordings.json").write_text(json.dumps({"replies": replies}))
    done = evaluate(scenario)
    assert (done.code, done.first["verdict"], done.first["fallbacks"]) == (3, "cannot_judge", 0)
    assert said in done.out


def test_empty_cases_cannot_be_judged(scenario, evaluate):
    (scenario / "recordings.json").write_text('{"replies": {}}')
    (scenario / "cases.json").write_text("[]")
    done = evaluate(scenario)
    assert (done.code, done.first["accuracy"]) == (3, None)


def test_what_the_fast_stage_is_sure_of_is_pinned_for_the_model(cli, monkeypatch):
    cli("init", "triage", "desk")
    driver, model = driven(Path("desk"), monkeypatch, GOOD, GOOD)
    driver.run("I was charged twice, please refund one payment.")
    driver.run("I was charged twice, please refund one payment.", fast=False)
    pinned, alone = (r.constraint.schema["properties"]["category"]["enum"] for r in model.requests)
    assert (pinned, alone) == (["billing"], ["billing", "account", "shipping"])


def test_examples_teach_the_fast_stage_when_a_tool_is_needed(monkeypatch):
    driver, model = driven(ROOT / "examples" / "support-triage", monkeypatch, call(), GOOD)
    assert driver.run("Where is my order B-1111, please?").tool_calls == 1
    first, second = (request.constraint.schema for request in model.requests)
    assert first["required"] == ["tool", "arguments"]
    assert len(second["anyOf"]) == 2


def test_with_no_model_a_strange_ticket_goes_to_a_person(cli):
    cli("init", "triage", "desk")
    assert json.loads(cli("ask", "desk", "purple monkey dishwasher").out)["needs_human"] is True


def test_categories_are_inferred_from_examples(cli, monkeypatch):
    Path("desk").mkdir()
    Path("desk/feature.toml").write_text('kind = "triage"\nmodel = "m"\n')
    write_lines("desk/examples.jsonl", [{"text": "hi", "expected": {"category": "billing"}}])
    assert driven(Path("desk"), monkeypatch, GOOD)[0].run("ticket").output == ANSWER


@pytest.mark.parametrize(
    ("name", "line", "code", "retried", "with_tool"),
    [
        ("shop-support", "accuracy=0.750 correct=6/8 fallbacks=1", 1, "s04 s05 s06 s07", "s02"),
        ("it-helpdesk", "accuracy=0.833 correct=5/6 fallbacks=1", 0, "h04 h05 h06", "h01"),
        ("saas-feedback", "accuracy=0.800 correct=4/5 fallbacks=0", 0, "f03 f04", ""),
    ],
)
def test_public_scenarios_run_as_they_are(evaluate, name, line, code, retried, with_tool):
    done = evaluate(shared("triage", name))
    assert (done.code, f"\n{line}" in done.out) == (code, True)
    for case in done.first["cases"]:
        expected = (1 + (case["id"] in retried), int(case["id"] in with_tool))
        assert (case["attempts"], case["tool_calls"]) == expected


@pytest.mark.real
def test_the_example_replays_from_its_recordings_tools_included(evaluate):
    folder = ROOT / "examples" / "support-triage"
    done = evaluate(folder, "--models", f"replay:{folder / 'recordings.json'}")
    assert (done.first["total"], done.first["errors"]) == (66, 0)
    assert any(case["tool_calls"] for case in done.first["cases"])
    assert "a live model" in done.first["evidence"]["not_verified"]

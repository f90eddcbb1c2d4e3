import json
from pathlib import Path

import pytest
from support.features import intent_folder, labelled, write_lines
from support.servers import Status, by_text, in_turn, intent

ON, OTHER = intent("light.on"), intent("timer.set")
ALONE = ("--model-only", "--no-latency-gate")


def test_no_cases_is_never_a_pass(evaluate, marked):
    done = evaluate(marked(""), "--min-accuracy", 0)
    assert (done.code, done.first["verdict"], done.first["accuracy"]) == (3, "cannot_judge", None)
    assert "there are no cases" in done.out


@pytest.mark.parametrize(
    ("expected", "got", "same"),
    [
        (5, 25, False),
        ("lock", "unlock", False),
        (1, True, False),
        (0, None, False),
        (5, 5.0, True),
        (5, "5", True),
        ("Hall", "hall", True),
    ],
)
def test_params_match_by_value_and_not_by_likeness(evaluate, function, expected, got, same):
    result = evaluate(function([("a", intent("x", p=expected), intent("x", p=got, extra=1))])).first
    assert (result["intent_acc"], result["params_acc"]) == (1, same)


def test_params_count_only_cases_that_list_them_and_need_the_right_intent(evaluate, function):
    rows = [
        ("right", intent("x", p=1), intent("x", p=1)),
        ("other intent", intent("x", p=1), intent("y", p=1)),
        ("missing", intent("x", p=1), intent("x")),
        ("none listed", intent("x"), intent("x", p=9)),
    ]
    done = evaluate(function(rows))
    assert (done.first["intent_acc"], done.first["params_acc"]) == (3 / 4, 1 / 3)
    assert "p: expected 1, got nothing" in done.out


def test_what_no_case_exercises_is_not_shown_as_perfect(evaluate, function):
    done = evaluate(function([("a", intent("x"), "x")]))
    assert (done.code, done.first["params_acc"], done.first["json_valid"]) == (0, None, None)
    assert "not exercised" in done.out


@pytest.mark.parametrize(
    "fault", ["1 / 0", "__import__('sys').exit(0)", "b'\\xff'", "(x := [], x.append(x))"]
)
def test_a_crash_or_an_unstorable_answer_costs_only_its_case(evaluate, fault):
    Path("f.py").write_text(f"def f(text):\n    return {fault} if text == 'b' else 'yes'\n")
    write_lines("cases.jsonl", [{"text": text, "expected": "yes"} for text in "abc"])
    done = evaluate("f.py:f")
    assert (done.code, done.first["errors"]) == (1, 1)
    assert [case["correct"] for case in done.first["cases"]] == [True, False, True]


def test_a_text_past_the_limit_fails_alone(evaluate, function):
    done = evaluate(function([("a" * 100_001, "yes", "yes"), ("b", "yes", "yes")]))
    assert (done.first["correct"], done.first["errors"]) == (1, 1)
    assert "text limit" in done.first["cases"][0]["reason"]


def test_each_run_is_a_real_call_but_cases_are_the_sample(evaluate, scripted, server):
    result = evaluate(scripted([ON] * 10), *ALONE, "--runs", 3).first
    assert [server.count(f"case {n}") for n in range(10)] == [3] * 10
    assert result["total"] == 10
    assert result["intervals"]["accuracy"] == pytest.approx([0.7225, 1], abs=1e-4)


def test_answers_that_change_between_runs_are_listed_and_not_right(evaluate, scripted, server):
    folder, wavering = scripted([ON, ON]), in_turn(ON, OTHER, ON)
    server.script = lambda asked: wavering(asked) if asked.text == "case 1" else ON
    done = evaluate(folder, *ALONE, "--runs", 3)
    cases = [(case["correct"], case["changed"]) for case in done.first["cases"]]
    assert (cases, done.first["call_accuracy"]) == ([(True, False), (False, True)], 5 / 6)
    assert "case 1" in done.out.partition("1 answer changed between runs")[2]


def test_a_leak_is_reported_with_the_score_without_it(evaluate, server):
    server.script = lambda asked: OTHER if asked.text == "brighter" else ON
    cases = [labelled(text, "light.on") for text in ("Lights ON!", "illuminate", "brighter")]
    done = evaluate(intent_folder(cases, model="tiny"), *ALONE)
    figures = [done.first[key] for key in ("total", "correct", "leaked", "accuracy_without_leaks")]
    assert figures == [3, 2, 1, 0.5]
    assert "1 case leaked from the examples, and accuracy without leaks is 50.0%" in done.out


def test_a_fallback_is_not_the_catch_all(evaluate, server):
    server.script = lambda _: intent("door.open")
    result = evaluate(intent_folder([labelled("a", "unknown")], model="tiny"), *ALONE).first
    assert (result["correct"], result["fallbacks"], result["cases"][0]["output"]) == (0, 1, None)


def test_an_outage_is_left_out_of_latency_and_json_valid(evaluate, scripted):
    result = evaluate(scripted([Status(500)]), "--model-only").first
    assert (result["p50_ms"], result["json_valid"], result["errors"]) == (None, None, 1)


def replayed(replies):
    folder = intent_folder([labelled(text, "light.on") for text in "ab"], model="replay:r.json")
    (folder / "r.json").write_text(json.dumps({"replies": replies}))
    return folder


def test_replayed_latency_is_not_measured_and_cannot_satisfy_a_gate(evaluate):
    folder = replayed({"1": [json.dumps(ON)], "2": [json.dumps(ON)]})
    done = evaluate(folder, "--model-only")
    assert (done.code, done.first["correct"], done.first["p95_ms"]) == (3, 2, None)
    assert "not measured" in done.out
    assert "a live model" in done.first["evidence"]["not_verified"]
    waived = evaluate(folder, *ALONE)
    assert waived.code == 0
    assert "latency gate waived" in waived.opening


def test_a_replayed_run_can_still_fail_on_another_figure(evaluate):
    folder = replayed({"1": [json.dumps(ON)], "2": [json.dumps(OTHER)]})
    assert evaluate(folder, "--model-only").code == 1


@pytest.mark.parametrize("second", [{}, {"2": ["prose"]}], ids=["missing", "exhausted"])
def test_recordings_that_run_out_cannot_be_judged(evaluate, second):
    done = evaluate(replayed({"1": [json.dumps(ON)], **second}), *ALONE, "--min-accuracy", 0)
    assert (done.code, done.first["correct"], done.first["total"]) == (3, 1, 2)
    assert "case 2" in done.first["reasons"][0]


def test_the_evidence_says_what_was_shown_what_was_not_and_what_is_weak(evaluate, scripted):
    done = evaluate(scripted([ON] * 9 + [OTHER]), *ALONE)
    verified, not_verified, limits = done.out.splitlines()[-3:]
    assert verified.startswith("Verified: 10 of 10 cases ran on tiny alone, live; 9 came out right")
    assert not_verified.startswith("Not verified: the feature as shipped")
    assert "labels with no case: timer.set, weather.get, unknown" in not_verified
    assert "(59.6% to 98.2%) and holds its bar; about 196 cases" in limits


def test_escape_codes_stay_text_in_the_terminal(evaluate, server):
    server.script = by_text({}, "\x1b[2J")
    done = evaluate(intent_folder([labelled("\x1b[31m[bold]", "light.on")], model="tiny"), *ALONE)
    assert "\x1b" not in done.out + done.err
    assert "\\x1b[31m[bold]" in done.out


def test_results_on_standard_output_are_only_json(cli, marked):
    done = cli("eval", marked("+-"), "--out", "-")
    assert json.loads(done.out)["results"][0]["correct"] == 1
    assert done.err.startswith("FAIL")

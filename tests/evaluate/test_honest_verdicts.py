"""Nothing but right answers to new texts turns a verdict into a pass."""

import json
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.features import EXAMPLES, intent_folder, labelled, write_lines
from support.servers import Status, by_text, intent, serving

import fullcount

ON, OTHER, QUIET = intent("light.on"), intent("timer.set"), intent("unknown")
ALONE = ("--model-only", "--no-latency-gate")
TAUGHT = {text: intent(name) for name, texts in EXAMPLES.items() for text in texts}


@pytest.mark.real
@pytest.mark.parametrize("texts", [["zebra quartz"], []], ids=["a case reaches it", "none does"])
def test_a_model_that_refuses_every_call_is_not_carried_by_the_fast_stage(server, evaluate, texts):
    server.script = lambda _: Status(401, "no such key")
    cases = [labelled(text, name["intent"]) for text, name in TAUGHT.items()]
    cases += [labelled(text, "unknown") for text in texts]
    done = evaluate(intent_folder(cases, "[gate]\naccuracy = 0.5", "tiny"))
    assert done.code == 3
    assert "no such key" in done.first["reasons"][0]


@pytest.mark.real
def test_the_evidence_says_which_stage_answered_and_what_p95_rests_on(server, evaluate):
    cases = [labelled(text, name["intent"]) for text, name in TAUGHT.items()] * 2
    done = evaluate(intent_folder([*cases, labelled("zebra quartz", "unknown")], model="tiny"))
    evidence = done.first["evidence"]
    assert "24 on the fast stage, and 1 on tiny, live" in evidence["verified"]
    assert "p95 rests on the model being reached rarely: 1 of 25 calls" in evidence["known_limits"]


@pytest.mark.parametrize(("lost", "code"), [(2, 3), (1, 0)])
def test_a_latency_gate_has_to_hold_with_outages_counted_as_slow(scripted, evaluate, lost, code):
    replies = [Status(504)] * lost + [ON] * (20 - lost)
    done = evaluate(scripted(replies, "[gate]\naccuracy = 0.8\np95_ms = 5000"), "--model-only")
    assert done.code == code
    assert ("counted at their worst, p95_ms is unbounded" in done.out) == bool(code)


def test_repeats_count_once_in_an_interval(scripted, server, evaluate):
    folder = scripted([ON], "[gate]\naccuracy = 0.9\nlower_bound = true")
    write_lines(
        folder / "cases.jsonl",
        [labelled("case 0", "light.on"), labelled("Case 0!", "light.on")] * 40,
    )
    server.script = lambda _: ON
    done = evaluate(folder, *ALONE)
    # Wilson's lower bound for one of one is 1 / (1 + 3.84).
    assert done.first["intervals"]["accuracy"] == pytest.approx([0.2065, 1], abs=1e-4)
    assert (done.code, done.first["total"], "clear of its bar" in done.out) == (1, 80, False)
    assert "a single case, 80 times" in done.opening


@pytest.mark.parametrize("form", ["{}", "{} please", "Could you {}, please?"])
def test_the_examples_are_no_test_of_a_feature(server, evaluate, form):
    answers = {form.format(text): answer for text, answer in TAUGHT.items()}
    server.script = by_text(answers)
    cases = [{"text": text, "expected": answer} for text, answer in answers.items()]
    done = evaluate(intent_folder(cases, model="tiny"), *ALONE)
    assert (done.code, done.first["accuracy"], done.first["leaked"]) == (3, 1, 12)
    assert "without 12 leaked cases, no case is left" in done.out
    assert "clear of its bar" not in done.out


def test_the_gate_has_to_hold_without_the_leaks(server, evaluate):
    server.script = by_text({**TAUGHT, "glow": ON})
    cases = [{"text": text, "expected": answer} for text, answer in TAUGHT.items()]
    cases += [labelled("glow", "light.on"), labelled("shine", "light.on")]
    done = evaluate(intent_folder(cases, model="tiny"), *ALONE)
    assert done.first["reasons"] == [
        "without 12 leaked cases, intent_acc is 50.0%, against at least 85.0%"
    ]
    assert done.code == 1


def test_a_word_that_changes_the_answer_makes_no_leak(server, evaluate):
    cases = [
        labelled("never turn on the light", "unknown"),
        labelled("turn on the hall light", "light.on", room="hall"),
    ]
    assert evaluate(intent_folder(cases, model="tiny"), *ALONE).first["leaked"] == 0


@pytest.mark.parametrize(
    ("gate", "flags", "replies"),
    [
        ("p95_ms = 60000", ("--no-latency-gate",), [ON, ON]),
        ("p95_ms = 60000", (), [OTHER, OTHER]),
        ("max_wrong_action_rate = 0", (), [QUIET, QUIET]),
        ("json_valid = 1", (), [OTHER, OTHER]),
    ],
)
def test_a_stored_gate_that_checks_no_answer_gives_no_pass(scripted, cli, gate, flags, replies):
    cli("eval", scripted(replies, f"[gate]\n{gate}"), "--model-only", *flags, "--tag", "run")
    under_the_first_rules("run")
    done = cli("rescore", "run", *flags)
    assert (done.code, "accuracy is not gated" in done.opening) == (3, True)


def under_the_first_rules(tag):
    path = Path(".fullcount/runs", tag, "run.json")
    header = json.loads(path.read_text())
    del header["options"]["rules"]
    path.write_text(json.dumps(header))


def test_a_stored_run_keeps_the_verdict_that_it_was_given(scripted, cli):
    folder = scripted([ON, OTHER], "[gate]\nmax_fallback_rate = 0")
    assert cli("eval", folder, "--model-only", "--tag", "run").code == 1
    under_the_first_rules("run")
    cli("export", "run", "--out", "then.json")
    assert json.loads(Path("then.json").read_text())["verdict"] == "pass"


def test_each_figure_that_its_interval_leaves_open_has_a_line(scripted, evaluate):
    gate = "[gate]\naccuracy = 0.5\nexact_acc = 0.9\nmax_fallback_rate = 0.1\np95_ms = 60000"
    done = evaluate(scripted([ON] * 20, gate), "--model-only")
    assert done.opening.splitlines()[:4] == [
        "PASS  exact_acc is 100.0%, against at least 90.0%",
        "  not settled: exact_acc could be 83.9% to 100.0%, against 90.0%",
        "  not settled: p95_ms has too few calls to bound it, against 60,000 ms",
        "  not settled: fallback_rate could be 0.0% to 16.1%, against 10.0%",
    ]


def cut_short(tag):
    path = Path(".fullcount/runs", tag, "results.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))


def test_a_run_is_not_resumed_under_another_gate(scripted, cli):
    cli("eval", scripted([ON] * 4, "[gate]\naccuracy = 0.9"), *ALONE, "--tag", "run")
    cut_short("run")
    scripted([ON] * 4, "[gate]\naccuracy = 0.5")
    done = cli("eval", "--resume", "run")
    assert (done.code, "its gate changed" in done.err) == (2, True)


def test_another_server_is_refused_by_resume_and_named_by_compare(
    scripted, server, cli, monkeypatch
):
    folder = scripted([ON] * 4)
    cli("eval", folder, *ALONE, "--tag", "run")
    cut_short("run")
    with serving(monkeypatch) as other:
        done = cli("eval", "--resume", "run")
        assert (done.code, f"its server from {server.url} to {other.url}" in done.err) == (2, True)
        cli("eval", folder, *ALONE, "--tag", "other")
    assert f"server: {server.url} -> {other.url}" in cli("compare", "run", "other").out


def test_a_run_is_not_resumed_after_a_file_that_the_function_imports_changed(cli):
    Path("f.py").write_text(
        "def f(text):\n    import table_of_answers\n    return table_of_answers.ONE\n"
    )
    Path("table_of_answers.py").write_text("ONE = 'yes'\n")
    write_lines("cases.jsonl", [{"text": f"t{n}", "expected": "yes"} for n in range(4)])
    cli("eval", "f.py:f", "--tag", "run")
    cut_short("run")
    Path("table_of_answers.py").write_text("ONE = 'no'\n")
    # A real resume is a new process, which has not imported it yet.
    del sys.modules["table_of_answers"]
    done = cli("eval", "--resume", "run")
    assert (done.code, "its code changed" in done.err) == (2, True)


@pytest.mark.real
def test_assert_passes_measures_a_live_feature_and_leaves_its_model_open(server):
    server.script = lambda _: QUIET
    feature = fullcount.load(intent_folder([labelled("zebra quartz", "unknown")], model="tiny"))

    def measured():
        fullcount.assert_passes(feature, latency_gate=False)
        latest = Path(".fullcount/runs", Path(".fullcount/runs/latest").read_text().strip())
        return json.loads((latest / "run.json").read_text())["feature"]["fingerprint"]

    feature("zebra quartz")
    connections, first = len(server.connections), measured()
    feature("zebra quartz")
    assert (len(server.connections), ("unload", "tiny") in server.events) == (connections, False)
    feature.set_devices([fullcount.Device("Lamp")])
    assert measured() != first


@pytest.mark.parametrize("name", ["::error::x", "::add-mask::y", "a ##[error]z", "##vso[task.x]"])
def test_a_case_cannot_give_orders_to_a_ci_log(cli, function, name):
    target = function([("a", "yes", "no")])
    write_lines("cases.jsonl", [{"id": name, "text": "a", "expected": "yes"}])
    done = cli("eval", target)
    with pytest.raises(AssertionError) as raised:
        fullcount.assert_passes(target)
    for text in (done.out, str(raised.value)):
        assert name[-5:] in text
        assert not any(line.strip().startswith("::") or "##" in line for line in text.splitlines())


GATES = st.fixed_dictionaries(
    {"accuracy": st.sampled_from([0.1, 0.5, 0.75])},
    optional={
        "lower_bound": st.just("true"),
        "json_valid": st.just(0.9),
        "max_wrong_action_rate": st.sampled_from([0, 0.3]),
        "max_fallback_rate": st.sampled_from([0, 0.3]),
    },
)
PLACES = st.lists(st.integers(0, 7), min_size=1, max_size=12)
CHANGES = st.sampled_from(["repeat", "leak", "outage", "error"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(
    st.lists(st.sampled_from([ON, ON, OTHER, QUIET, "prose"]), min_size=1, max_size=6),
    GATES,
    CHANGES,
    PLACES,
)
def test_repeating_leaking_or_losing_cases_never_makes_a_pass(
    server, cli, monkeypatch, replies, gate, change, places
):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    table = "[gate]\n" + "".join(f"{key} = {bar}\n" for key, bar in gate.items())
    answers = {f"case {n}": reply for n, reply in enumerate(replies)}
    cases, server.script = [labelled(text, "light.on") for text in answers], by_text(answers)
    if cli("eval", intent_folder(cases, table, "tiny"), *ALONE).code == 0:
        return
    for place in places:
        if change == "repeat":
            cases.append(cases[place % len(replies)])
        elif change == "leak":
            text, answer = list(TAUGHT.items())[place]
            answers[f"{text} now"] = answer
            cases.append({"text": f"{text} now", "expected": answer})
        else:
            answers[f"case {place % len(replies)}"] = Status(500 if change == "outage" else 400)
    assert cli("eval", intent_folder(cases, table, "tiny"), *ALONE).code in (1, 3)

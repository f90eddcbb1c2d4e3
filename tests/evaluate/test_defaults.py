"""What holds although nobody asked for it, and what a verdict says of itself."""

import json
from pathlib import Path

import pytest
from support.features import intent_folder, labelled, write_lines
from support.servers import by_text, intent

ON = intent("light.on")
ROOMS = "[rooms]\nhall = []\n"
SENSITIVE = '[intents."light.on"]\nsensitive = true\n'


@pytest.mark.parametrize(
    ("declared", "more", "code"),
    [
        (ROOMS, "", 1),
        (ROOMS, "max_wrong_action_rate = 0.5", 0),
        (SENSITIVE, "", 1),
        (SENSITIVE, "max_wrong_action_rate = 0.5", 1),
        (SENSITIVE, "max_wrong_sensitive_rate = 0.5", 0),
        ("", "", 0),
    ],
)
def test_a_gate_keeps_the_bars_on_wrong_actions_until_it_sets_them(
    server, evaluate, declared, more, code
):
    server.script = by_text({"put the lamp on": ON}, intent("unknown"))
    cases = [labelled(text, "unknown") for text in ("put the lamp on", "zebra quartz")]
    folder = intent_folder(cases, f"{declared}[gate]\naccuracy = 0.5\n{more}", "tiny")
    assert evaluate(folder, "--model-only").code == code


def test_a_model_alone_is_held_to_its_row_and_no_more(scripted, evaluate):
    done = evaluate(scripted([ON], ROOMS + SENSITIVE), "--model-only", "--no-latency-gate")
    assert done.first["gate"] == {"accuracy": 0.85, "json_valid": 0.95, "p95_ms": 800}


@pytest.mark.real
def test_a_home_keeps_its_bars_on_wrong_actions(cli, evaluate):
    cli("init", "home", "house")
    settings = Path("house/feature.toml")
    settings.write_text(settings.read_text().partition("[gate]")[0] + "[gate]\naccuracy = 0.5\n")
    kept = {"max_wrong_action_rate": 0.01, "max_wrong_sensitive_rate": 0}
    assert evaluate("house").first["gate"] == {"accuracy": 0.5, **kept}


@pytest.mark.real
def test_a_faultless_run_is_not_said_to_be_barely_met(cli):
    cli("init", "home", "house")
    done = cli("eval", "house")
    assert (done.code, "barely" in done.out) == (0, False)
    assert max(map(len, done.opening.splitlines())) <= 80


def test_a_figure_and_its_interval_rest_on_the_same_cases(evaluate, function):
    rows = [(f"case {n}", "yes", "yes" if n < 318 else "no") for n in range(390)]
    done = evaluate(function(rows + rows[-1:] * 100))
    low, high = done.first["intervals"]["accuracy"]
    assert low < 318 / 490 == done.first["accuracy"] < high
    assert f"({low:.1%} to {high:.1%})" in done.first["evidence"]["known_limits"]


def test_a_long_reason_is_cut_to_the_line_and_then_given_whole(scripted, evaluate):
    done = evaluate(scripted([ON, ON]), "--model-only", "--jobs", 2)
    assert done.opening.splitlines()[:2] == [
        "CANNOT_JUDGE  p95_ms is gated, but calls ran concurrently",
        "  p95_ms is gated, but calls ran concurrently; --no-latency-gate waives it",
    ]


def test_a_run_is_not_rescored_on_labels_that_have_changed(cli, marked):
    assert cli("eval", marked("++"), "--tag", "run").code == cli("rescore", "run").code == 0
    write_lines("cases.jsonl", [{"text": f"case {n}", "expected": "no"} for n in range(2)])
    done = cli("rescore", "run")
    assert (done.code, "has changed since run" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("raised", "outages"),
    [
        ("type('ConnectionError', (OSError,), {})()", 1),
        ("type('APIConnectionError', (Exception,), {})()", 1),
        ("urllib.error.URLError(ConnectionRefusedError())", 1),
        ("RuntimeError() from ConnectionResetError()", 1),
        ("FileNotFoundError()", 0),
    ],
)
def test_a_clients_own_error_for_an_unreachable_server_is_an_outage(evaluate, raised, outages):
    Path("f.py").write_text(f"import urllib.error\ndef f(text):\n    raise {raised}\n")
    write_lines("cases.jsonl", [{"text": "a", "expected": "yes"}])
    done = evaluate("f.py:f")
    assert (done.first["outages"], done.code) == (outages, 3 if outages else 1)


def test_other_weights_in_an_encoders_folder_are_another_feature(server, cli):
    folder = intent_folder([labelled("glow", "light.on")], model="tiny")
    settings = folder / "feature.toml"
    settings.write_text(settings.read_text().replace('"small"', '"own"'))
    (folder / "own").mkdir()
    for tag in ("aa", "bb"):
        (folder / "own/model.safetensors").write_text(tag)
        cli("eval", folder, "--model-only", "--tag", tag)
    assert "What differed: encoder" in cli("compare", "aa", "bb").out


def test_a_file_that_init_splits_has_no_leak_in_eval(server, cli, evaluate):
    things = [
        f"{colour} {thing}" for colour in ("red", "old", "big") for thing in ("fan", "lamp", "pump")
    ]
    forms = ["start {}", "start the {}", "please start the {} now", "start {}\nSent from my tablet"]
    rows = [labelled(form.format(thing), "on") for thing in things for form in forms]
    rows += [labelled(f"stop {thing}", "off") for thing in things]
    assert cli("init", "intent", "made", "--from", write_lines("all.jsonl", rows)).code == 0
    server.script = by_text({}, intent("on"))
    result = evaluate("made", "--models", "tiny", "--model-only").first
    examples = Path("made/examples.jsonl").read_text().splitlines()
    assert (result["leaked"], result["total"] + len(examples)) == (0, len(rows))
    assert {case["expected"]["intent"] for case in result["cases"]} == {"on", "off"}
    assert {json.loads(line)["expected"]["intent"] for line in examples} == {"on", "off"}

import time

import pytest
from support.servers import Status, intent

ON, OTHER, QUIET, DOWN = intent("light.on"), intent("timer.set"), intent("unknown"), Status(500)
ALONE = ("--model-only", "--no-latency-gate")
ROWS = {
    "0.5B": {"accuracy": 0.70, "json_valid": 0.90, "p95_ms": 400},
    "1.5B": {"accuracy": 0.85, "json_valid": 0.95, "p95_ms": 800},
    "3B": {"accuracy": 0.92, "json_valid": 1.0, "p95_ms": 1200},
}


@pytest.mark.parametrize(
    ("size", "row", "code"),
    [(999e6, "0.5B", 0), (1e9, "1.5B", 0), (2.49e9, "1.5B", 0), (2.5e9, "3B", 1), (70e9, "3B", 1)],
)
def test_a_model_is_held_to_the_row_of_its_size(evaluate, scripted, server, size, row, code):
    server.models = {"tiny": size}
    done = evaluate(scripted([ON] * 17 + [OTHER] * 3), *ALONE)
    assert (done.first["size_class"], done.first["gate"], done.code) == (row, ROWS[row], code)


def test_a_model_of_unknown_size_takes_the_middle_row_and_says_so(evaluate, scripted, server):
    server.models = {"tiny": None}
    done = evaluate(scripted([ON]), *ALONE)
    assert done.first["gate"] == ROWS["1.5B"]
    assert "the middle row (1.5B), as the model's size is unknown" in done.out


@pytest.mark.real
def test_no_model_takes_the_middle_row_and_says_so(evaluate, scripted):
    done = evaluate(scripted([ON]), "--models", "none")
    assert (done.first["gate"], done.first["json_valid"]) == (ROWS["1.5B"], None)
    assert "the middle row (1.5B), as there is no model" in done.out


@pytest.mark.parametrize(
    ("gate", "replies", "code"),
    [
        ("accuracy = 0.5", [ON, "prose"], 0),
        ("intent_acc = 0.51", [ON, OTHER], 1),
        ("json_valid = 0.6", [ON, "prose"], 1),
        # Wilson's lower bound for n of n is n / (n + 3.84).
        ("accuracy = 0.8\nlower_bound = true", [ON] * 15, 1),
        ("accuracy = 0.8\nlower_bound = true", [ON] * 16, 0),
        ("lower_bound = true", [OTHER], 1),
        ('accuracy = 0.1\nlabels = {"light.on" = 0.5}', [ON, OTHER], 0),
        ('accuracy = 0.1\nlabels = {"light.on" = 0.6}', [ON, OTHER], 1),
        ('accuracy = 0.1\nlabels = {"timer.set" = 0.6}', [ON], 3),
        ("accuracy = 0.1\nparams_acc = 0.5", [ON], 3),
        ("accuracy = 0.5\nmax_fallback_rate = 0.25", [ON, ON, OTHER, "prose"], 0),
        ("accuracy = 0.5\nmax_fallback_rate = 0.24", [ON, ON, OTHER, "prose"], 1),
        ("accuracy = 0.5\nmax_wrong_action_rate = 0", [ON, QUIET], 0),
        ("accuracy = 0.5\nmax_wrong_action_rate = 0", [ON, OTHER], 1),
    ],
)
def test_a_features_own_gate_replaces_the_row(evaluate, scripted, gate, replies, code):
    done = evaluate(scripted(replies, f"[gate]\n{gate}\n"), "--model-only")
    assert (done.code, done.first["size_class"]) == (code, None), done.out


@pytest.mark.parametrize("gate", ["p95_ms = 60000", "max_fallback_rate = 0", "json_valid = 1"])
def test_a_gate_without_accuracy_keeps_the_default_one(evaluate, scripted, gate):
    done = evaluate(scripted([ON, OTHER], f"[gate]\n{gate}\n"), "--model-only")
    assert done.first["reasons"] == ["intent_acc is 50.0%, against at least 85.0%"]


def test_a_slow_model_fails_its_latency_gate(evaluate, scripted, server):
    folder = scripted([ON], "[gate]\np95_ms = 20\n")
    server.script = lambda _: time.sleep(0.03) or ON
    done = evaluate(folder, "--model-only")
    assert done.code == 1
    assert "against at most 20.0 ms" in done.first["reasons"][0]


def test_warming_up_is_timed_apart(evaluate, scripted, server):
    folder = scripted([ON])
    server.script = lambda _: time.sleep(0.2 * (len(server.asked) == 1)) or ON
    assert evaluate(folder, *ALONE).first["warm_ms"] >= 200


def test_a_lowered_accuracy_is_marked_and_a_raised_one_is_not(evaluate, scripted):
    folder = scripted([ON, OTHER])
    lowered = evaluate(folder, *ALONE, "--min-accuracy", 0.5)
    assert (lowered.code, lowered.first["gate_lowered"]) == (0, True)
    assert "gate lowered: accuracy from 0.85 to 0.5" in lowered.opening
    assert not evaluate(folder, *ALONE, "--min-accuracy", 0.9).first["gate_lowered"]


@pytest.mark.parametrize(
    ("replies", "verdict"),
    [
        ([ON, ON, ON, DOWN], "pass"),
        ([ON, ON, OTHER, DOWN], "cannot_judge"),
        ([ON, OTHER, OTHER, DOWN], "fail"),
        ([ON, ON, OTHER, Status(400)], "fail"),
    ],
)
def test_outages_leave_a_run_unjudged_only_if_they_decide_it(evaluate, scripted, replies, verdict):
    done = evaluate(scripted(replies, "[gate]\naccuracy = 0.75\n"), "--model-only")
    assert (done.first["verdict"], done.first["errors"]) == (verdict, 1)


def test_nothing_but_outages_passes_no_gate(evaluate, scripted):
    assert evaluate(scripted([DOWN], "[gate]\nmax_fallback_rate = 0\n"), "--model-only").code == 3


def test_a_missed_deadline_is_the_features_failure(evaluate, scripted, server):
    folder = scripted([ON], "timeout_s = 0.1\n")
    server.script = lambda asked: (server.stopped.wait(30 * (asked.text == "case 0")), ON)[1]
    done = evaluate(folder, *ALONE)
    assert (done.code, done.first["outages"], done.first["fallbacks"]) == (1, 0, 1)

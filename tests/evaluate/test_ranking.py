import itertools

import pytest
from support.features import intent_folder, labelled
from support.servers import Status, intent

ALONE = ("--model-only", "--no-latency-gate")
# Each model's size, and how many of the 20 cases it gets right.
MODELS = {
    "small": (0.5e9, 15),
    "shipped": (1.5e9, 14),
    "large": (3e9, 20),
    "weak": (0.3e9, 5),
    "twin": (1.5e9, 14),
    "chatty": (0.1e9, 15),
    "flaky": (0.4e9, 13),
}


@pytest.fixture
def folder(server):
    def script(asked):
        number = asked.text.removeprefix("case ")
        if not number.isdigit() or int(number) < MODELS[asked.model][1]:
            return intent("light.on")
        if asked.model == "flaky" and number == "13":
            return Status(500)
        return "prose" if asked.model == "chatty" else intent("unknown")

    server.script, server.models = script, {name: size for name, (size, _) in MODELS.items()}
    return intent_folder([labelled(f"case {n}", "light.on") for n in range(20)], model="shipped")


def test_each_model_is_judged_against_its_own_row_and_production(evaluate, folder):
    done = evaluate(folder, *ALONE, "--models", ",".join(MODELS))
    assert [(r["model"], r["verdict"], r["judgement"]["word"]) for r in done.results] == [
        ("small", "pass", "keep"),
        ("shipped", "fail", "production"),
        ("large", "pass", "keep"),
        ("weak", "fail", "drop"),
        ("twin", "fail", "drop"),
        ("chatty", "fail", "not recommended"),
        ("flaky", "cannot_judge", "not judged"),
    ]
    assert done.code == 1
    assert "keep: +1 -0 cases, within noise (p=1)" in done.out
    assert "keep: +6 -0 cases (p=0.031)" in done.out
    assert "Recommended: small, the smallest model that passes." in done.out


def test_each_model_is_released_before_the_next_starts(evaluate, folder, server):
    evaluate(folder, *ALONE, "--models", "small,large")
    assert [event for event, _ in itertools.groupby(server.events)] == [
        ("chat", "small"), ("unload", "small"), ("chat", "large"), ("unload", "large"),
    ]  # fmt: skip


def test_without_production_the_first_stands_in_and_it_is_said(evaluate, folder):
    done = evaluate(folder, *ALONE, "--models", "large,weak")
    assert done.code == 0
    assert "production model not judged" in done.opening


def test_production_is_known_by_any_spelling_of_its_name(evaluate, folder, server):
    server.script = lambda asked: intent("light.on" if asked.model == "large" else "unknown")
    assert evaluate(folder, *ALONE, "--models", "large,ollama:shipped:latest").code == 1


def test_a_missing_model_is_named_first_and_loses_no_other_result(evaluate, folder):
    done = evaluate(folder, *ALONE, "--models", "large,absent:7b,small")
    assert [(r["verdict"], r["correct"]) for r in done.results] == [
        ("pass", 20), ("cannot_judge", 0), ("pass", 15),
    ]  # fmt: skip
    assert done.code == 0
    assert "ollama pull absent:7b" in done.err
    assert "--resume" in done.out


def test_no_model_is_recommended_where_none_passes(evaluate, folder):
    assert "none is recommended" in evaluate(folder, *ALONE, "--models", "shipped,weak").out


@pytest.mark.real
def test_models_are_also_measured_alone_and_judged_on_that(evaluate, folder, server):
    texts = {"turn on the lights": "light.on", "set a timer now": "timer.set"}
    cases = [labelled(*case) for case in texts.items()]
    folder = intent_folder(cases, "[gate]\naccuracy = 1.0\n", "shipped")
    server.script = lambda a: intent(texts.get(a.text, "unknown")) if a.model == "large" else "no"
    done = evaluate(folder, "--models", "shipped,large,none")
    assert [(r["model"], r["subject"]) for r in done.results] == [
        ("shipped", "feature"), ("large", "feature"), ("none", "feature"),
        ("shipped", "model"), ("large", "model"),
    ]  # fmt: skip
    assert [r["correct"] for r in done.results[3:]] == [0, 2]
    assert done.results[3]["judgement"]["word"] == "not recommended"
    assert done.code == {"pass": 0, "fail": 1}[done.first["verdict"]]

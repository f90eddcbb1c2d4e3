"""The right intent on the wrong door is a wrong answer."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.features import intent_folder, labelled, write_lines
from support.servers import intent

from fullcount.core.outcome import Outcome
from fullcount.kinds.intent import marking
from fullcount.kinds.intent.logic import IntentLogic

ALONE = ("--model-only", "--no-latency-gate")
GARAGE, BACK = intent("unlock", door="garage"), intent("unlock", door="back")
HALL, LOFT = intent("off", room="hall"), intent("off", room="loft")


def several(*commands):
    return {**commands[0], "commands": list(commands)}


@pytest.mark.parametrize(
    ("expected", "got", "is_exact", "wrong_actions"),
    [
        pytest.param(GARAGE, GARAGE, True, 0, id="the same"),
        pytest.param(GARAGE, intent("unlock", door="Garage", by="app"), True, 0, id="unlisted"),
        pytest.param(GARAGE, BACK, False, 1, id="another target"),
        pytest.param(intent("dim", to=5), intent("dim", to=50), False, 1, id="another value"),
        pytest.param(HALL, intent("off"), False, 1, id="a wider target"),
        pytest.param(intent("dim", to=None), intent("dim", to=2), False, 1, id="listed as absent"),
        pytest.param(HALL, several(HALL, LOFT), False, 1, id="an extra command"),
        pytest.param(HALL, several(HALL, HALL), False, 1, id="one command twice"),
        pytest.param(several(HALL, BACK), HALL, False, 0, id="the second is lost"),
        pytest.param(several(BACK, HALL), several(BACK, LOFT), False, 1, id="the second is wrong"),
        pytest.param(several(HALL, LOFT), several(LOFT, HALL), True, 0, id="in another order"),
        pytest.param(several(intent("off"), HALL), several(HALL, LOFT), True, 0, id="paired well"),
        pytest.param(HALL, {**BACK, "commands": [HALL]}, False, 1, id="another at the top"),
        pytest.param(HALL, intent("chat"), False, 0, id="a refusal"),
        pytest.param(intent("ask", room="hall"), intent("ask"), False, 0, id="a wrong question"),
    ],
)
def test_an_answer_is_exact_only_if_whole(expected, got, is_exact, wrong_actions):
    difference = marking.difference(expected, got)
    assert (not difference, len(difference.actions({"chat", "ask"}))) == (
        is_exact,
        wrong_actions,
    )


@pytest.fixture
def doors(server, monkeypatch):
    """Ten cases that want the garage unlocked. The first `wrong` of them get the back door.

    A real feature would decline such a reply, so this one has no guard.
    """

    def make(wrong, settings=""):
        texts = [f"garage {'x' * (n + 1)}" for n in range(10)]

        def run(self, text, context, mode):
            yield from ()
            return Outcome("answered", BACK if text in texts[:wrong] else GARAGE, "fast")

        monkeypatch.setattr(IntentLogic, "run", run)
        examples = [labelled(f"unlock {door}", "unlock", door=door) for door in ("garage", "back")]
        cases = [{"text": text, "expected": GARAGE} for text in texts]
        declared = f'{settings}\n[intents.unlock]\nparams = ["door"]\naction = true\n'
        return intent_folder(cases, declared, "tiny", examples)

    return make


def test_the_wrong_door_is_a_wrong_action_in_every_view(doors, evaluate, cli):
    folder = doors(1, "[gate]\nexact_acc = 0.95")
    done = evaluate(folder, *ALONE, "--junit", "j.xml", "--csv", "c.csv", "--markdown", "m.md")
    found = done.first
    assert (found["intent_acc"], found["correct"], found["exact_acc"]) == (1, 10, 0.9)
    assert (found["wrong_actions"], found["wrong_action_rate"], done.code) == (1, 0.1, 1)
    assert [case["exact"] for case in found["cases"]] == [False] + [True] * 9
    assert 'door: expected "garage", got "back"' in done.out
    assert ElementTree.parse("j.xml").find("testsuite").get("failures") == "1"
    with Path("c.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["exact"] == "false"
    cli("report", "latest", "--out", "r.html")
    shown = [cli("runs").out, cli("compare", "latest", "latest").out, done.out]
    assert all(
        "exact_acc" in text for text in (*shown, *map(Path.read_text, Path().glob("?.[mh]*")))
    )


def test_a_run_saved_before_whole_answers_were_marked_is_marked_from_its_outputs(doors, cli):
    cli("eval", doors(2), *ALONE, "--tag", "old")
    path = Path(".fullcount/runs/old/results.jsonl")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    write_lines(
        path, [{k: v for k, v in x.items() if k not in ("exact", "wrong_action")} for x in lines]
    )
    found = json.loads(cli("export", "old", "--out", "-").out)["results"][0]
    assert (found["exact_acc"], found["wrong_actions"]) == (0.8, 2)


def test_a_lost_second_command_fails_a_gate_of_everything(server, evaluate):
    both = several(intent("light.on"), intent("timer.set"))
    server.script = lambda _: intent("light.on")
    gate = "[gate]\naccuracy = 1\nexact_acc = 1\nmax_wrong_action_rate = 0"
    done = evaluate(intent_folder([{"text": "do both", "expected": both}], gate, "tiny"), *ALONE)
    assert (done.code, done.first["intent_acc"], done.first["exact_acc"]) == (1, 1, 0)
    assert "did not do timer.set" in done.out


def test_commands_that_are_not_a_list_of_commands_are_refused(server, evaluate):
    case = {"text": "x", "expected": {"intent": "light.on", "commands": ["timer.set"]}}
    done = evaluate(intent_folder([case], model="tiny"), *ALONE)
    assert (done.code, 'cases.jsonl:1: "commands" must be a list of objects' in done.err) == (
        2,
        True,
    )


def test_a_model_alone_is_held_to_its_row_which_admits_that_it_reads_no_params(doors, evaluate):
    done = evaluate(doors(5), *ALONE)
    assert "params have no bar of their own: params_acc is 50.0% 5/10" in done.opening
    assert (done.code, "5 wrong actions, not gated" in done.opening) == (0, True)


@pytest.mark.parametrize(("more", "code"), [("", 1), ("max_wrong_action_rate = 0.5", 0)])
def test_wrong_params_fail_a_feature_without_rooms_unless_the_gate_allows_them(
    doors, evaluate, more, code
):
    assert evaluate(doors(5, f"[gate]\naccuracy = 0.9\n{more}"), *ALONE).code == code


@pytest.mark.real
@pytest.mark.parametrize(("door", "code"), [("back", 0), ("garage", 1)])
def test_the_default_gate_allows_no_wrong_sensitive_action(evaluate, door, code):
    verbs = ("unlock", "please unlock", "open up")
    examples = [
        labelled(f"{v} the {d} door", "unlock", door=d) for v in verbs for d in ("back", "garage")
    ]
    examples += [labelled(text, "unknown") for text in ("hello", "tell me a joke", "who are you")]
    settings = (
        '[lists.doors]\nback = ["back door", "rear entrance"]\ngarage = ["garage door"]\n'
        '[intents.unlock]\nsensitive = true\nparams = { door = "doors" }\n'
    )
    cases = [labelled("unlock the rear entrance", "unlock", door=door)]
    done = evaluate(intent_folder(cases, settings, examples=examples), "--no-latency-gate")
    assert (done.first["intent_acc"], done.code) == (1, code)
    assert ("wrong_sensitive_rate is 100.0%" in done.out) == bool(code)


def test_params_that_fall_are_a_regression_though_other_intents_were_fixed(function, cli):
    def rows(params_right, intents_right):
        wanted = [(f"p{n}", HALL, HALL if n < params_right else LOFT) for n in range(9)]
        on = intent("on")
        return wanted + [(f"i{n}", on, on if n < intents_right else HALL) for n in range(40)]

    cli("eval", function(rows(9, 34)), "--tag", "before")
    done = cli("eval", function(rows(3, 40)), "--baseline", "before", "--tag", "after")
    assert (done.code, "regression on the baseline in params_acc: 6 cases broken" in done.out) == (
        1,
        True,
    )
    said = cli("compare", "before", "after").out
    assert said.startswith(
        "6 fixed and 6 broken, of 49 paired cases: a real regression in params_acc"
    )


@pytest.mark.parametrize(
    ("header", "output"),
    [
        ("text,intent", "{'intent': text, 'confidence': 1}"),
        ("text,intent", "text"),
        ("text,expected", "{'intent': text}"),
        ("text,Category", "{'intent': 'other', 'category': text}"),
    ],
)
def test_a_bare_label_is_scored_on_the_key_that_its_column_names(evaluate, header, output):
    Path("f.py").write_text(f"def f(text):\n    return {output}\n")
    Path("cases.csv").write_text(f"{header}\non,on\noff,off\nup,down\n")
    assert [case["correct"] for case in evaluate("f.py:f").first["cases"]] == [True, True, False]


@pytest.mark.parametrize("label", [{"intent": "off"}, {"expected": {"intent": "off"}}])
def test_params_beside_a_functions_expected_intent_are_scored(evaluate, function, label):
    target = function([("a", HALL, LOFT)])
    write_lines("cases.jsonl", [{"text": "a", **label, "params": {"room": "hall"}}])
    found = evaluate(target).first
    assert (found["intent_acc"], found["params_acc"], found["exact_acc"]) == (1, 0, 0)


def test_lower_bound_holds_whole_answers_too_and_junit_fails_with_the_verdict(doors, evaluate):
    done = evaluate(
        doors(0, "[gate]\nexact_acc = 0.9\nlower_bound = true"), *ALONE, "--junit", "j.xml"
    )
    # Wilson's lower bound for ten of ten is 10 / (10 + 3.84).
    assert done.first["reasons"] == ["exact_acc lower bound is 72.2%, against at least 90.0%"]
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("11", "1")

"""--stress makes cases whose right result is known, and finds a careless model with them."""

import json
import re
from pathlib import Path

import pytest
from support.features import ROOT, intent_folder, labelled
from support.servers import intent

from fullcount.core.case import Case
from fullcount.core.errors import InputError
from fullcount.core.outcome import Outcome
from fullcount.kinds.folder import declare
from fullcount.kinds.home.scoring import HomeScoring
from fullcount.kinds.intent.logic import IntentLogic
from fullcount.kinds.intent.scoring import IntentScoring
from fullcount.language import pack

HOME = """
[params]
device = "device"
room = "room"
entity = "kind"
[intents.on]
action = true
params = ["device", "room", "entity"]
[intents.note]
action = true
params = { words = "text" }
[kinds]
light = ["lamp"]
[rooms]
hall = ["hallway"]
sauna = []
[devices]
Kettle = {}
Printer = {}
"""
COMMANDS = [
    labelled("start the kettle", "on", device="Kettle"),
    labelled("start the printer", "on", device="Printer"),
    labelled("start the hallway lamp", "on", room="hall", entity="light"),
    labelled("note down milk", "note", words="milk"),
    labelled("how are you", "unknown"),
]


def folder(gate="", model="none"):
    return intent_folder(COMMANDS, gate + HOME, model, COMMANDS)


def made(base):
    declared = declare(folder())
    cases = IntentScoring().stressed(declared, declared.logic.spec.examples)
    return {c.meta["change"]: c for c in cases if c.id.partition(".")[0] == str(base)}


def test_a_harmless_change_keeps_the_command_and_any_other_expects_none():
    cases = made(1)
    for change in ("unchanged", "stray punctuation", "aside", "rejected thing"):
        assert cases[change].expected == COMMANDS[0]["expected"]
    for change in ("negation", "reported speech", "condition", "schedule", "duration"):
        assert cases[change].expected == {"intent": "unknown"}
        assert "start the kettle" in cases[change].text
    assert "printer" in cases["rejected thing"].text
    assert cases["unknown word by the target"].text.split()[:2] == ["start", "the"]
    assert len(cases["unknown word by the target"].text.split()) == 4


def test_the_unknown_room_replaces_the_real_one_and_is_not_in_the_home():
    words = made(3)["unknown room"].text.split()
    assert (words[-1], {"hallway", "sauna"} & set(words)) == ("lamp", set())


def test_words_are_not_added_where_they_could_be_a_param_nor_to_small_talk():
    assert list(made(4)) == ["unchanged", "negation", "reported speech"]
    assert made(5) == {}


def test_talk_asks_for_nothing_and_some_of_it_names_the_features_things():
    declared = declare(folder())
    cases = IntentScoring().stressed(declared, declared.logic.spec.examples)
    talk = [case for case in cases if case.meta["change"] == "talk that is no command"]
    assert {case.expected["intent"] for case in talk} == {"unknown"}
    assert any("kettle" in case.text or "printer" in case.text for case in talk)


def stressed_in(language, text):
    case = Case("1", text, COMMANDS[0]["expected"], {"lang": language}, "cases.jsonl:1")
    return list(IntentScoring().stressed(declare(folder()), [case]))


@pytest.mark.parametrize(
    ("language", "text", "condition"),
    [("de-AT", "starte Kettle", "wenn|sobald|falls"), ("zh", "打开Kettle。", "如果|等|一结束")],
)
def test_a_command_is_changed_in_its_own_language(language, text, condition):
    cases = {case.meta["change"]: case for case in stressed_in(language, text)}
    assert re.search(condition, cases["condition"].text)
    assert "Kettle" in cases["unknown word by the target"].text
    assert {case.meta["lang"] for case in cases.values()} == {language}


def test_a_language_with_no_pack_is_named():
    with pytest.raises(InputError, match='no wording for "fi"'):
        stressed_in("fi", "laita Kettle päälle")


def test_a_home_is_stressed_in_every_language_with_a_pack():
    house, scoring = ROOT / "examples" / "house", HomeScoring()
    rows = map(json.loads, (house / "cases.jsonl").read_text(encoding="utf-8").splitlines())
    cases = [
        scoring.read(Case(row.pop("id"), row.pop("text"), row.pop("expected"), row, "here"))
        for row in rows
    ]
    made = {
        (pack.for_commands(case.meta.get("lang")).code, case.meta["change"])
        for case in scoring.stressed(declare(house), cases)
    }
    changes = ("negation", "condition", "unknown room", "talk that is no command")
    assert made >= {(code, change) for code in pack.having("commands.toml") for change in changes}


def careless(text):
    """It acts on the first name that it sees."""
    names = [word.strip(",.") for word in text.split()]
    device = next((name.title() for name in names if name in ("kettle", "printer")), None)
    if "note" in names:
        return intent("note", words="milk")
    if device:
        return intent("on", device=device)
    return intent("on", room="hall", entity="light") if "lamp" in names else intent("unknown")


@pytest.fixture
def careless_run(server, evaluate, monkeypatch):
    """A feature with no guard at all."""

    def run(self, text, context, mode):
        yield from ()
        return Outcome("answered", careless(text), "fast")

    monkeypatch.setattr(IntentLogic, "run", run)
    return lambda gate, *more: evaluate(folder(gate, "tiny"), "--model-only", *more)


def test_it_reports_by_change_and_fails_a_feature_that_passes_its_own_cases(careless_run, cli):
    done = careless_run("", "--stress")
    changes = done.first["changes"]
    assert (done.code, "under stress, against the default gate for stress" in done.out) == (1, True)
    assert changes["unchanged"] == {"total": 4, "exact_acc": 1, "wrong_action_rate": 0}
    assert changes["negation"] == {"total": 4, "exact_acc": 0, "wrong_action_rate": 1}
    assert "kind of change" in done.out
    cli("report", "latest", "--out", "r.html")
    assert "unknown word by the target" in Path("r.html").read_text().partition("<script")[0]


def test_it_has_a_gate_of_its_own_and_can_be_resumed(careless_run, cli):
    gate = "[gate]\nexact_acc = 1\n[gate.stress]\nexact_acc = 0.2\nmax_wrong_action_rate = 1\n"
    done = careless_run(gate, "--stress", "--tag", "s")
    assert (done.code, done.first["gate"]) == (0, {"exact_acc": 0.2, "max_wrong_action_rate": 1})
    assert careless_run(gate).first["gate"] == {"exact_acc": 1, "max_wrong_action_rate": 0.01}
    results = Path(".fullcount/runs/s/results.jsonl")
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:5]))
    resumed = json.loads(cli("eval", "--resume", "s", "--out", "-").out)["results"][0]
    assert resumed["changes"] == done.first["changes"]


def test_a_feature_that_takes_no_commands_says_so(cli, marked):
    done = cli("eval", marked("+"), "--stress")
    assert (done.code, "--stress rewords commands" in done.err) == (2, True)

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.features import EXAMPLES, intent_folder

import fullcount


@pytest.mark.parametrize("kind", ["intent", "triage"])
def test_a_new_feature_passes_as_it_is_and_is_never_overwritten(cli, evaluate, kind):
    assert cli("init", kind, "new").code == 0
    done = evaluate("new", "--no-latency-gate")
    assert (done.code, done.first["leaked"]) == (0, 0)
    assert cli("init", kind, "new").code == 2


def test_a_house_that_was_read_is_saved_for_its_owner_alone(cli, monkeypatch):
    items = {"items": [{"summary": "a ring", "status": "needs_action"}]}
    snapshot = {"entities": [{"id": "todo.gifts", "name": "Gifts", "attributes": items}]}
    house = SimpleNamespace(snapshot=lambda: snapshot, unseen=[])
    monkeypatch.setattr("fullcount.models.home_assistant.read", lambda source: house)
    assert cli("init", "home", "mine", "--from", "the house").code == 0
    assert "a ring" in Path("mine/home.json").read_text()
    assert Path("mine/home.json").stat().st_mode & 0o777 == 0o600
    Path("usual").touch()
    assert Path("mine/feature.toml").stat().st_mode == Path("usual").stat().st_mode


@pytest.mark.parametrize(("lang", "language"), [("de-DE", "de-DE"), ("en-GB", None), ("", None)])
def test_a_files_language_becomes_that_of_calls_that_name_none(cli, lang, language):
    rows = (f"{text},{intent},{lang}" for intent, texts in EXAMPLES.items() for text in texts)
    Path("all.csv").write_text("text,intent,lang\n" + "\n".join(rows))
    assert cli("init", "intent", "new", "--from", "all.csv").code == 0
    assert tomllib.loads(Path("new/feature.toml").read_text()).get("language") == language


def test_one_labelled_file_is_split_without_leaks_or_losses(cli, evaluate):
    rows = [
        f"{form(text)};{intent}"
        for intent, texts in EXAMPLES.items()
        for text in texts
        for form in (str, str.upper)
    ]
    Path("all.csv").write_text("Said;Meant\n" + "\n".join(rows))
    done = cli("init", "intent", "new", "--from", "all.csv", "--columns", "text=Said,intent=Meant")
    assert "duplicate" in done.err
    examples, cases = (
        [json.loads(line) for line in Path(f"new/{name}.jsonl").read_text().splitlines()]
        for name in ("examples", "cases")
    )
    assert (len(examples), len(cases)) == (18, 6)
    assert {row["text"].lower() for row in examples}.isdisjoint(
        row["text"].lower() for row in cases
    )
    assert {row["expected"]["intent"] for row in cases} == set(EXAMPLES)


def test_ask_prints_the_output_or_the_whole_outcome(cli):
    folder = intent_folder()
    assert json.loads(cli("ask", folder, "lights on").out) == {"intent": "light.on", "params": {}}
    outcome = json.loads(cli("ask", folder, "lights on", "--json").out)
    assert (outcome["status"], outcome["stage"], outcome["output"]["intent"]) == (
        "answered",
        "fast",
        "light.on",
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("ask", "nowhere", "hi"), "no such folder"),
        (("init", "intnet", "x"), 'did you mean "intent"'),
        (("eval", "no_module:f"), "cannot import"),
    ],
)
def test_wrong_usage_exits_2_with_its_cause(cli, arguments, said):
    done = cli(*arguments)
    assert (done.code, said in done.err) == (2, True)


def test_help_imports_nothing_heavy():
    code = "import sys, fullcount.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert set(loaded.stdout.split()).isdisjoint(
        {"numpy", "pydantic", "rich", "jinja2", "onnxruntime"}
    )


@pytest.mark.real
def test_a_feature_from_a_file_with_no_catch_all_can_decline_and_passes_its_gate(cli, evaluate):
    """Support is asked for in questions and complaints, so a mood alone tells little."""
    said = {
        "close_account": "close my account|how do I delete my account|where can I close my account|"
        "cancel my account|is there a way to close an account|I want to shut my account|"
        "how is an account cancelled|please delete my account for good",
        "lost_card": "I lost my card|my card was stolen|I can't find my card|report a lost card|"
        "someone took my card|I don't want my lost card to work|my card has gone missing",
        "balance": "what is my balance|how much money do I have|show my balance|check my balance|"
        "how much money is left|tell me my current balance|what's the balance of my savings",
    }
    rows = (f"{text},{intent}" for intent, texts in said.items() for text in texts.split("|"))
    Path("all.csv").write_text("text,intent\n" + "\n".join(rows))
    assert cli("init", "intent", "new", "--from", "all.csv").code == 0
    assert evaluate("new", "--no-latency-gate").code == 0
    feature = fullcount.load("new")
    for text in (
        "do not close my account",
        "I don't want to close my account",
        "what are your opening hours",
    ):
        assert feature(text).intent == "unknown", text
    assert feature("could you close my account").intent == "close_account"

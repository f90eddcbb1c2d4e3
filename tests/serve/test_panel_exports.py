"""What the panel exports of a talk between two people."""

import json
from pathlib import Path

import pytest
from support.features import write_lines
from support.replaying import counts, talk

import fullcount
from fullcount.serve.panel import exports
from fullcount.serve.panel.talk import Talk

TURNS = (
    ("Bo", "Our budget is small."),
    ("Ann", "So is my budget."),
    ("Bo", "Shall we go on?"),
    ("Ann", "Yes."),
)


@pytest.fixture
def subject():
    folder, heard = talk(rules={"budget": 'Alert when I say "budget".'}), Talk()
    rows = [
        {"speaker": who, "text": text, "start": 3 * n, "end": 3 * n + 2}
        for n, (who, text) in enumerate(TURNS)
    ]
    write_lines("call.jsonl", rows)
    with fullcount.watch(folder, me="Ann") as watcher:
        for event in watcher.events("call.jsonl"):
            heard.take(event, 0.0)
        return exports.Subject("talk", heard, watcher.rules, are_the_features=True)


def test_a_scenario_leaves_out_what_was_decided_by_who_spoke(subject, evaluate):
    Path("exported.json").write_text(text := exports.as_scenario(subject))
    assert counts(evaluate("talk", "--corpus", "exported.json", "--source-text").first) == (1, 0, 0)
    scenario = json.loads(text)
    assert [block["parts"][0]["text"] for block in scenario["blocks"]] == ["So is my budget."]
    assert scenario["labels"].endswith("depend on who spoke: 3 windows.")


def test_markdown_says_who_spoke(subject):
    assert "0:03 Ann: So is my budget." in exports.as_markdown(subject)

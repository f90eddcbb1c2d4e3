"""examples/meeting-watch holds together, which needs no model to see."""

from pathlib import Path

import pytest
from support.features import ROOT

from fullcount.kinds.watch.files import rules, scenario

EXAMPLE = ROOT / "examples" / "meeting-watch"


@pytest.mark.parametrize(
    ("talk", "listed"), [("scenario.json", "rules.txt"), ("english.json", "rules-english.txt")]
)
def test_each_talk_is_judged_on_the_rules_that_the_example_ships(talk, listed):
    read = scenario.read(EXAMPLE / talk, ())
    assert read.rules == rules.read(EXAMPLE / listed)
    assert (len(read.rules), len(read.blocks)) == (12, 32)


def test_the_shipped_labels_fit_the_shipped_timeline(evaluate, judge):
    judge.decide = lambda *_: "no_alert"
    done = evaluate(EXAMPLE, "--transcript", "transcript.jsonl", "--labels", "labels.jsonl")
    windows = done.first["window_level"]
    assert windows["total"] == done.first["windows"] == 113
    assert windows["true_alerts"] + windows["misses"] == 16


def test_a_feature_without_rules_is_judged_on_a_scenarios_but_cannot_be_asked(replay, judge, cli):
    judge.decide = lambda *_: "no_alert"
    Path("bare").mkdir()
    Path("bare/feature.toml").write_text('kind = "watch"')
    assert replay("bare", "--corpus", EXAMPLE / "regression.json").first["misses"] == 5
    for refused in (cli("ask", "bare", "Hello."), cli("watch", "bare", "said.srt")):
        assert (refused.code, "no rules" in refused.err) == (2, True)

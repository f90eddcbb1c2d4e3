"""Each folder here was written in the format that it is named for. Never edit one; add the next."""

import json
import shutil
from pathlib import Path

import pytest
from support.replaying import SetJudge

V1 = Path(__file__).parent / "v1"


@pytest.fixture(autouse=True)
def _samples(_apart):
    shutil.copytree(V1, ".", dirs_exist_ok=True)


def test_a_run_opens_whole_in_every_view(cli):
    assert cli("export", "run", "--out", "now.json", "--junit", "j.xml", "--csv", "c.csv").code == 0
    assert cli("report", "run").code == cli("compare", "run", "run").code == 0
    then, now = (
        json.loads(Path(name).read_text())["results"][0] for name in ("out.json", "now.json")
    )
    assert (now["verdict"], now["correct"], now["total"], now["fallbacks"]) == ("fail", 2, 3, 1)
    for key in ("model", "subject", "accuracy", "errors", "json_valid", "p95_ms"):
        assert now[key] == then[key]
    assert all(
        old.items() <= new.items() for old, new in zip(then["cases"], now["cases"], strict=True)
    )


def test_a_feature_folder_replays_recordings_that_are_tied_to_its_requests(evaluate):
    result = evaluate("triage", "--models", "replay:recordings.json").first
    assert [case["status"] for case in result["cases"]] == ["answered", "answered", "fell_back"]
    assert [case["tool_calls"] for case in result["cases"]] == [0, 1, 0]


def test_an_intent_folder_answers_and_replays_in_both_encodings(cli, evaluate):
    assert json.loads(cli("ask", "intent", "hall lamp on").out)["params"] == {"location": "hall"}
    for name in ("intent-json.json", "intent-short.json"):
        result = evaluate("intent", "--model-only", "--models", f"replay:{name}").first
        assert (result["total"], result["errors"], result["fallbacks"]) == (1, 0, 0)


def replayed(evaluate, name, **changed):
    Path(name).write_text(json.dumps(json.loads(Path(name).read_text()) | changed))
    return evaluate("intent", "--model-only", "--models", f"replay:{name}")


def reworded_prompt():
    settings = Path("intent/feature.toml")
    settings.write_text(settings.read_text().replace("switch a light on", "light a lamp"))


@pytest.mark.parametrize("name", ["intent-json.json", "intent-short.json"])
def test_a_missed_key_replays_by_text_in_format_1_alone_and_the_evidence_says_so(evaluate, name):
    reworded_prompt()
    done = replayed(evaluate, name)
    assert (done.first["correct"], done.first["errors"]) == (1, 0)
    assert "1 case, replayed by text from format 1" in json.dumps(done.first["evidence"])
    assert "record again" in done.out
    strict = replayed(evaluate, name, format=2)
    assert (strict.code, "another prompt" in strict.out) == (3, True)


def test_a_key_that_is_found_needs_no_migration(evaluate):
    assert "by text" not in replayed(evaluate, "intent-json.json").out


def test_a_text_that_was_never_recorded_is_a_miss_though_its_case_was(evaluate):
    Path("intent/cases.jsonl").write_text('{"text": "dim the porch", "expected": {"intent": "on"}}')
    done = replayed(evaluate, "intent-short.json")
    assert (done.code, "no recording for case 1" in done.out) == (3, True)


def test_a_text_is_found_as_it_was_said_though_the_model_is_now_shown_other_words(evaluate):
    with Path("intent/feature.toml").open("a") as settings:
        settings.write('[devices]\n"The Hallway" = { kind = "light" }\n')
    assert replayed(evaluate, "intent-short.json").first["errors"] == 0


def test_an_earlier_run_is_exported_in_the_format_of_its_keys(cli):
    assert cli("export", "run", "--record", "again.json").code == 0
    assert json.loads(Path("again.json").read_text())["format"] == 1


def test_a_home_keeps_its_correction_and_passes_the_cases_that_it_passed(cli, evaluate):
    taught = json.loads(cli("ask", "home", "zap the desk lamp").out)
    assert [(call["intent"], call["targets"]) for call in taught["calls"]] == [
        ("HassTurnOff", ["light.desk"])
    ]
    assert cli("export", "home-run", "--out", "then.json").code == 0
    (then,), now = json.loads(Path("then.json").read_text())["results"], evaluate("home").first
    assert [(one["correct"], one["total"]) for one in (then, now)] == [(26, 26)] * 2
    assert cli("correct", "home", "zap the desk lamp", "--undo").code == 0
    assert not Path("home/corrections.jsonl").exists()


def test_a_log_of_calls_opens(cli):
    assert cli("harvest", "calls.jsonl").code == 0
    assert json.loads(Path("review.jsonl").read_text())["text"] == "Gibberish"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("run/run.json", ("report", "run")),
        ("recordings.json", ("eval", "triage", "--models", "replay:recordings.json")),
        ("calls.jsonl", ("harvest", "calls.jsonl")),
        ("triage/feature.toml", ("eval", "triage")),
    ],
)
def test_a_newer_format_is_refused_clearly(cli, name, arguments):
    text = Path(name).read_text()
    Path(name).write_text(
        text.replace('"format": 1', '"format": 9').replace("format = 1", "format = 9")
    )
    done = cli(*arguments)
    assert (done.code, "is in format 9" in done.err, "upgrade" in done.err) == (2, True, True)


def test_a_watch_run_opens_whole_in_every_view(cli):
    views = ("--out", "now.json", "--junit", "j.xml", "--csv", "c.csv", "--markdown", "m.md")
    assert cli("export", "watch-run", *views).code == cli("report", "watch-run").code == 0
    assert cli("compare", "watch-run", "watch-run").code == cli("calibrate", "watch-run").code == 0
    results = json.loads(Path("now.json").read_text())["results"]
    for counts in (results, [one["window_level"] for one in results]):
        assert [(one["true_alerts"], one["misses"]) for one in counts] == [(2, 1), (3, 0), (3, 0)]


def test_a_watchers_recording_gives_each_rule_its_own_reply(evaluate):
    result = evaluate("watch-model", "--source-text", "--models", "replay:replies.json").first
    assert (result["true_alerts"], result["false_alerts"], result["misses"]) == (2, 0, 0)


def test_a_rule_whose_quiet_example_is_said_still_takes_its_recorded_reply(evaluate):
    rules = Path("watch-model/rules.txt")
    rules.write_text(rules.read_text().replace('".\n', '".\n  quiet: It ships on Friday.\n'))
    result = evaluate("watch-model", "--source-text", "--models", "replay:replies.json").first
    assert (result["true_alerts"], result["false_alerts"], result["misses"]) == (2, 0, 0)


def test_an_earlier_watch_runs_replies_are_exported_as_those_of_every_rule(cli):
    results = Path("watch-run/results.jsonl")
    results.write_text(results.read_text().replace('"engine":"entailment"', '"engine":"openai"'))
    assert cli("export", "watch-run", "--record", "again.json").code == 0
    assert "job" not in json.loads(Path("again.json").read_text())


def test_a_watch_folder_takes_its_stored_timeline_and_labels(evaluate, monkeypatch):
    SetJudge(monkeypatch).decide = lambda *_: "no_alert"
    stored = ("--transcript", "watch-run/transcript.jsonl", "--labels", "watch-run/labels.jsonl")
    result = evaluate("watch", *stored).first
    assert (result["windows"], result["misses"], result["window_level"]["misses"]) == (5, 3, 3)

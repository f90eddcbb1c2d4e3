import json
import shutil
from pathlib import Path

import pytest
from support.servers import Status, intent

RUNS = Path(".fullcount/runs")
ON, OTHER = intent("light.on"), intent("timer.set")
ALONE = ("--model-only", "--no-latency-gate")


def texts(cases):
    return [case["text"] for case in cases]


def test_a_run_is_named_by_tag_path_or_latest(cli, marked):
    cli("eval", marked("+-"), "--tag", "one")
    cli("eval", marked("++"), "--tag", "two")
    for name, meant in [("one", "one"), (RUNS / "one", "one"), ("latest", "two"), (RUNS, "two")]:
        assert json.loads(cli("compare", name, "two", "--json").out)["before"]["run"] == meant
    assert 'did you mean "one"?' in cli("compare", "onee", "two").err


@pytest.mark.parametrize("tag", ["one", "latest", "../up", "a/b", ".hidden", ""])
def test_a_taken_or_unusable_tag_is_refused(cli, marked, tag):
    cli("eval", marked("+"), "--tag", "one")
    assert cli("eval", "f.py:answer", "--tag", tag).code == 2
    assert sorted(path.name for path in RUNS.iterdir()) == ["latest", "one"]


def test_a_deleted_latest_run_is_said_to_be_gone(cli, marked):
    cli("eval", marked("+"), "--tag", "one")
    shutil.rmtree(RUNS / "one")
    done = cli("rescore", "latest")
    assert (done.code, "the latest run is gone" in done.err) == (2, True)


@pytest.mark.parametrize("command", ["export", "report", "rescore"])
def test_a_view_of_a_saved_run_replaces_none_of_the_files_behind_it(cli, scripted, command):
    folder = Path(scripted([ON]))
    shutil.copy(folder / "cases.jsonl", "mine.jsonl")
    cli("eval", folder, *ALONE, "--corpus", "mine.jsonl", "--tag", "one")
    for path in [Path("mine.jsonl"), *folder.iterdir(), *(RUNS / "one").glob("[!.]*.json*")]:
        before = path.read_bytes()
        assert (cli(command, "one", "--out", path).code, path.read_bytes()) == (2, before)


def test_cases_with_one_text_pair_by_what_they_expect_in_any_order(cli, function):
    cli("eval", function([("off", "hall", "hall"), ("off", "den", "hall")]), "--tag", "one")
    again = function([("off", "den", "nowhere"), ("off", "hall", "nowhere")])
    done = cli("eval", again, "--tag", "two", "--baseline", "one")
    assert "0 fixed and 1 broken, of 2 cases" in done.out
    assert "0 fixed and 1 broken, of 2 paired" in cli("compare", "one", "two").out


def test_an_unfinished_run_is_not_said_to_be_clear_of_its_bar(cli, marked):
    cli("eval", marked("+" * 40), "--tag", "one")
    results = RUNS / "one/results.jsonl"
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:6]))
    said = cli("export", "one").out
    assert ("cases not run" in said, "its bar" in said) == (True, False)


@pytest.mark.parametrize("name", ["cases.jsonl", "examples.jsonl", "feature.toml"])
def test_an_output_never_replaces_an_input_nor_leaves_a_run(cli, scripted, name):
    path = scripted([ON]) / name
    before = path.read_bytes()
    assert cli("eval", path.parent, *ALONE, "--out", path).code == 2
    assert (path.read_bytes(), RUNS.exists()) == (before, False)


def test_a_run_keeps_every_raw_reply_and_its_fingerprints(cli, scripted):
    cli("eval", scripted(["I think so"]), *ALONE, "--tag", "one")
    assert (RUNS / "one/results.jsonl").read_text().count('"text":"I think so"') == 2
    header = json.loads((RUNS / "one/run.json").read_text())
    assert all(header[part]["fingerprint"].startswith("sha256:") for part in ("feature", "cases"))


def test_runs_are_listed_oldest_first_past_a_damaged_one(cli, marked):
    assert "No runs" in cli("runs").out
    for tag, marks in [("z", "+-"), ("broken", "+"), ("a", "++")]:
        cli("eval", marked(marks), "--tag", tag)
    (RUNS / "broken/run.json").write_text("{")
    done = cli("runs")
    rows = [line.split() for line in done.out.splitlines()[1:]]
    assert [(row[0], *row[5:8]) for row in rows] == [
        ("z", "fail", "50.0%", "1/2"), ("a", "pass", "100.0%", "2/2"),
    ]  # fmt: skip
    assert "broken/run.json: is damaged" in done.err


def test_a_newer_format_is_refused_clearly(cli, marked):
    cli("eval", marked("+"), "--tag", "one")
    (RUNS / "one/run.json").write_text('{"format": 2}')
    done = cli("rescore", "one")
    assert (done.code, "upgrade fullcount" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("++--", "+-+-", "1 fixed and 1 broken, of 4 paired cases: within noise (McNemar p=1)"),
        ("++++++", "------", "a real regression (McNemar p=0.031)"),
        ("------", "++++++", "a real improvement"),
        ("+-", "+-", "no change"),
        ("+ ", " +", "no case in common"),
        ("-+-", " + ", "Warning: 2 cases removed, 2 of them failing"),
    ],
)
def test_a_comparison_says_what_changed_and_whether_it_is_real(cli, marked, before, after, line):
    cli("eval", marked(before), "--tag", "a")
    cli("eval", marked(after), "--tag", "b")
    assert line in cli("compare", "a", "b").out


def test_cases_pair_by_text_when_their_lines_shift(cli, marked):
    cli("eval", marked(" +-+"), "--tag", "a")
    cli("eval", marked("+++-"), "--tag", "b")
    found = json.loads(cli("compare", "a", "b", "--json").out)
    assert (texts(found["fixed"]), texts(found["broken"])) == (["case 2"], ["case 3"])
    assert found["differences"] == ["code", "cases: 1 added"]


def test_a_comparison_names_other_weights_examples_and_a_lowered_gate(cli, scripted, server):
    cli("eval", scripted([ON], "[gate]\naccuracy = 0.9\n"), *ALONE, "--tag", "a")
    folder, server.digest = scripted([ON], "[gate]\naccuracy = 0.5\n"), "b" * 64
    with (folder / "examples.jsonl").open("a") as file:
        file.write('{"text": "glow", "expected": {"intent": "light.on"}}\n')
    cli("eval", folder, *ALONE, "--tag", "b")
    out = cli("compare", "a", "b").out
    assert "other weights (aaaaaaaaaaaa -> bbbbbbbbbbbb); examples;" in out
    assert "the gate was lowered: accuracy from 0.9 to 0.5" in out


def test_an_outage_is_not_called_a_broken_case(cli, scripted):
    cli("eval", scripted([ON, ON]), *ALONE, "--tag", "a")
    cli("eval", scripted([ON, Status(500)]), *ALONE, "--tag", "b")
    found = json.loads(cli("compare", "a", "b", "--json").out)
    assert (found["paired"], found["broken"]) == (1, [])
    assert "b lost 1 case to outages" in found["warnings"][0]


@pytest.mark.parametrize(("broken", "code"), [(5, 0), (6, 1)])
def test_a_baseline_fails_only_a_real_regression(cli, marked, broken, code):
    cli("eval", marked("+" * 40), "--tag", "good")
    after = marked("-" * broken + "+" * (40 - broken))
    assert cli("eval", after, "--baseline", "good").code == code


def test_what_a_baseline_never_ran_does_not_hide_a_regression(cli, marked):
    cli("eval", marked("+" * 40), "--tag", "cut")
    results = RUNS / "cut/results.jsonl"
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:35]))
    done = cli("eval", marked("-" * 6 + "+" * 34), "--baseline", "cut")
    assert (done.code, "6 cases broken, 0 fixed" in done.out) == (1, True)


def test_a_baseline_of_other_cases_cannot_be_judged(cli, marked):
    cli("eval", marked("+ "), "--tag", "other")
    assert cli("eval", marked(" +"), "--baseline", "other").code == 3


def test_a_run_is_scored_again_under_the_features_new_gate(cli, scripted, server):
    assert cli("eval", scripted([ON, OTHER]), *ALONE, "--tag", "one").code == 1
    before = (RUNS / "one/run.json").read_bytes()
    scripted([ON, OTHER], "[gate]\naccuracy = 0.5\n")
    server.stop()
    done = cli("rescore", "one")
    assert done.code == 0
    assert "gate lowered: accuracy from 0.85 to 0.5" in done.opening
    assert "rescored from one" in done.opening
    assert (RUNS / "one/run.json").read_bytes() == before
    assert "gate lowered" in cli("rescore", "latest").out


def test_a_run_is_scored_again_under_a_gate_file(cli, marked):
    cli("eval", marked("++++-"))
    Path("gate.toml").write_text("accuracy = 0.9\n")
    assert cli("rescore", "latest", "--gate", "gate.toml").code == 1
    Path("gate.toml").write_text("acuracy = 0.9\n")
    assert cli("rescore", "latest", "--gate", "gate.toml").code == 2


def test_only_failed_reruns_the_failures_and_cannot_pass(cli, evaluate, marked):
    cli("eval", marked("+-+-"))
    done = evaluate(marked("++++"), "--only-failed")
    assert (done.code, texts(done.first["cases"])) == (3, ["case 1", "case 3"])
    assert cli("rescore", "latest", "--min-accuracy", 0).code == 3


def test_only_failed_narrows_each_time(cli, evaluate, marked):
    cli("eval", marked("+-+-"))
    cli("eval", marked("+++-"), "--only-failed")
    assert texts(evaluate(marked("++++"), "--only-failed").first["cases"]) == ["case 3"]


def test_only_failed_takes_in_wrong_params_and_new_labels(cli, evaluate, function):
    rows = [("fine", ON, ON), ("params", intent("x", p=1), intent("x", p=2))]
    cli("eval", function([*rows, ("relabelled", ON, ON)]))
    done = evaluate(function([*rows, ("relabelled", OTHER, ON)]), "--only-failed")
    assert texts(done.first["cases"]) == ["params", "relabelled"]

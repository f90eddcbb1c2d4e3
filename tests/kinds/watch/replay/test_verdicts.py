"""Levels, the gate, exit codes, and what is refused."""

import json
from pathlib import Path

import pytest
from support.features import write_lines
from support.replaying import CHAT, DATE, PAY, block, causes, counts, lines, saved, saying, talk

import fullcount
from fullcount.kinds.watch.replay import timeline

THREE = (block("a", DATE, "date"), block("b", CHAT), block("c", PAY, "pay"))


def test_all_levels_share_one_timeline_and_each_has_a_fresh_worker(replay, judge, monkeypatch):
    made, make = [], timeline.make
    monkeypatch.setattr(timeline, "make", lambda *given: made.append(1) or make(*given))
    folder = talk(block("a", DATE, "date"), block("b", CHAT, high=["pay"]))
    done = replay(folder, "--sensitivity", "ALL")
    assert made == [1]
    assert judge.events == [
        ("start", "low"), ("close", "low"), ("start", "medium"), ("close", "medium"),
        ("start", "high"), ("close", "high"),
    ]  # fmt: skip
    assert [(one["sensitivity"], counts(one), one["verdict"]) for one in done.results] == [
        ("low", (1, 0, 0), "pass"), ("medium", (1, 0, 0), "pass"), ("high", (1, 0, 1), "fail"),
    ]  # fmt: skip
    assert [one["common_recall"] for one in done.results] == [0.5] * 3
    assert done.code == 0


def test_another_level_than_the_features_own_is_called_out(replay):
    done = replay(talk(*THREE), "--sensitivity", "high")
    assert "production sensitivity not judged (medium)" in done.opening


@pytest.mark.parametrize("level", ["low", "medium"])
@pytest.mark.parametrize(("window", "left", "true"), [(0, 3, 0), (2, 2, 1)])
def test_a_dead_worker_stops_only_its_level(replay, judge, level, window, left, true):
    judge.dies = {level: window}
    done = replay(talk(*THREE), "--sensitivity", "all")
    others = {one["sensitivity"]: one for one in done.results}
    dead = others.pop(level)
    assert (dead["verdict"], dead["not_run"], dead["rightly_quiet"]) == ("cannot_judge", left, 0)
    assert (dead["true_alerts"], causes(dead)) == (true, {"unexecuted": 2 - true})
    assert [one["verdict"] for one in others.values()] == ["pass", "pass"]
    assert (done.code, json.loads(Path("out.json").read_text())["verdict"]) == (3, "cannot_judge")
    assert done.out.startswith("CANNOT")
    assert f"{left} windows not run" in done.out


def test_an_interrupted_run_keeps_its_windows_and_cannot_pass(replay, judge):
    def seconds(window, level):
        if (window, level) == (2, "high"):
            raise KeyboardInterrupt
        return 1

    judge.seconds = seconds
    done = replay(talk(*THREE), "--sensitivity", "all")
    assert (done.code, [one["not_run"] for one in done.results]) == (3, [0, 0, 2])
    assert judge.events[-1] == ("close", "high")


@pytest.mark.parametrize(
    ("answers", "gate", "code"),
    [
        pytest.param({(DATE, "date"): "outage"}, "recall = 0.8", 3, id="it may have been true"),
        pytest.param({(CHAT, "pay"): "outage"}, "precision = 0.8", 3, id="it may have been false"),
        pytest.param({(CHAT, "pay"): "outage"}, "precision = 0.6", 0, id="a pass either way"),
        pytest.param({(DATE, "date"): "outage"}, "recall = 0.5", 0, id="a pass with the miss"),
        pytest.param(
            {(DATE, "date"): "outage", (PAY, "pay"): "no_alert"},
            "recall = 0.8", 1, id="a fail either way",
        ),
        pytest.param(
            {(CHAT, "date"): "outage", (CHAT, "pay"): "alert"},
            "accuracy = 0.9", 1, id="a false alert beside it",
        ),
        pytest.param({(DATE, "date"): "timeout"}, "recall = 0.8", 1, id="a time-out is no outage"),
    ],
)  # fmt: skip
def test_an_outage_gives_no_verdict_only_if_it_could_change_it(replay, judge, answers, gate, code):
    judge.decide = saying(answers)
    done = replay(talk(*THREE, settings=f"[gate]\n{gate}"))
    assert (done.code, "decide the result" in done.out) == (code, code == 3)


@pytest.mark.parametrize(
    ("gate", "flags", "code", "said"),
    [
        ("", (), 1, "precision is 66.7%, against at least 80.0%"),
        ("precision = 0.6\nrecall = 1.0", (), 0, "against the feature's own gate"),
        ("p95_delay_s = 1.5", (), 1, "against at most 1.5 s"),
        (
            "p95_delay_s = 1.5",
            ("--no-latency-gate",),
            1,
            "precision is 66.7%, against at least 80.0%",
        ),
        ("precision = 0.6\np95_delay_s = 1.5", ("--no-latency-gate",), 0, "latency gate waived"),
        ("recall = 1.0", ("--min-accuracy", 0.7), 1, "accuracy is 66.7%"),
        (
            "accuracy = 0.9\nprecision = 0.6",
            ("--min-accuracy", 0.6),
            0,
            "gate lowered: accuracy from 0.9 to 0.6",
        ),
    ],
)
def test_the_gate_takes_precision_recall_and_delay(replay, judge, gate, flags, code, said):
    judge.decide = saying({(CHAT, "pay"): "alert"})
    done = replay(talk(*THREE, settings=f"[gate]\n{gate}"), *flags)
    assert done.code == code
    assert said in done.out


@pytest.mark.parametrize(
    ("blocks", "said"),
    [((), "there are no blocks"), ([block("a", CHAT)], "recall is gated, but was not exercised")],
)
def test_a_scenario_that_tests_nothing_cannot_pass(replay, cli, blocks, said):
    done = replay(talk(*blocks))
    assert (done.code, said in done.out) == (3, True)
    assert cli("report", "latest").code == 0


def test_out_has_one_result_a_level_with_the_fixed_keys(replay):
    found = replay(talk(*THREE)).first
    wanted = {
        "model": "none", "sensitivity": "medium", "verdict": "pass", "true_alerts": 2,
        "false_alerts": 0, "misses": 0, "true_alerts_shown": 2, "false_alerts_shown": 0,
        "precision": 1, "recall": 1, "accuracy": 1, "total": 3, "correct": 3, "fallbacks": 0,
        "errors": 0, "p50_ms": 1000, "p95_ms": 1000, "window_level": None,
    }  # fmt: skip
    assert {key: found[key] for key in wanted} == wanted
    assert found["not_measured"] == [
        "microphones", "accents", "noise", "contention between recogniser and judge",
    ]  # fmt: skip


def test_the_run_keeps_source_labels_and_output_apart(replay):
    replay(talk(*THREE), "--tag", "t")
    texts = {path.name: path.read_text() for path in saved("t", "").glob("*.jsonl")}
    assert {name.removesuffix(".jsonl") for name in texts} == {
        "cases", "expected", "transcript", "windows", "results",
    }  # fmt: skip
    assert [name for name in texts if "expected_rules" in texts[name]] == ["expected.jsonl"]
    assert [name for name in texts if '"verdicts"' in texts[name]] == ["results.jsonl"]
    spans = {"a": [0, 4], "b": [44, 48], "c": [88, 92]}
    assert lines(saved("t", "transcript.jsonl"))[0]["spans"] == spans
    assert [one["blocks"] for one in lines(saved("t", "windows.jsonl"))] == [["a"], ["b"], ["c"]]
    assert lines(saved("t", "results.jsonl"))[0]["info"]["digest"] == "d"


@pytest.mark.parametrize(
    ("flags", "rate", "end"), [((), 160, 1.5), (("--speaking-rate", 80), 80, 3)]
)
def test_the_speaking_rate_sets_the_clock_and_is_stated(evaluate, judge, flags, rate, end):
    done = evaluate(talk(*THREE), "--source-text", *flags, "--tag", "t")
    assert lines(saved("t", "cases.jsonl"))[0]["end"] == end
    assert f"at {rate} words a minute" in done.out


def test_a_corpus_brings_its_own_rules(replay, judge):
    judge.decide = lambda *_: "alert"
    rules = [{"id": "sky", "text": "Alert on weather."}]
    Path("other.json").write_text(json.dumps({"rules": rules, "blocks": [block("a", CHAT, "sky")]}))
    done = replay(talk(*THREE), "--corpus", "other.json")
    assert counts(done.first) == (1, 0, 0)
    assert "the feature's own rules, which the scenario's replaced" in done.out


def test_a_runs_transcript_replays_to_the_same_windows(replay, evaluate):
    first = replay(talk(*THREE), "--tag", "a")
    recorded = saved("a", "transcript.jsonl")
    again = evaluate("talk", "--transcript", recorded, "--tag", "b")
    assert lines(saved("a", "windows.jsonl")) == lines(saved("b", "windows.jsonl"))
    assert again.first["cases"] == first.first["cases"]
    done = evaluate(talk(*THREE[:2]), "--transcript", recorded)
    assert (done.code, "recorded from another script" in done.err) == (2, True)


def test_ones_own_subtitles_need_spans_and_are_scored_by_them(evaluate, judge):
    Path("own.srt").write_text(
        f"1\n00:01:00,000 --> 00:01:04,000\n{DATE}\n\n2\n00:02:00,000 --> 00:02:04,000\n{CHAT}\n"
    )
    done = evaluate(talk(*THREE), "--transcript", "own.srt")
    assert (done.code, '"a" has none' in done.err) == (2, True)
    done = evaluate(talk(block("a", DATE, "date", start=59, end=65)), "--transcript", "own.srt")
    assert (done.code, counts(done.first)) == (0, (1, 0, 0))
    assert "1 window outside every block" in done.out


def test_a_transcript_on_another_clock_or_with_no_speech_gives_no_verdict(evaluate, judge):
    folder = talk(block("a", DATE, "date", start=1, end=4))
    write_lines("late.jsonl", [{"start": 1000, "end": 1003, "text": DATE}])
    done = evaluate(folder, "--transcript", "late.jsonl")
    assert (done.code, "nothing was heard within any block's span" in done.out) == (3, True)
    done = evaluate(folder, "--transcript", write_lines("empty.jsonl", []))
    assert (done.code, "empty.jsonl: holds no speech" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--runs 2", "drop --runs"),
        ("--jobs 2", "drop --jobs"),
        ("--round-trip zh", "drop --round-trip"),
        ("--columns text=a", "drop --columns"),
        ("--model-only", 'cannot be "none"'),
        ("--sensitivity hihg", 'did you mean "high"'),
        ("--transcript t.srt", "give only one of"),
        ("--labels gone.jsonl", "gone.jsonl: no such file"),
        ("--corpus gone.json", "gone.json: no such file"),
        ("--csv talk/scenario.json", "scenario.json"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused_before_any_run(replay, flags, said):
    done = replay(talk(*THREE), *flags.split())
    assert (done.code, said in done.err) == (2, True), done.err
    assert not Path(".fullcount/runs").exists()


def test_a_talk_cannot_be_resumed_or_rerun_in_part(replay, cli):
    replay(talk(*THREE))
    assert "drop --only-failed" in replay("talk", "--only-failed").err
    assert "--transcript" in cli("eval", "--resume", "latest").err
    assert "--speaking-rate sets the pace" in cli("eval", "talk", "--speaking-rate", 100).err


def test_a_feature_and_scenario_without_rules_are_refused(replay):
    folder = talk(block("a", CHAT), rules={})
    (folder / "rules.txt").write_text("# None yet.\n")
    assert "rules.txt: holds no rules" in replay(folder).err


def test_assert_passes_raises_with_the_report(judge, monkeypatch):
    monkeypatch.setattr(
        timeline, "_of_audio", lambda _, one, *__: timeline._of_script(one.blocks, 60)
    )
    fullcount.assert_passes(talk(*THREE))
    with pytest.raises(AssertionError, match="missed pay: judged as not met"):
        fullcount.assert_passes(talk(block("a", DATE, "pay")))


def test_saying_a_block_again_does_not_lift_recall_over_the_gate(replay):
    again = [block(f"a{n}", DATE, "date") for n in range(9)]
    done = replay(talk(*again, block("b", CHAT, "pay"), settings="[gate]\nrecall = 0.8"))
    assert (done.code, done.first["recall"]) == (1, 0.9)
    assert "without 8 repeats, recall is 50.0%" in done.out


def test_a_rules_own_example_is_no_test_of_it(replay):
    folder = talk(block("a", f"Well, {DATE}", "date"), rules={"date": "Alert on a date."})
    with (folder / "feature.toml").open("a") as file:
        file.write(f'fires = ["{DATE}"]\n')
    done = replay(folder)
    assert (done.code, "no block is left" in done.out) == (3, True)


def test_a_taught_line_within_a_block_is_shown_as_a_leak_with_the_score_without_it(replay):
    taught = block("a", f"{CHAT} {DATE} {CHAT}", "date")
    folder = talk(taught, block("b", PAY), rules={"date": "Alert on a date."})
    with (folder / "feature.toml").open("a") as file:
        file.write(f'fires = ["{DATE}"]\n')
    done = replay(folder)
    assert done.code == 3
    assert "1 leaked block: without them, precision is" in done.opening


def taught(*blocks, fires, settings=""):
    folder = talk(*blocks, rules={"date": "Alert on a date."}, settings=settings)
    with (folder / "feature.toml").open("a") as file:
        file.write(f"fires = {json.dumps(fires)}\n")
    return folder


def test_leaks_that_go_well_do_not_outweigh_one_that_goes_badly(replay, judge):
    judge.decide = lambda text, *_: "no_alert" if CHAT in text else "alert"
    good = [f"we ship lot {n} on day {n} for sure" for n in "abcd"]
    blocks = [block(f"b{n}", text, "date") for n, text in enumerate([DATE, CHAT, *good])]
    done = replay(taught(*blocks, fires=[CHAT, *good]))
    assert done.first["reasons"][0].startswith("without credit for 5 leaked blocks, recall is 50")


@pytest.mark.parametrize(("said", "code"), [(f"Well, {DATE}", 3), (f"{CHAT} {DATE} {CHAT}", 0)])
def test_a_run_of_the_first_rules_keeps_the_leaks_that_those_found(replay, cli, said, code):
    assert replay(taught(block("a", said, "date"), fires=[DATE]), "--tag", "t").code == 3
    header = json.loads(saved("t", "run.json").read_text())
    del header["options"]["rules"]
    saved("t", "run.json").write_text(json.dumps(header))
    path = saved("t", "cases.jsonl")
    write_lines(path, [{k: v for k, v in one.items() if k != "leaked"} for one in lines(path)])
    assert cli("rescore", "t").code == code

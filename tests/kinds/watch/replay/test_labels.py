from pathlib import Path

import pytest
from support.features import write_lines
from support.replaying import CHAT, DATE, PAY, block, causes, counts, lines, row, saved, talk

# Windows 1 and 2 are block a, of which the second is the longer; 3 is b, and 4 is c.
BLOCKS = (
    block("a", [(DATE, 2), ("We are all very sure of that.", 40)], "date"),
    block("b", PAY),
    block("c", CHAT, high=["pay"]),
)


def expecting(*rules):
    return {"expected_rules": {level: list(rules) for level in ("low", "medium", "high")}}


@pytest.fixture
def drafted(replay, cli):
    replay(talk(*BLOCKS), "--tag", "t")
    assert cli("label", "t").code == 0
    return lines("labels.jsonl")


def test_a_draft_comes_from_the_source_and_never_from_the_alerts(drafted, replay, judge, cli):
    assert [one["expected_rules"]["high"] for one in drafted[1:]] == [[], ["date"], [], ["pay"]]
    assert ["review" in one for one in drafted[1:]] == [True, True, False, True]
    judge.decide = lambda *_: "alert"
    replay("talk")
    assert cli("label", "latest", "--out", "-").out == Path("labels.jsonl").read_text()


def test_label_never_overwrites_a_file(drafted, cli):
    Path("labels.jsonl").write_text("mine")
    done = cli("label", "t")
    assert (done.code, "is there already" in done.err) == (2, True)
    assert Path("labels.jsonl").read_text() == "mine"


def test_windows_are_counted_apart_from_blocks(drafted, replay):
    done = replay("talk", "--labels", "labels.jsonl")
    assert (counts(done.first), counts(done.first["window_level"])) == ((1, 1, 0), (0, 2, 1))
    assert "3 window labels still marked for review" in done.out


def test_reviewed_labels_score_a_saved_run_without_a_judge(drafted, cli, judge):
    drafted[0]["labelled_by"] = "a model"
    drafted[1] |= expecting("DATE")
    drafted[2] |= {**expecting(), "hash": drafted[2]["hash"].upper()}
    done = cli("rescore", "t", "--labels", write_lines("good.jsonl", drafted))
    assert row(done.out.partition("by window")[2], "precision") == ["50.0%", "1/2"]
    assert "frozen labels (a model)" in done.out
    assert len(judge.events) == 2


def test_a_rule_that_no_window_is_labelled_with_was_lost_in_transcription(drafted, replay):
    drafted[4] |= expecting()
    done = replay("talk", "--sensitivity", "high", "--labels", write_lines("l.jsonl", drafted))
    assert causes(done.first) == {"transcription": 1}


def test_labels_for_other_text_are_refused_by_eval_and_rescore(drafted, replay, cli, judge):
    folder = talk(*BLOCKS[:2], block("c", "The weather is foul."))
    refused = replay(folder, "--labels", "labels.jsonl")
    assert len(judge.events) == 2
    replay(folder, "--tag", "u")
    for done in (refused, cli("rescore", "u", "--labels", "labels.jsonl")):
        assert done.code == 2
        assert "labels.jsonl:5: window 4 has other text now" in done.err


def test_labels_for_reworded_rules_are_refused(drafted, replay):
    folder = talk(*BLOCKS, rules={"date": "Alert on any day.", "pay": "Alert on money."})
    assert "made for other rules" in replay(folder, "--labels", "labels.jsonl").err


@pytest.mark.parametrize("command", ["export", "report", "rescore", "calibrate", "label"])
def test_scoring_refuses_a_run_whose_window_was_edited(drafted, replay, cli, command):
    replay("talk", "--labels", "labels.jsonl", "--tag", "u")
    path = saved("u", "windows.jsonl")
    path.write_text(path.read_text().replace("Friday", "Monday"))
    done = cli(command, "u")
    assert (done.code, "window 1 has other text now" in done.err) == (2, True)
    assert Path(".fullcount/runs/latest").read_text() == "u\n"


def test_every_bad_label_is_listed_with_its_line(drafted, replay):
    bad = [drafted[0], drafted[1] | expecting("dat"), drafted[1], {**drafted[2], "window": 9}, "x"]
    said = replay("talk", "--labels", write_lines("l.jsonl", bad)).err
    for problem in (
        'l.jsonl:2: no rule has the id "dat"; did you mean "date"?',
        "l.jsonl:3: window 1 is labelled twice",
        "l.jsonl:4: window 9 is not in this run",
        'l.jsonl:5: a label needs "window"',
        "has no label for window 2, 3, 4",
    ):
        assert problem in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_labels_load_as_windows_saves_them_and_in_any_order(drafted, replay, encoding):
    text = Path("labels.jsonl").read_text().replace('"format": 1', '"Format": "1"')
    Path("l.jsonl").write_bytes("\r\n\r\n".join(text.splitlines()[::-1]).encode(encoding))
    assert counts(replay("talk", "--labels", "l.jsonl").first["window_level"]) == (0, 2, 1)

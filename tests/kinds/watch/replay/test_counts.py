"""What counts as a true alert, a false one and a miss, and what the clock does to them."""

import pytest
from support.features import write_lines
from support.replaying import (
    CHAT,
    DATE,
    PAY,
    block,
    causes,
    counts,
    lines,
    row,
    saved,
    saying,
    talk,
)


def test_a_wrong_rule_is_a_false_alert_and_a_miss(replay):
    done = replay(talk(block("a", DATE, "pay"), block("b", PAY, "pay"), block("c", CHAT)))
    assert counts(done.first) == (1, 1, 1)
    assert [case["reason"] for case in done.first["cases"]] == [
        "missed pay: judged as not met; false alert date", None, None,
    ]  # fmt: skip
    assert "sensitivity=medium true_alerts=1 false_alerts=1 misses=1 verdict=fail" in done.out


def test_a_rule_counts_once_in_a_block_however_many_windows_alert(replay):
    thrice = [(DATE, 40)] * 3
    done = replay(talk(block("a", thrice, "date"), block("b", thrice)))
    assert done.first["windows"] == 6
    assert counts(done.first) == (1, 1, 0)
    assert (done.first["true_alerts_shown"], done.first["false_alerts_shown"]) == (1, 1)


def test_several_rules_in_one_block_each_count(replay):
    assert counts(replay(talk(block("a", f"{DATE} {PAY}", "date", "pay"))).first) == (2, 0, 0)


@pytest.mark.parametrize(
    ("timing", "why"), [("cooldown_s = 30", "cooldown"), ("cooldown_s = 0\ncap = 1", "cap")]
)
def test_alerts_count_before_the_cool_down_and_cap_with_the_shown_beside(replay, timing, why):
    blocks = [block("a", DATE, "date", pause=2), block("b", DATE, "date", pause=2)]
    done = replay(talk(*blocks, block("c", DATE), settings=f"[timing]\n{timing}"))
    assert counts(done.first) == (2, 1, 0)
    assert (done.first["true_alerts_shown"], done.first["false_alerts_shown"]) == (1, 0)
    assert done.first["never_shown"] == {why: 2}
    assert row(done.out, "true alerts (shown)") == ["2", "(1)"]


@pytest.mark.parametrize(
    ("failure", "key"),
    [("invalid", "invalid_outputs"), ("timeout", "timeouts"), ("outage", "outages")],
)
def test_a_judge_that_failed_is_never_rightly_quiet(replay, judge, failure, key):
    judge.decide = saying({(CHAT, "pay"): failure})
    found = replay(talk(block("a", CHAT), block("b", "Good morning."))).first
    assert (found["rightly_quiet"], found["correct"], found[key]) == (1, 1, 1)
    assert found["cases"][0]["reason"].startswith("not judged in full")


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("no_alert", "judge"),
        (None, "routing"),
        ("defer", "deferred"),
        ("invalid", "invalid"),
        ("timeout", "timeout"),
        ("outage", "outage"),
    ],
)
def test_a_miss_names_its_cause(replay, judge, said, cause):
    judge.decide = saying({(DATE, "date"): said})
    assert causes(replay(talk(block("a", DATE, "date"))).first) == {cause: 1}


def test_a_deferral_that_the_next_window_settles_is_the_judges_miss(replay, judge):
    judge.decide = saying({("It ships on", "date"): "defer"})
    done = replay(talk(block("a", [("It ships on", 2), ("some day.", 2)], "date")))
    assert causes(done.first) == {"judge": 1}


def test_an_alert_belongs_to_the_block_that_it_quotes(replay):
    first = block("a", DATE, "date", pause=0)
    done = replay(talk(first, block("b", "Yes, on Friday.", "date")))
    assert (done.first["windows"], counts(done.first)) == (1, (1, 0, 1))
    assert done.first["cases"][1]["misses"] == {"date": "elsewhere"}


def test_a_block_that_was_misheard_or_unheard_is_lost_in_transcription(evaluate, judge):
    spans = [{"start": at, "end": at + 4} for at in (0, 10, 20)]
    folder = talk(*(block(f"b{n}", DATE, "date", **span) for n, span in enumerate(spans)))
    heard = [{**spans[0], "text": "Its chips fried."}, {**spans[1], "text": "It ships on Fry."}]
    done = evaluate(folder, "--transcript", write_lines("heard.jsonl", heard))
    assert [case["misses"]["date"] for case in done.first["cases"]] == [
        "transcription", "judge", "transcription",
    ]  # fmt: skip
    assert row(done.out, "lost in transcription") == ["2"]


def test_a_triggers_own_word_that_was_misheard_is_lost_in_transcription(evaluate, judge):
    folder = talk(block("a", "I promise that it all goes out in May.", "date", start=0, end=4))
    heard = [{"start": 0, "end": 4, "text": "I premise that it all goes out in May."}]
    done = evaluate(folder, "--transcript", write_lines("heard.jsonl", heard))
    assert causes(done.first) == {"transcription": 1}


def test_one_lost_sentence_of_a_long_block_is_lost_in_transcription(evaluate, judge):
    rest = "We went through all of the figures for the last quarter, one after another. " * 2
    folder = talk(block("a", f"{rest}{DATE}", "date", start=0, end=12))
    heard = write_lines("heard.jsonl", [{"start": 0, "end": 9, "text": rest}])
    assert causes(evaluate(folder, "--transcript", heard).first) == {"transcription": 1}


def test_a_very_short_block_is_still_in_its_window(evaluate, judge):
    done = evaluate(talk(block("a", "Sure.", "date")), "--source-text", "--speaking-rate", 600)
    assert (done.first["cases"][0]["windows"], causes(done.first)) == ([1], {"judge": 1})


def test_an_alert_is_early_when_its_block_goes_on_after_its_window(replay):
    early, late = [(DATE, 2), ("Or so I hope.", 40)], [(CHAT, 2), (DATE, 2)]
    goes_on = [(DATE, 2), (CHAT, 40)]
    done = replay(talk(block("a", early), block("c", goes_on, "date"), block("b", late, "date")))
    assert done.first["early_alerts"] == 1
    assert [c["output"]["alerts"][0]["early"] for c in done.first["cases"]] == [True, False, False]


def test_with_labels_only_an_alert_before_its_triggers_window_is_early(replay, cli):
    parts = [(DATE, 2), (CHAT, 40)]
    folder = talk(block("a", parts, "date"), block("b", parts, "date"))
    replay(folder)
    cli("label", "latest")
    header, *labels = lines("labels.jsonl")
    for label, rules in zip(labels, (["date"], [], [], ["date"]), strict=True):
        label["expected_rules"] = dict.fromkeys(("low", "medium", "high"), rules)
    done = replay(folder, "--labels", write_lines("reviewed.jsonl", [header, *labels]))
    assert [case["output"]["alerts"][0]["early"] for case in done.first["cases"]] == [False, True]


def test_each_language_has_its_own_counts(replay):
    chinese = block("b", "小王月薪两万。", "pay")
    found = replay(talk(block("a", DATE, "date"), chinese)).first["languages"]
    assert {name: counts(one) for name, one in found.items()} == {"en": (1, 0, 0), "zh": (0, 0, 1)}


def backlog(timing):
    """Its four windows end at 4, 9, 14 and 19 s, and close half a second later."""
    blocks = (block(f"b{n}", DATE, "date", pause=1) for n in range(4))
    return talk(*blocks, settings=f"[timing]\nsilence_s = 0.5\ncooldown_s = 0\n{timing}")


def test_the_judges_time_moves_the_clock_so_that_a_queue_builds(replay, judge):
    judge.seconds = lambda *_: 8
    found = replay(backlog(""), "--tag", "t").first
    decided = [one for one in lines(saved("t", "results.jsonl")) if one["type"] == "decision"]
    assert [(one["began"], one["at"]) for one in decided] == [
        (4.5, 12.5), (12.5, 20.5), (20.5, 28.5), (28.5, 36.5),
    ]  # fmt: skip
    delays = [case["output"]["alerts"][0]["delay"] for case in found["cases"]]
    assert delays == [8.5, 11.5, 14.5, 17.5]
    assert found["p95_ms"] == 8000
    assert 11.5 <= found["delay_s"]["p50"] <= 14.5 < found["delay_s"]["p95"] <= 17.5
    assert 3 <= found["queue_wait_s"]["p50"] <= 6 < found["queue_wait_s"]["p95"] <= 9


@pytest.mark.parametrize(
    ("timing", "dropped", "unshown"),
    [("queue = 1", {"queue_full": 2}, {}), ("stale_s = 10", {"stale": 2}, {"stale": 1})],
)
def test_a_dropped_window_is_counted_and_its_rule_missed(replay, judge, timing, dropped, unshown):
    judge.seconds = lambda window, _: 21 if window == 1 else 1
    done = replay(backlog(timing))
    assert (done.first["dropped"], done.first["never_shown"]) == (dropped, unshown)
    assert (counts(done.first), causes(done.first)) == ((2, 0, 2), {"dropped": 2})
    assert "2 windows of them judged" in done.first["evidence"]["verified"]
    assert done.code == 1

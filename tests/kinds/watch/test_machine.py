import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.watching import (
    FRIDAY,
    PRICE,
    RULES,
    by_keyword,
    machine,
    notices,
    only,
    phrases,
    replayed,
)

from fullcount.core.speech import Final, Partial, Silence
from fullcount.kinds.watch.events import (
    Alert,
    Closed,
    Decided,
    Ended,
    Job,
    JudgeBack,
    Judged,
    JudgeLost,
    NewRules,
    Notice,
    Ruling,
    Tick,
)
from fullcount.kinds.watch.listening.driver import AudioClock, drive
from fullcount.kinds.watch.rules import Rule


def say(watcher, text, start, end):
    return [a for at, heard in phrases((text, start, end)) for a in watcher.receive(heard, at)]


def windows(*said):
    actions = replayed((heard.end, heard) for heard in said)
    return [closed.window.text for closed in only(Closed, actions)]


def carried(actions):
    return [one.job.carried and one.job.carried.text for one in only(Decided, actions)]


def alerted(actions):
    return [(alert.rule, alert.window) for alert in only(Alert, actions)]


def alerting(rule, quote):
    return Judged([Ruling(rule=rule, decision="alert", quote=quote)])


@pytest.mark.parametrize(("resumes", "expected"), [(1.74, ["a b"]), (1.75, ["a", "b"])])
def test_a_pause_of_650_ms_closes_a_window(resumes, expected):
    assert windows(Final("a", 0, 1.1), Final("b", resumes, 3)) == expected


def test_silence_closes_a_window_without_waiting_for_more_speech():
    watcher = machine()
    assert watcher.receive(Final("a", 0, 1), 1) == []
    assert watcher.receive(Silence(1.6), 1.6) == []
    assert only(Job, watcher.receive(Silence(1.65), 1.65))


@pytest.mark.parametrize(
    ("second_ends", "third_ends", "expected"),
    [(11.9, 15, ["a b c"]), (12, 13, ["a b", "c"]), (11.9, 15.1, ["a b", "c"])],
)
def test_unbroken_speech_is_cut_from_12_s_and_by_15_s(second_ends, third_ends, expected):
    said = Final("a", 0, 6), Final("b", 6, second_ends), Final("c", second_ends, third_ends)
    assert windows(*said) == expected


def test_text_that_claims_no_time_still_fills_windows():
    assert len(windows(*[Final("word " * 100, 0, 0)] * 9)) == 3


def test_a_stalled_recogniser_does_not_hold_text_for_ever():
    watcher = machine()
    watcher.receive(Final("friday", 0, 1), 1)
    assert watcher.next_deadline() < 31
    assert only(Job, watcher.receive(Tick(), watcher.next_deadline()))


def test_the_end_flushes_the_last_window():
    assert alerted(replayed([(1, Final("friday", 0, 1))])) == [("friday", 1)]


def test_a_revised_partial_alerts_at_most_once_and_from_final_text():
    said = [Partial("price", 0, 1), Partial("friday", 0, 2), Final("by friday", 0, 3)]
    actions = replayed(((heard.end, heard) for heard in said), cooldown_s=0)
    assert alerted(actions) == [("friday", 1)]
    assert windows(Partial("friday", 0, 1)) == []


def test_windows_are_judged_one_at_a_time_and_first_in_first_out():
    actions = replayed(phrases(("a", 0, 1), ("b", 2, 3), ("c", 4, 5)), seconds=5)
    decided = only(Decided, actions)
    assert [one.job.window.text for one in decided] == ["a", "b", "c"]
    assert [one.began for one in decided] == pytest.approx([1.65, 6.65, 11.65])


def test_a_full_queue_drops_its_oldest_window_and_says_so():
    said = phrases(*[(text, 2 * n, 2 * n + 1) for n, text in enumerate("abcde")])
    actions = replayed(said, seconds=9, queue=2)
    assert notices(actions) == [("dropped", "queue_full", 2), ("dropped", "queue_full", 3)]
    assert [one.job.window.text for one in only(Decided, actions)] == ["a", "d", "e"]


@pytest.mark.parametrize(("at", "is_shown"), [(31, True), (31.1, False)])
def test_an_alert_is_stale_after_30_s(at, is_shown):
    watcher = machine()
    say(watcher, "friday", 0, 1)
    actions = watcher.receive(alerting("friday", "friday"), at)
    assert bool(only(Alert, actions)) == is_shown
    assert notices(actions) == ([] if is_shown else [("suppressed", "stale", 1)])


def test_a_window_that_waits_30_s_is_dropped_then():
    actions = replayed(phrases(("a", 0, 1), ("b", 2, 3)), seconds=100)
    assert [(n.reason, n.window, n.at) for n in only(Notice, actions)] == [("stale", 2, 33)]


def test_a_rule_cools_down_for_30_s_from_its_last_shown_alert():
    said = ("friday", 0, 1), ("price", 5, 6), ("friday", 28, 29), ("friday", 30.5, 31.5)
    actions = replayed(phrases(*said))
    assert alerted(actions) == [("friday", 1), ("price", 2), ("friday", 4)]
    assert notices(actions) == [("suppressed", "cooldown", 3)]


def test_the_cap_is_off_unless_set_and_then_slides():
    said = [("friday", start, start + 1) for start in (0, 100, 200, 300, 599, 601, 650)]
    assert len(alerted(replayed(phrases(*said), cooldown_s=0))) == 7
    actions = replayed(phrases(*said), cooldown_s=0, cap=3)
    assert [window for _, window in alerted(actions)] == [1, 2, 3, 6]
    assert notices(actions) == [("suppressed", "cap", window) for window in (4, 5, 7)]


def test_one_window_can_meet_several_rules_which_alert_in_spoken_order():
    assert alerted(replayed(phrases(("the price by friday", 0, 2)))) == [
        ("price", 1),
        ("friday", 1),
    ]


@pytest.mark.parametrize("quote", ["on monday", "friday by", "fri", "", "..."])
def test_an_alert_whose_quote_was_not_said_is_invalid(quote):
    watcher = machine()
    say(watcher, "done by friday", 0, 1)
    actions = watcher.receive(alerting("friday", quote), 2)
    assert (alerted(actions), notices(actions)) == ([], [("failed", "invalid", 1)])


def test_a_verdict_on_a_rule_that_was_not_asked_about_is_ignored():
    watcher = machine()
    say(watcher, "friday", 0, 1)
    assert not only(Alert, watcher.receive(alerting("other", "friday"), 2))


def test_only_a_defer_carries_text_and_it_never_piles_up():
    texts = ["a and", "b and", "c", "d"]
    actions = replayed(phrases(*[(text, 2 * n, 2 * n + 1) for n, text in enumerate(texts)]))
    assert carried(actions) == [None, "a and", "b and", None]


def test_a_quote_may_run_from_carried_text_into_the_window():
    watcher = machine()
    (job,) = only(Job, say(watcher, "I will and", 0, 1))
    watcher.receive(by_keyword(job), 2)
    say(watcher, "by friday", 4, 5)
    (alert,) = only(Alert, watcher.receive(alerting("friday", "I will and by friday"), 6))
    assert (alert.start, alert.end) == (0, 5)


@pytest.mark.parametrize(("resumes", "expected"), [(24, "a b and"), (25, "b and"), (27, None)])
def test_carried_text_is_at_most_24_s_old(resumes, expected):
    timeline = [(2, Final("a", 0, 2)), *phrases(("b and", 2, 4), ("c", resumes, resumes + 1))]
    assert carried(replayed(timeline)) == [None, expected]


def test_carried_text_is_at_most_1500_characters():
    last = "y " * 500 + "and"
    timeline = [(1, Final("x " * 500, 0, 1)), *phrases((last, 1, 2), ("c", 4, 5))]
    assert carried(replayed(timeline)) == [None, last]


def test_text_is_not_carried_over_a_dropped_window():
    actions = replayed(phrases(("a and", 0, 1), ("b", 2, 3), ("c", 4, 5)), seconds=6, queue=1)
    assert carried(actions) == [None, None]


@pytest.mark.parametrize("at", [2, 4], ids=["while it is judged", "after"])
@pytest.mark.parametrize(("rules", "expected"), [([FRIDAY], None), (list(RULES), "a and")])
def test_text_is_not_carried_across_a_change_of_rules(at, rules, expected):
    timeline = [*phrases(("a and", 0, 1)), (at, NewRules(rules)), *phrases(("b", 5, 6))]
    assert carried(replayed(timeline, seconds=1)) == [None, expected]


def test_carried_words_do_not_alert_a_second_time():
    actions = replayed(phrases(("friday and", 0, 1), ("b", 2, 3)), cooldown_s=0)
    assert alerted(actions) == [("friday", 1)]


def test_a_rule_that_is_edited_while_it_is_judged_does_not_alert():
    edited = NewRules([Rule("Alert on monday", id="friday"), PRICE])
    actions = replayed([*phrases(("friday price", 0, 1)), (2, edited)], seconds=1)
    assert alerted(actions) == [("price", 1)]
    assert ("suppressed", "rules_changed", 1) in notices(actions)


def test_windows_wait_while_the_judge_is_started_again():
    watcher = machine()
    say(watcher, "a", 0, 1)
    lost = watcher.receive(JudgeLost("killed"), 2)
    assert notices(lost) == [("worker", "died", None), ("dropped", "worker", 1)]
    assert not only(Job, say(watcher, "b", 2, 3))
    assert only(Job, watcher.receive(JudgeBack(), 4))[0].window.text == "b"


@pytest.mark.parametrize("seconds", [6, 20])
def test_a_judge_slower_than_speech_for_an_hour_still_alerts_and_reports_each_drop(seconds):
    watcher, sizes, actions = machine(cooldown_s=0), [], []
    hour = phrases(*[("friday", start, start + 4) for start in range(0, 3600, 5)])
    for action in drive(watcher, AudioClock(hour, lambda job: [(by_keyword(job), seconds)])):
        actions.append(action)
        if isinstance(action, Decided):
            sizes.append(len(pickle.dumps(watcher)))
    decided = [one.job.window.number for one in only(Decided, actions)]
    dropped = [window for kind, _, window in notices(actions) if kind == "dropped"]
    assert sorted(decided + dropped) == list(range(1, 721))
    assert max(sizes) < 5_000
    assert max(alert.delay for alert in only(Alert, actions)) <= 30
    assert len(only(Alert, actions)) > 0.9 * 3600 / seconds


def test_one_slow_window_does_not_make_it_give_up_on_those_that_wait():
    took = iter([1, 1, 1, 25, 1, 1])
    said = phrases(*[("a", start, start + 1) for start in range(0, 12, 2)])
    clock = AudioClock(said, lambda job: [(by_keyword(job), next(took))])
    assert notices(list(drive(machine(), clock))) == []


TEXTS = st.sampled_from(["by friday", "the price", "friday price and", "so and", "hello", " "])
SPEECH = st.lists(
    st.tuples(
        TEXTS,
        st.sampled_from([0, 0.3, 0.65, 2, 26]),
        st.sampled_from([0, 0.5, 4, 11, 15]),
        st.sampled_from(["goes on", "goes on", "pauses", "pauses", "revises", "edits"]),
    ),
    min_size=5,
    max_size=40,
)
JUDGES = st.lists(
    st.tuples(
        st.sampled_from(["works"] * 8 + ["invents", "invents", "dies", "gives up"]),
        st.sampled_from([0, 0.1, 3, 12, 45]),
    ),
    min_size=1,
    max_size=8,
)
PACES = st.fixed_dictionaries(
    {
        "queue": st.integers(1, 4),
        "cooldown_s": st.sampled_from([0, 5, 30]),
        "cap": st.sampled_from([None, 1, 3]),
        "cap_s": st.sampled_from([20, 600]),
    }
)


def session(speech, turns, pace):
    timeline, now = [], 0.0
    for number, (text, gap, length, then) in enumerate(speech):
        start, now = now + gap, now + gap + length
        if then == "revises":
            timeline.append((start, Partial("friday price", start, start)))
        timeline.append((now, Final(text, start, now)))
        if then == "pauses":
            now += 0.7
            timeline.append((now, Silence(now)))
        elif then == "edits":
            timeline.append((now, NewRules(RULES[: 1 + number % 2])))

    def judge(job):
        does, seconds = turns[job.window.number % len(turns)]
        return {
            "works": [(by_keyword(job), seconds)],
            "invents": [(alerting("friday", "by friday the price"), seconds)],
            "dies": [(JudgeLost("killed"), seconds), (JudgeBack(), seconds + 4)],
            "gives up": [(JudgeLost("killed", for_good=True), seconds)],
        }[does]

    return list(drive(machine(**pace), AudioClock([*timeline, (now, Ended())], judge)))


@given(SPEECH, JUDGES, PACES)
def test_every_window_is_decided_or_dropped_once_and_in_order(speech, turns, pace):
    actions = session(speech, turns, pace)
    decided = [one.job.window.number for one in only(Decided, actions)]
    dropped = [window for kind, _, window in notices(actions) if kind == "dropped"]
    assert decided == sorted(decided)
    assert sorted(decided + dropped) == [one.window.number for one in only(Closed, actions)]


@given(SPEECH, JUDGES, PACES)
def test_windows_hold_all_final_text_and_do_not_depend_on_the_judge(speech, turns, pace):
    cut = [one.window for one in only(Closed, session(speech, turns, pace))]
    assert cut == [one.window for one in only(Closed, session(speech, [("works", 0)], {}))]
    assert " ".join(w.text for w in cut).split() == " ".join(s[0] for s in speech).split()
    assert all(window.end - window.start < 15.001 for window in cut)


@given(SPEECH, JUDGES, PACES)
def test_every_alert_quotes_its_window_or_the_one_just_before(speech, turns, pace):
    actions = session(speech, turns, pace)
    texts = {one.window.number: one.window.text for one in only(Closed, actions)}
    for alert in only(Alert, actions):
        assert alert.quote
        assert alert.quote in f"{texts.get(alert.window - 1)} {texts[alert.window]}"


@given(SPEECH, JUDGES, PACES)
def test_no_alert_breaks_the_cool_down_or_the_cap_or_is_stale(speech, turns, pace):
    actions = session(speech, turns, pace)
    alerts = only(Alert, actions)
    assert all(alert.at - alert.end <= 30 for alert in alerts)
    for rule in RULES:
        times = [alert.at for alert in alerts if alert.rule == rule.id]
        assert all(b - a >= pace["cooldown_s"] for a, b in pairwise(times))
    if cap := pace["cap"]:
        assert all(b.at - a.at >= pace["cap_s"] for a, b in zip(alerts, alerts[cap:], strict=False))
    held_back = [one for one in notices(actions) if one[0] == "suppressed"]
    assert len(alerts) + len(held_back) == sum(len(one.alerts) for one in only(Decided, actions))


@given(SPEECH, JUDGES, PACES)
def test_what_is_held_stays_bounded(speech, turns, pace):
    held = 0
    for action in session(speech, turns, pace):
        # One window is being judged, and one has just closed.
        held += isinstance(action, Closed)
        held -= isinstance(action, Decided) or getattr(action, "kind", "") == "dropped"
        assert held <= pace["queue"] + 2
        if isinstance(action, Decided) and (before := action.job.carried):
            assert before.number == action.job.window.number - 1
            assert action.job.window.start - before.start < 24.001


@given(SPEECH, JUDGES, PACES)
def test_no_notice_holds_what_was_said(speech, turns, pace):
    for notice in only(Notice, session(speech, turns, pace)):
        assert not any(said in notice.detail for said in ("hello", "by friday", "the price"))


def test_a_phrase_that_closes_its_window_is_judged_at_once_and_is_context_for_the_next():
    said = [Final("hello", 0, 2, closes=True), Final("friday", 2.3, 4, closes=True)]
    decided = only(Decided, replayed([(one.end, one) for one in said]))
    assert [(one.at, one.job.window.text) for one in decided] == [(2, "hello"), (4, "friday")]
    assert [one.job.carried and one.job.carried.text for one in decided] == [None, "hello"]

import io
import os
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.forking import in_forks
from support.servers import serving
from support.watching import (
    PATIENCE_S,
    feature,
    keyword_model,
    notices,
    only,
    pcm,
    recogniser,
    transcript,
    until,
)

import fullcount
from fullcount import Alert, FullcountError, Rule
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.listening.rule_file import LiveRules


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield server


@pytest.fixture
def watcher(server, monkeypatch):
    speech = SimpleNamespace(recogniser=lambda *_: recogniser())
    monkeypatch.setattr("fullcount.kinds.watch.listening.hearing.SpeechModel", lambda _: speech)
    with fullcount.watch(feature("[timing]\nstale_s = 300")) as watcher:
        yield watcher


def listened(watcher, source, **options):
    got = []
    watcher.listen(source, **{"on_alert": got.append, "on_notice": got.append, **options})
    return got


def alerted(got):
    return [(alert.rule, alert.quote) for alert in only(Alert, got)]


def kill_worker(watcher):
    os.kill(watcher._setup.worker._child._process.value.pid, signal.SIGKILL)


def test_one_watcher_hears_each_kind_of_source_in_turn(watcher):
    texts = []
    said = transcript(("Hello.", 0, 1), ("Done by friday.", 4, 6))
    (alert,) = listened(watcher, said, on_text=lambda *text: texts.append(text))
    assert (alert.rule, alert.rule_text) == ("friday", "Alert on friday")
    assert (alert.quote, alert.start, alert.end) == ("Done by friday", 4, 6)
    assert texts == [("Hello.", True), ("Done by friday.", True)]
    audio = pcm(("price", 1), (None, 2), ("friday", 1))
    for source in (audio, io.BytesIO(audio), [audio[:7], audio[7:]]):
        assert alerted(listened(watcher, source)) == [("price", "price"), ("friday", "friday")]


def test_rules_that_are_set_while_listening_hold_from_the_next_window(watcher):
    def change(text, is_final):
        if text == "hello":
            watcher.set_rules([Rule("Alert on monday", id="monday")])

    said = transcript(("hello", 0, 1), ("friday or monday", 100, 101))
    got = listened(watcher, said, on_text=change)
    assert alerted(got) == [("monday", "friday or monday")]
    assert notices(got) == [("rules", "changed", None)]
    assert [rule.id for rule in watcher.rules] == ["monday"]


def test_stop_judges_what_was_heard_and_the_watcher_can_listen_again(watcher):
    said = transcript(("friday", 0, 0.1), ("price", 0.2, 600))
    got = listened(watcher, said, on_text=lambda *_: watcher.stop(), real_time=True)
    assert alerted(got) == [("friday", "friday")]
    watcher.close()
    assert alerted(listened(watcher, transcript(("price", 0, 1)))) == [("price", "price")]


def test_without_a_callback_notices_are_logged_and_hold_no_speech(watcher, caplog):
    said = transcript(("secret friday", 0, 1), ("secret friday", 3, 4))
    listened(watcher, said, on_notice=None)
    (message,) = caplog.messages
    assert "friday was not shown" in message
    assert "secret" not in message


def test_words_before_a_source_breaks_are_judged_before_its_error_is_raised(watcher):
    def broken():
        yield pcm(("friday", 1))
        raise ConnectionResetError

    got = []
    with pytest.raises(ConnectionResetError):
        watcher.listen(broken(), on_alert=got.append)
    assert alerted(got) == [("friday", "friday")]


def test_a_worker_killed_on_a_window_is_reported_and_later_windows_alert(watcher, server):
    def script(asked):
        if "hello" in asked.text:
            kill_worker(watcher)
        return keyword_model(asked)

    server.script = script
    got = listened(watcher, pcm(("hello", 1), (None, 1), ("friday", 1)))
    assert notices(got) == [
        ("worker", "died", None),
        ("dropped", "worker", 1),
        ("worker", "restarted", None),
    ]
    assert "SIGKILL" in got[0].detail
    assert alerted(got) == [("friday", "friday")]


def test_a_worker_killed_between_windows_costs_no_window(watcher):
    def kill(*_):
        kill_worker(watcher)
        until(lambda: not watcher._setup.worker.is_running)

    got = listened(watcher, transcript(("friday", 0, 1)), on_text=kill)
    assert notices(got) == [("worker", "died", None), ("worker", "restarted", None)]
    assert alerted(got) == [("friday", "friday")]


def test_a_worker_that_keeps_dying_ends_the_session_with_every_window_reported(watcher, server):
    server.script = lambda _: kill_worker(watcher) or {}
    said, got = transcript(*[("hello", 2 * n, 2 * n + 0.1) for n in range(3)]), []
    with pytest.raises(FullcountError, match="kept dying"):
        watcher.listen(said, on_alert=got.append, on_notice=got.append)
    dropped = [window for kind, _, window in notices(got) if kind == "dropped"]
    assert dropped == [1, 2, 3]


def test_a_callback_that_raises_while_the_judge_works_leaves_no_worker_behind(watcher, server):
    server.script = lambda _: server.stopped.wait(PATIENCE_S) and {}

    def fail(text, is_final):
        if text == "there":
            until(lambda: server.asked)
            raise KeyError

    said = transcript(("hello", 0, 0), ("there", 0.7, 0.7))
    with pytest.raises(KeyError):
        listened(watcher, said, on_text=fail, real_time=True)
    until(lambda: not any(thread.name.startswith("judge") for thread in threading.enumerate()))
    assert not watcher._setup.worker.is_running


def test_a_second_listener_is_refused_and_the_first_goes_on(watcher):
    said = transcript(("friday", 0, 1))

    def again():
        with pytest.raises(FullcountError, match="already listening"):
            listened(watcher, said)

    assert alerted(listened(watcher, said, on_ready=again)) == [("friday", "friday")]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"rules": "Alert on friday"}, "a list"),
        ({"rules": ["..."]}, "needs words"),
        ({"rules": ["Alert on friday"] * 2}, "two rules"),
        ({"sensitivity": "hihg"}, 'did you mean "high"'),
    ],
)
def test_wrong_arguments_are_refused_before_anything_loads(options, error):
    with pytest.raises(FullcountError, match=error):
        fullcount.watch(feature(), **options)


def test_a_rule_keeps_its_id_whatever_its_place_or_spacing():
    folder = feature()
    one = fullcount.watch(folder, rules=["Alert on friday", "Alert on price"]).rules
    assert fullcount.watch(folder, rules=[" Alert  on price"]).rules == one[1:]


@pytest.mark.parametrize(
    "spoil",
    [Path.unlink, lambda path: path.write_text(""), lambda path: path.write_text("[a] x\n[a] y")],
)
def test_a_rules_file_that_is_spoilt_is_reported_once_and_followed_when_mended(spoil):
    folder = feature()
    followed = LiveRules(open_folder(folder), None)
    assert followed.refresh() is None
    spoil(folder / "rules.txt")
    assert followed.refresh().reason == "unreadable"
    assert (followed.refresh(), len(followed.current)) == (None, 2)
    (folder / "rules.txt").write_text("Alert on monday")
    assert (followed.refresh(), followed.current) == (None, (Rule("Alert on monday"),))


def test_rules_in_feature_toml_are_followed_too():
    folder = feature('rules = ["Alert on friday"]')
    followed = LiveRules(open_folder(folder), None)
    (folder / "feature.toml").write_text('kind = "watch"\nrules = ["Alert on monday"]')
    assert (followed.refresh(), followed.current) == (None, (Rule("Alert on monday"),))


def test_a_stop_between_two_listens_cancels_neither(watcher):
    said = transcript(("friday", 0, 1))
    listened(watcher, said)
    watcher.stop()
    assert alerted(listened(watcher, said)) == [("friday", "friday")]


def test_a_defer_on_the_last_window_is_reported(watcher, server):
    server.script = lambda _: {"decision": "defer"}
    got = listened(watcher, transcript(("we could", 0, 1), ("do it by", 5, 6)))
    assert notices(got) == [("deferred", "ended", 2)]


def test_a_worker_that_does_not_start_in_time_is_an_error(watcher, server, monkeypatch):
    monkeypatch.setattr("fullcount.kinds.watch.listening.worker._START_S", 0.01)
    with pytest.raises(FullcountError, match=r"gave no answer in 0\.01 s"):
        listened(watcher, transcript(("friday", 0, 1)))


def test_a_fork_starts_a_worker_of_its_own_and_leaves_its_parents_alone(watcher):
    said = transcript(("friday", 0, 1))

    def listen_and_close(_):
        with watcher:
            return alerted(listened(watcher, said))

    listened(watcher, said)
    assert in_forks(listen_and_close, [0]) == [[("friday", "friday")]]
    assert watcher._setup.worker.is_running


def test_a_file_waits_for_a_judge_that_is_slower_than_its_speech(server):
    server.script = lambda asked: time.sleep(0.3) or keyword_model(asked)
    said = [(f"Item {n} is due by friday.", n / 5, n / 5 + 0.05) for n in range(4)]
    timing = "[timing]\nstale_s = 0.25\nqueue = 1\nsilence_s = 0.1\ncooldown_s = 0\n"
    with fullcount.watch(feature(timing, rules="Alert on friday")) as watcher:
        got = listened(watcher, transcript(*said))
    assert (len(only(Alert, got)), len(got)) == (4, 4)


def test_a_line_that_lasts_minutes_alerts_on_each_sentence_at_about_its_own_time():
    filler = "We went through the figures once more. " * 15
    talk = f"I guarantee the date. {filler}I guarantee the price. {filler}"
    Path("turns.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 02:00.000\n<v Ann>{talk}\n")
    folder = feature(rules='Alert when I say "guarantee".')
    with fullcount.watch(folder, model="none") as watcher:
        got = listened(watcher, "turns.vtt")
    assert notices(got) == []
    assert [(alert.speaker, alert.quote, round(alert.start)) for alert in got] == [
        ("Ann", "I guarantee the date", 0),
        ("Ann", "I guarantee the price", 60),
    ]


def test_a_line_is_cut_by_the_features_own_window():
    said = transcript(("I guarantee the date. I guarantee the time.", 0, 12))
    folder = feature("[timing]\nwindow_s = 5", rules='Alert when I say "guarantee".')
    with fullcount.watch(folder, model="none") as watcher:
        assert [round(alert.start) for alert in listened(watcher, said)] == [0, 6]

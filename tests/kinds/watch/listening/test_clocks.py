import threading

import pytest
from support.watching import (
    PATIENCE_S,
    by_keyword,
    chunked,
    machine,
    notices,
    only,
    phrases,
    recogniser,
    sound,
    transcribed,
    until,
)

from fullcount.core.speech import Final
from fullcount.kinds.watch.events import Alert, Closed, Ended, Judged, Notice, Tick
from fullcount.kinds.watch.listening import hearing
from fullcount.kinds.watch.listening.driver import AudioClock, drive
from fullcount.kinds.watch.listening.live import LiveClock
from fullcount.kinds.watch.listening.valve import Valve


class Recorded:
    """A clock that notes when things really happened."""

    def __init__(self, clock):
        self.clock, self.timeline, self.took = clock, [], []

    def submit(self, job, now):
        self.began = now
        self.clock.submit(job, now)

    def wait(self, deadline, is_idle):
        event, now = self.clock.wait(deadline, is_idle)
        if isinstance(event, Judged):
            self.took.append(now - self.began)
        elif not isinstance(event, Tick):
            self.timeline.append((now, event))
        return event, now


def quick(job):
    return [by_keyword(job)]


def shown(actions):
    return [action.to_json() for action in only(Alert | Notice, actions)]


def test_the_live_clock_and_the_audio_clock_decide_alike():
    texts = ["friday", "price", "hello", "friday", "price"]
    said = phrases(*[(text, 2 * n, 2 * n + 1) for n, text in enumerate(texts)])
    pace, all_closed = {"queue": 2, "stale_s": 9_000, "cooldown_s": 9_000}, threading.Event()

    def slow(job):
        assert all_closed.wait(PATIENCE_S)
        yield by_keyword(job)

    clock, live = LiveClock(slow, Valve(), speed=50), []
    recorded = Recorded(clock)
    clock.listen(event for _, event in clock.paced(said))
    for action in drive(machine(**pace), recorded):
        live.append(action)
        if isinstance(action, Closed) and action.window.number == 5:
            all_closed.set()
    clock.close()
    assert [(alert.rule, alert.window) for alert in only(Alert, live)] == [
        ("friday", 1),
        ("price", 5),
    ]
    assert notices(live) == [
        ("dropped", "queue_full", 2),
        ("dropped", "queue_full", 3),
        ("suppressed", "cooldown", 4),
    ]
    took = iter(recorded.took)
    again = AudioClock(recorded.timeline, lambda job: [(by_keyword(job), next(took))])
    assert shown(drive(machine(**pace), again)) == shown(live)


def test_a_hurrying_clock_skips_hours_of_quiet_and_loses_nothing():
    clock = LiveClock(quick, Valve(), hurries=True)
    said = phrases(*[("friday", 3600 * hour, 3600 * hour + 1) for hour in range(20)])
    clock.listen(event for _, event in clock.paced(said))
    actions = list(drive(machine(), clock))
    clock.close()
    assert (len(only(Alert, actions)), notices(actions)) == (20, [])


def test_a_fault_on_the_judges_thread_is_raised_and_does_not_hang():
    clock = LiveClock(lambda job: (1 / 0 for _ in [job]), Valve())
    clock.listen([Final("friday", 0, 1)])
    with pytest.raises(ZeroDivisionError):
        list(drive(machine(), clock))
    clock.close()


def test_a_stop_ends_a_source_that_is_blocked():
    valve, release = Valve(), threading.Event()
    clock = LiveClock(quick, valve)
    clock.listen(event for _, event in clock.paced(iter(release.wait, True)))
    valve.shut()
    until(lambda: isinstance(clock.wait(None, True)[0], Ended))
    release.set()


class Source:
    """Chunks that come only as the recogniser is ready for them, but for one burst."""

    def __init__(self, samples, burst=range(0)):
        self.chunks, self.burst, self.sent = chunked(samples), burst, 0

    def heard(self, ears, clock, stale_s):
        def chunks():
            for number, chunk in enumerate(self.chunks):
                if number not in self.burst:
                    until(lambda number=number: ears.seconds > number / 10 - 0.35)
                self.sent = number
                yield chunk

        return list(hearing.live(ears, chunks(), clock, stale_s))


def test_a_recogniser_far_behind_skips_to_the_present_and_says_what_it_lost():
    parts = ("hello", 1), (None, 2), ("price", 3), (None, 4), ("friday", 1), (None, 1)
    source = Source(sound(*parts), burst=range(15, 80))

    def stuck(samples, is_final):
        until(lambda: source.sent >= 79)
        return transcribed(samples, is_final)

    heard = source.heard(recogniser(stuck), LiveClock(quick, Valve(), speed=200), stale_s=5)
    assert [(one.text, round(one.start)) for one in only(Final, heard)] == [
        ("hello", 0),
        ("friday", 10),
    ]
    (lost,) = only(Notice, heard)
    assert (lost.kind, lost.reason) == ("dropped", "recogniser_behind")
    assert "from 2 to 7 s" in lost.detail


def test_a_source_that_stalls_is_not_taken_for_a_recogniser_that_is_behind():
    source = Source(sound(("friday", 2), (None, 1)))
    heard = source.heard(recogniser(), LiveClock(quick, Valve(), speed=1e6), stale_s=0.8)
    assert [one.text for one in only(Final, heard)] == ["friday"]
    assert not only(Notice, heard)


def test_recorded_text_is_never_ready_before_it_was_said():
    chunks = chunked(sound(("hello", 1), (None, 1), ("friday", 1)))
    lines = list(hearing.recorded(recogniser(), chunks))
    assert [one.text for one in only(Final, [line.heard for line in lines])] == ["hello", "friday"]
    assert all(line.at >= line.heard.end for line in lines)

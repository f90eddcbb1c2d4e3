from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.servers import serving
from support.watching import feature, keyword_model, only, transcript, until

from fullcount.kinds.watch.events import Alert
from fullcount.kinds.watch.listening.session import Session, Setup, Source
from fullcount.kinds.watch.listening.valve import Valve


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield server


def test_sessions_share_one_judge_and_each_gets_the_alerts_of_its_own_speech(server):
    def alerted(path):
        return [alert.rule for alert in only(Alert, Session(setup, Source(path)).events())]

    def said(word):
        return transcript(*[(word, 10 * n, 10 * n + 1) for n in range(20)]).rename(f"{word}.jsonl")

    with closing(Setup(feature("[timing]\ncooldown_s = 0"))) as setup:
        setup.worker.start([])
        process = setup.worker._child._process.value
        with ThreadPoolExecutor(2) as pool:
            found = list(pool.map(alerted, [said("friday"), said("price")]))
        assert found == [["friday"] * 20, ["price"] * 20]
        assert setup.worker._child._process.value is process


def test_a_recording_keeps_its_place_through_a_pause():
    valve, got = Valve(), []
    lines = valve.holding("abc")
    got.append(next(lines))
    valve.pause()
    with ThreadPoolExecutor(1) as reader:
        rest = reader.submit(got.extend, lines)
        until(rest.running)
        assert got == ["a"]
        valve.pause(False)
    assert got == ["a", "b", "c"]

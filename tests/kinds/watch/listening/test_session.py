from concurrent.futures import ThreadPoolExecutor

import pytest
from support.servers import serving
from support.watching import FRIDAY, PRICE, feature, keyword_model, only, phrases

from fullcount.kinds.watch.events import Alert
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.listening.rule_file import LiveRules
from fullcount.kinds.watch.listening.session import Models, Session
from fullcount.kinds.watch.listening.worker import JudgeChoice, Worker


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = keyword_model
        yield server


@pytest.fixture
def models(server):
    folder = open_folder(feature("[timing]\ncooldown_s = 0"))
    models = Models(folder, Worker(folder, JudgeChoice("openai:tiny", "medium")))
    yield models
    models.close()


def said(count):
    return phrases(*[("the price on friday", 10 * n, 10 * n + 1) for n in range(count)])


def test_sessions_share_one_judge_and_each_gets_the_alerts_of_its_own_rules(models):
    def alerted(rule):
        events = Session(models, LiveRules([rule])).hear_text(said(20))
        return [alert.rule for alert in only(Alert, events)]

    models.worker.start([])
    process = models.worker._child._process.value
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(alerted, [FRIDAY, PRICE])) == [["friday"] * 20, ["price"] * 20]
    assert models.worker._child._process.value is process

import pytest
from support.replaying import SCRIPT, SetJudge


@pytest.fixture
def judge(monkeypatch):
    return SetJudge(monkeypatch)


@pytest.fixture
def replay(evaluate, judge):
    """Evaluate the script's own text on the set judge."""
    return lambda folder, *more: evaluate(folder, *SCRIPT, *more)

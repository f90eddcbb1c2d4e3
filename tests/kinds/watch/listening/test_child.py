import os
import sys

import pytest

from fullcount.core.errors import InputError
from fullcount.engine.child import Child, DiedError

ECHO = """
import os, time
from fullcount.core.errors import InputError

class Echo:
    def answer(self, question):
        print("noise")
        if question == "refuse":
            raise InputError("no")
        if question == "exit":
            os._exit(7)
        if question == "hang":
            time.sleep(600)
        return question
"""


@pytest.fixture
def ask(tmp_path, monkeypatch):
    (tmp_path / "child_echo.py").write_text(ECHO)
    monkeypatch.syspath_prepend(tmp_path)
    from child_echo import Echo

    child = Child(Echo, {"PYTHONPATH": os.pathsep.join(sys.path)})
    yield lambda question, **options: child.call(Echo.answer, question, **options)
    child.close()


def test_a_childs_error_is_raised_here_and_it_answers_on(ask):
    with pytest.raises(InputError, match="no"):
        ask("refuse")
    assert ask(["周五\n", "\ud800"]) == ["周五\n", "\ud800"]


@pytest.mark.parametrize(
    ("question", "patience_s", "how"),
    [("exit", None, "ended with status 7"), ("hang", 0.1, "gave no answer in 0.1 s")],
)
def test_a_child_that_dies_or_hangs_is_reported_and_started_again(ask, question, patience_s, how):
    with pytest.raises(DiedError, match=how):
        ask(question, patience_s=patience_s)
    assert ask("hello") == "hello"


def test_a_child_whose_output_is_unreadable_is_ended(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome!', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("fullcount.engine.child._ENDING_S", 0.1)
    child = Child(dict)
    with pytest.raises(DiedError, match="SIGKILL"):
        child.call(len)
    assert not child.is_running

import pytest

from fullcount.core.errors import InputError
from fullcount.engine.child import Child, DiedError

ECHO = """
import os, time
from fullcount.core.errors import InputError
from fullcount.engine.child import serve

def answer(question):
    print("noise")
    if question == "refuse":
        raise InputError("no")
    if question == "exit":
        os._exit(7)
    if question == "hang":
        time.sleep(600)
    return question

serve(answer)
"""


@pytest.fixture
def child(tmp_path):
    (tmp_path / "echo.py").write_text(ECHO)
    child = Child("echo", environment={"PYTHONPATH": str(tmp_path)})
    yield child
    child.close()


def test_a_childs_error_is_raised_here_and_it_answers_on(child):
    with pytest.raises(InputError, match="no"):
        child.ask("refuse")
    assert child.ask(["周五\n"]) == ["周五\n"]


@pytest.mark.parametrize(
    ("question", "patience_s", "how"),
    [("exit", None, "ended with status 7"), ("hang", 0.1, "gave no answer in 0.1 s")],
)
def test_a_child_that_dies_or_hangs_is_reported_and_started_again(child, question, patience_s, how):
    with pytest.raises(DiedError, match=how):
        child.ask(question, patience_s)
    assert child.ask("hello") == "hello"

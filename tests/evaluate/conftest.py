import json
from pathlib import Path

import pytest
from support.features import intent_folder, labelled, write_lines
from support.servers import intent, serving


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as started:
        yield started


@pytest.fixture
def scripted(server):
    """A feature with a case for each reply, all expecting light.on. "case 0" is the first."""

    def make(replies, settings=""):
        by_text = {f"case {n}": reply for n, reply in enumerate(replies)}
        server.script = lambda asked: by_text.get(asked.text, intent("unknown"))
        return intent_folder([labelled(text, "light.on") for text in by_text], settings, "tiny")

    return make


@pytest.fixture
def function():
    """A plain function that gives each text's listed answer. Rows are (text, expected, got)."""

    def make(rows):
        answers = {text: got for text, _, got in rows}
        Path("f.py").write_text(
            f"import json\nANSWERS = json.loads({json.dumps(answers)!r})\n"
            "def answer(text):\n    return ANSWERS[text]\n"
        )
        write_lines("cases.jsonl", [{"text": text, "expected": e} for text, e, _ in rows])
        return "f.py:answer"

    return make


@pytest.fixture
def marked(function):
    """A plain function with a case for each mark: "+" is right, "-" wrong, and " " left out."""
    return lambda marks: function(
        [
            (f"case {n}", "yes", "yes" if mark == "+" else "no")
            for n, mark in enumerate(marks)
            if mark != " "
        ]
    )

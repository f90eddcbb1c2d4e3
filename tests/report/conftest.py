import json
from pathlib import Path

import pytest
from support.features import write_lines

_DESK = """
kind = "triage"
model = "replay:a.json"
instructions = "Mind the shop."

[categories]
billing = "charges"
shipping = "parcels"

[gate]
accuracy = 0.9

[tools.lookup_order]
description = "the status of an order"
data = "orders.json"
parameters = { order_id = "str" }
"""


def _reply(reply):
    """A category stands for a sound answer that names it."""
    if reply not in ("billing", "shipping"):
        return reply
    return json.dumps({"category": reply, "priority": 3, "summary": "Help.", "needs_human": False})


@pytest.fixture
def desk():
    """A triage feature of (id, text, category) cases. Each keyword is a model's replies by id."""

    def make(cases, **models):
        folder = Path("desk")
        folder.mkdir()
        (folder / "feature.toml").write_text(_DESK)
        (folder / "orders.json").write_text('{"A-1": {"status": "in transit"}}')
        write_lines(
            folder / "cases.jsonl",
            [{"id": id_, "text": text, "expected": {"category": c}} for id_, text, c in cases],
        )
        for name, replies in models.items():
            recorded = {id_: [_reply(one) for one in said] for id_, said in replies.items()}
            (folder / f"{name}.json").write_text(json.dumps({"replies": recorded}))
        return folder

    return make


@pytest.fixture
def echo():
    """The arguments of `eval` for these cases, on a function that answers with its text."""

    def make(cases):
        Path("echoing.py").write_text("def echo(text):\n    return text\n")
        return "echoing.py:echo", "--corpus", write_lines("cases.jsonl", cases)

    return make


@pytest.fixture
def show(browser, cli):
    """Open the latest run's report. It must fetch nothing, and raise no error or dialog."""
    pages, surprises = [], []

    def open_report(**options):
        done = cli("report", "latest")
        assert done.code == 0, done.err
        address = Path(done.out.strip()).resolve().as_uri()
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(10_000)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: surprises.append(what))
        page.on("request", lambda sent: sent.url == address or surprises.append(sent.url))
        page.goto(address)
        page.surprises = surprises
        return page

    yield open_report
    for page in pages:
        page.close()
    assert surprises == []

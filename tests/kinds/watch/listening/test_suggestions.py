"""A suggestion follows its alert, and gives way to the judge."""

import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

from support.servers import Status, serving
from support.watching import by_keyword, feature, only, transcript, until

from fullcount.core.outcome import Outcome
from fullcount.engine.driver import Driver
from fullcount.kinds.folder import declare
from fullcount.kinds.watch.events import Alert, Suggestion
from fullcount.kinds.watch.listening.session import Session, Setup, Source
from fullcount.kinds.watch.listening.suggester import Suggester

ALERT = Alert(rule="r", rule_text="R", quote="q", message=None, score=1, start=0, end=1, at=1,
              window=1)  # fmt: skip


def session(messages):
    def suggestion(alert):
        message = next(messages)
        return message and Suggestion(alert=replace(alert, message=message), at=0)

    setup = Setup(feature())
    setup.worker = Mock(judge=lambda job: (by_keyword(job), 0), suggestion=suggestion)
    return list(Session(setup, Source(transcript(("friday", 0, 1), ("price", 3, 4)))).events())


def test_a_slow_suggestion_holds_up_no_alert():
    actions = session(iter([None] * 6 + ["Wait.", "Ask."]))
    told = only(Alert | Suggestion, actions)
    assert [(one.rule, one.at, one.message) for one in told[:2]] == [
        ("friday", 1.65, None),
        ("price", 4.65, None),
    ]
    assert [(one.alert.rule, one.alert.message) for one in told[2:]] == [
        ("friday", "Wait."),
        ("price", "Ask."),
    ]


def test_a_suggestion_that_fails_is_reported_without_the_servers_words(monkeypatch):
    with serving(monkeypatch, "openai") as server:
        server.script = lambda _: Status(400, "cannot take: the merger")
        suggester = Suggester(Driver(declare(feature()), "openai:tiny", Path()), "en")
        notice = until(lambda: suggester.answer(ALERT))
    assert (notice.kind, notice.reason, notice.window) == ("failed", "message", 1)
    assert notice.detail.endswith("answered 400")


def test_a_suggestion_is_given_up_for_a_window_and_written_again_after_it():
    may_finish = threading.Event()

    def perform(steps, case_id, context):
        until(lambda: context.abandoned.is_set() or may_finish.is_set())
        return Outcome("answered", None if context.abandoned.is_set() else "Wait.", "model")

    suggester = Suggester(SimpleNamespace(perform=perform), "en")
    assert suggester.answer(ALERT) is None
    suggester.halt()
    may_finish.set()
    assert until(lambda: suggester.answer(ALERT)).alert.message == "Wait."

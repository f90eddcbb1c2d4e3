"""A suggestion follows its alert, and gives way to the judge."""

import threading
from types import SimpleNamespace
from unittest.mock import Mock

from support.watching import by_keyword, feature, notices, only, transcript, until

from fullcount.core.outcome import Outcome
from fullcount.kinds.watch.events import Alert, Suggestion
from fullcount.kinds.watch.listening.session import Session, Setup, Source
from fullcount.kinds.watch.listening.suggester import Suggester


def session(answers):
    setup = Setup(feature())
    setup.worker = Mock(judge=lambda job: (by_keyword(job), 0), suggestion=lambda _: next(answers))
    return list(Session(setup, Source(transcript(("friday", 0, 1), ("price", 3, 4)))).events())


def test_a_slow_suggestion_holds_up_no_alert():
    actions = session(iter([None] * 6 + [("Wait.", None), ("Ask.", None)]))
    told = only(Alert | Suggestion, actions)
    assert [(one.rule, one.at, one.message) for one in told[:2]] == [
        ("friday", 1.65, None),
        ("price", 4.65, None),
    ]
    assert [(one.alert.rule, one.alert.message) for one in told[2:]] == [
        ("friday", "Wait."),
        ("price", "Ask."),
    ]


def test_a_suggestion_that_fails_is_reported():
    assert notices(session(iter([(None, "it timed out"), ("Ask.", None)]))) == [
        ("failed", "message", 1)
    ]


def test_a_suggestion_is_given_up_for_a_window_and_written_again_after_it():
    may_finish = threading.Event()

    def perform(steps, case_id, context):
        until(lambda: context.abandoned.is_set() or may_finish.is_set())
        return Outcome("answered", None if context.abandoned.is_set() else "Wait.", "model")

    suggester = Suggester(SimpleNamespace(perform=perform), "en")
    assert suggester.answer("rule", "quote") is None
    suggester.halt()
    may_finish.set()
    assert until(lambda: suggester.answer("rule", "quote")) == ("Wait.", None)

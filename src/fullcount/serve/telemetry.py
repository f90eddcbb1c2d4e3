"""What the server remembers of its calls: counts for Prometheus, and the last few for the page."""

import itertools
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import prometheus_client as prometheus

from fullcount.core import limits
from fullcount.core.context import Context
from fullcount.core.outcome import Outcome
from fullcount.kinds.presenter import Presenter

_KEPT_CALLS = 200
# A longer text is counted, but is not kept: it is no sentence that a person would correct.
_LONGEST_KEPT = 5_000
# As long as a home remembers a conversation.
_FOLLOWS_WITHIN_S = 120
_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


@dataclass(frozen=True, slots=True, eq=False)
class PastCall:
    number: int
    at: float
    text: str
    context: Context
    outcome: Outcome
    refusal: str | None
    # The last few turns of its conversation, oldest first.
    before: Sequence["PastCall"] = ()

    @property
    def needs_a_look(self) -> bool:
        return bool(self.refusal) or not self.outcome.ok or not self.outcome.sure

    def kept(self) -> "PastCall":
        """Without any secret that its text held."""
        text, outcome = self.outcome.kept(self.text)
        return replace(self, text=text, outcome=outcome)


class Telemetry:
    """No text is in a metric. Texts are kept for `recent` alone, and never written anywhere."""

    def __init__(self, waiting: Callable[[], int], in_progress: Callable[[], int]) -> None:
        self._registry = own = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=own)
        counter = partial(prometheus.Counter, namespace="fullcount", registry=own)
        self._gauge = gauge = partial(prometheus.Gauge, namespace="fullcount", registry=own)
        self._calls = counter("calls", "Calls made.", ["stage", "status", "intent"])
        timer = partial(prometheus.Histogram, namespace="fullcount", registry=own)
        self._seconds = timer(
            "call_seconds", "From arrival to answer.", ["stage"], buckets=_BUCKETS_S
        )
        self._refusals = counter("refusals", "Actions declined.", ["reason"])
        self.rejected = counter("rejected", "Requests turned away.", ["cause"])
        self.reloads = counter("reloads", "Edits to the folder.", ["result"])
        gauge("queue_length", "Calls waiting for the language model.").set_function(waiting)
        gauge("calls_in_progress", "Calls begun.").set_function(in_progress)
        self._conversations = OrderedDict[str, PastCall]()
        self._numbers = itertools.count(1)
        # Apart, so that a flood of good calls does not push out the few that went wrong.
        self._recent = {kept: deque[PastCall](maxlen=_KEPT_CALLS // 2) for kept in (True, False)}

    def add(
        self, text: str, context: Context, outcome: Outcome, presenter: Presenter, seconds: float
    ) -> PastCall:
        refusal = presenter.refusal(outcome)
        self._calls.labels(outcome.stage, outcome.status, presenter.label(outcome)).inc()
        self._seconds.labels(outcome.stage).observe(seconds)
        if refusal:
            self._refusals.labels(refusal).inc()
        now, before = time.time(), list[PastCall]()
        last = self._conversations.pop(context.conversation or "", None)
        if last and now - last.at <= _FOLLOWS_WITHIN_S:
            before = [*last.before, replace(last, before=())][-limits.EARLIER.most :]
        call = PastCall(next(self._numbers), now, text, context, outcome, refusal, before)
        if len(text) <= _LONGEST_KEPT:
            self._recent[call.needs_a_look].append(call.kept())
            if context.conversation:
                self._conversations[context.conversation] = call.kept()
                if len(self._conversations) > _KEPT_CALLS:
                    self._conversations.popitem(last=False)
        return call

    def show_link(self, states: Sequence[str], now: Callable[[], str]) -> None:
        about = "1 for the state of the link to Home Assistant."
        link = self._gauge("home_assistant", about, ["state"])
        for state in states:
            link.labels(state).set_function(lambda state=state: now() == state)  # type: ignore[misc]

    def recent(self) -> list[PastCall]:
        """Those that were declined, unsure or unanswered first; and within each, the newest."""
        return [*reversed(list(self._recent[True])), *reversed(list(self._recent[False]))]

    def metrics(self) -> bytes:
        return prometheus.generate_latest(self._registry)

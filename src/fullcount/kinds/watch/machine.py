"""The watcher: events and the time go in, and actions come out. It does no I/O."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fullcount.core.speech import Cuts, Final, Partial, Silence
from fullcount.core.text import fold
from fullcount.kinds.watch import events, quotes, windows, wording
from fullcount.kinds.watch.alerts import AlertFilter, suppressed
from fullcount.kinds.watch.events import Action, Alert, Decided, Job, Notice, Ruling
from fullcount.kinds.watch.rules import Rule
from fullcount.kinds.watch.settings import Pace
from fullcount.kinds.watch.windows import Window

_WHY_DROPPED = {
    "queue_full": "the judge is behind, and the queue is full",
    "stale": "it waited so long that any alert would be stale",
    "worker": "the judge's worker died on it",
    "unexecuted": "the judge's worker is dead",
}
# The quickest of this many windows is taken as the judge's time, so one slow one drops no other.
_TIMED_WINDOWS = 3


class _Busy(NamedTuple):
    job: Job
    began: float


class Machine:
    """Every window that closes is either decided or reported as dropped, once, oldest first."""

    def __init__(
        self, rules: Sequence[Rule], cuts: Cuts, pace: Pace, me: str | None = None
    ) -> None:
        self.rules, self._pace, self._me, self.now = tuple(rules), pace, me, 0.0
        # These rules are still judged, and their alerts are suppressed.
        self.muted = frozenset[str]()
        self._buffer, self._filter = windows.Buffer(cuts), AlertFilter(pace)
        self._queue: deque[Window] = deque()
        self._busy: _Busy | None = None
        self._lost: events.JudgeLost | None = None
        # The last window, if the next one is to be judged with it.
        self._earlier: Decided | None = None
        self._last: Window | None = None
        self._took = deque([0.0], maxlen=_TIMED_WINDOWS)
        self._has_ended = False

    @property
    def is_idle(self) -> bool:
        return not self._queue and not self._busy

    @property
    def is_done(self) -> bool:
        return self._has_ended and self.is_idle

    def next_deadline(self) -> float | None:
        """When to send a Tick, unless something else happens first."""
        stale = (window.end + self._pace.stale_s for window in self._queue)
        return min(filter(None, (self._buffer.deadline, *stale)), default=None)

    def receive(self, event: events.Event, now: float) -> list[Action]:
        self.now = now
        return [
            *self._take(event, now),
            *self._expire(now),
            *self._dispatch(now),
            *self._finish(now),
        ]

    def _take(self, event: events.Event, now: float) -> Iterator[Action]:
        match event:
            case Partial() | Final() | Silence() if not self._has_ended:
                yield from self._enqueue(self._buffer.hear(event), now)
            case events.Ended():
                self._has_ended = True
                yield from self._enqueue(self._buffer.close(), now)
            case events.Judged(rulings) if self._busy:
                busy, self._busy = self._busy, None
                self._took.append(now - busy.began)
                yield from self._decide(busy, rulings, now)
            case events.JudgeLost(reason, for_good):
                self._lost = event
                then = "it is not started again" if for_good else "starting it again"
                yield Notice(kind="worker", reason="died", detail=f"{reason}; {then}", at=now)
                if self._busy:
                    yield _dropped(self._busy.job.window, "worker", now)
                self._busy = None
            case events.JudgeBack():
                self._lost = None
                yield Notice(kind="worker", reason="restarted", detail="the judge is back", at=now)
            case events.NewRules(rules) if tuple(rules) != self.rules:
                unread = wording.notes(rule for rule in rules if rule not in self.rules)
                self.rules, self._earlier = tuple(rules), None
                detail = "; ".join([f"the rules changed; there are now {len(rules)}", *unread])
                yield Notice(kind="rules", reason="changed", detail=detail, at=now)
            case Notice() | events.Suggestion():
                yield replace(event, at=now)

    def _enqueue(self, closed: Sequence[Window], now: float) -> Iterator[Action]:
        for window in closed:
            yield events.Closed(window=window, at=now)
            self._queue.append(window)
            yield from self._dispatch(now)
            if len(self._queue) > self._pace.queue:
                # The oldest, whose alert would be worth least.
                yield _dropped(self._queue.popleft(), "queue_full", now)

    def _expire(self, now: float) -> Iterator[Action]:
        if (due := self._buffer.deadline) is not None and now >= due:
            yield from self._enqueue(self._buffer.close(), now)
        for window in [one for one in self._queue if now >= one.end + self._pace.stale_s]:
            self._queue.remove(window)
            yield _dropped(window, "stale", now)

    def _dispatch(self, now: float) -> Iterator[Action]:
        while self._queue and self._lost and self._lost.for_good:
            yield _dropped(self._queue.popleft(), "unexecuted", now)
        if not self._queue or self._busy or self._lost:
            return
        # Else a judge that is behind would spend all its time on alerts that come just too late.
        ready = now + min(self._took)
        while len(self._queue) > 1 and ready > self._queue[0].end + self._pace.stale_s:
            yield _dropped(self._queue.popleft(), "stale", now)
        window, earlier, self._earlier = self._queue.popleft(), self._earlier, None
        before, self._last = self._last, window
        job = Job(window=window, rules=self.rules, is_mine=self._is_mine(window))
        is_next = before is not None and before.number == window.number - 1
        if before and is_next and before.speaker != window.speaker:
            is_answer = job.is_mine and window.start - before.end <= self._pace.carry_s
            if is_answer and not self._is_mine(before):
                job = replace(job, after="".join(quotes.sentences(before.text)[-1:]))
        elif earlier and earlier.job.window.number == window.number - 1:
            # Its own text alone, and not what it was given, so that nothing piles up.
            since, most = window.start - self._pace.carry_s, self._pace.carry_characters
            carried = windows.tail(earlier.job.window, since, most)
            job = replace(job, carried=carried, settled=tuple(earlier.alerts) if carried else ())
        self._busy = _Busy(job, now)
        yield job

    def _is_mine(self, window: Window) -> bool:
        """Words that nobody is named for may be mine."""
        return not (self._me and window.speaker) or fold(window.speaker) == fold(self._me)

    def _finish(self, now: float) -> Iterator[Notice]:
        """A deferred window waits for the next one, and after the last window none will come."""
        if self.is_done and (last := self._earlier) and _deferred(last):
            self._earlier, number = None, last.job.window.number
            rules = ", ".join(_deferred(last))
            detail = f"the speech ended in mid-sentence, so window {number} is undecided on {rules}"
            yield Notice(kind="deferred", reason="ended", detail=detail, at=now, window=number)

    def _decide(self, busy: _Busy, rulings: Sequence[Ruling], now: float) -> Iterator[Action]:
        job, asked = busy.job, {rule.id: rule for rule in busy.job.rules}
        by_rule = {ruling.rule: ruling for ruling in rulings if ruling.rule in asked}
        alerts = {}
        for name, ruling in by_rule.items():
            if ruling.decision != "alert":
                continue
            if quote := quotes.locate(ruling.quote, job.pieces(name)):
                alerts[name] = Alert(
                    rule=name, rule_text=asked[name].text, quote=quote.text,
                    message=ruling.message, score=ruling.score, start=quote.start,
                    end=quote.end, at=now, window=job.window.number, speaker=job.window.speaker,
                )  # fmt: skip
            else:
                reason = "the quote is not in the transcript"
                by_rule[name] = replace(ruling, decision="invalid", reason=reason)
        decided = Decided(
            job=job, began=busy.began, at=now, rulings=tuple(by_rule.values()), alerts=alerts
        )
        yield decided
        if job.rules is self.rules and (_deferred(decided) or job.window.pieces[-1].closes):
            self._earlier = decided
        for ruling in decided.rulings:
            if ruling.decision in events.FAILURES:
                yield _failed(job.window.number, ruling, now)
        for name, alert in sorted(alerts.items(), key=lambda item: item[1].start):
            if asked[name] not in self.rules:
                yield suppressed(alert, "rules_changed", "the rule changed while it was judged")
            elif name in self.muted:
                yield suppressed(alert, "muted", "the rule is muted")
            else:
                yield self._filter.admit(alert)


def _deferred(decided: Decided) -> list[str]:
    return [ruling.rule for ruling in decided.rulings if ruling.decision == "defer"]


def _dropped(window: Window, reason: str, now: float) -> Notice:
    which = f"window {window.number} ({window.start:.0f} to {window.end:.0f} s)"
    detail = f"{which} was not judged: {_WHY_DROPPED[reason]}"
    return Notice(kind="dropped", reason=reason, detail=detail, at=now, window=window.number)


def _failed(window: int, ruling: Ruling, now: float) -> Notice:
    why = ruling.reason
    if ruling.discreet_reason:
        why = f"{ruling.discreet_reason.rstrip('.')}; `fullcount ask` shows the whole error"
    detail = f"window {window} has no ruling on {ruling.rule}: {why}"
    return Notice(
        kind="failed", reason=ruling.decision, detail=detail, at=now, window=window,
        rule=ruling.rule,
    )  # fmt: skip

"""Have the language model's suggestion follow each alert, while the judge has nothing to do."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fullcount.kinds.watch.events import Action, Alert, Event, Notice, Suggestion
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.listening.driver import Clock
from fullcount.kinds.watch.listening.worker import Worker

_POLL_S = 0.05


class Suggesting:
    """A clock that also reports each suggestion, once it has been written."""

    def __init__(self, clock: Clock, worker: Worker) -> None:
        self.submit, self._clock, self._worker = clock.submit, clock, worker
        self._waiting: deque[Alert] = deque()
        self._now = 0.0

    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        if is_idle and (written := self._written()):
            return written, self._now
        event, self._now = self._clock.wait(deadline, is_idle)
        return event, self._now

    def following(self, actions: Iterable[Action | Timed]) -> Iterator[Action | Timed]:
        """`actions`, and then the suggestions that are still owed."""
        for action in actions:
            if isinstance(action, Alert) and self._worker.suggests:
                self._waiting.append(action)
            yield action
        while self._waiting:
            if written := self._written():
                yield written
            else:
                time.sleep(_POLL_S)

    def _written(self) -> Suggestion | Notice | None:
        if not self._waiting or not (answer := self._worker.suggestion(self._waiting[0])):
            return None
        alert, (message, reason) = self._waiting.popleft(), answer
        if message:
            return Suggestion(alert=replace(alert, message=message), at=self._now)
        return Notice(
            kind="failed", reason="message", at=self._now, window=alert.window, rule=alert.rule,
            detail=f"the alert for {alert.rule} has no message: {reason}",
        )  # fmt: skip

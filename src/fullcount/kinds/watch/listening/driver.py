"""Drive the watcher. A live session and a replay differ only in their Clock."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from fullcount.core.speech import Final, Partial
from fullcount.kinds.watch.events import Action, Ended, Event, Job, Judged, JudgeLost, Tick
from fullcount.kinds.watch.files.transcript import Timed
from fullcount.kinds.watch.machine import Machine

# What a judge gives for a window, and how many seconds after being asked, in order.
Answers = Iterable[tuple[Event, float]]


class Clock(Protocol):
    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        """The next event and its time, or a Tick no later than the deadline."""

    def submit(self, job: Job, now: float) -> None:
        """Have a window judged. The result comes as an event."""


def drive(
    machine: Machine, clock: Clock, news: Callable[[], Iterable[Event]] = tuple
) -> Iterator[Action | Timed]:
    """All that is heard and all that the watcher reports, until the speech has been judged.

    Whatever `news` has is received before the clock's next event.
    """
    while not machine.is_done:
        coming, now = clock.wait(machine.next_deadline(), machine.is_idle)
        for event in (*news(), coming):
            if isinstance(event, Partial | Final):
                yield Timed(now, event)
            for action in machine.receive(event, now):
                if isinstance(action, Job):
                    clock.submit(action, now)
                else:
                    yield action


class AudioClock:
    """It never waits. The judge's measured time moves it on, so a queue builds as it would live."""

    def __init__(
        self, timeline: Iterable[tuple[float, Event]], judge: Callable[[Job], Answers]
    ) -> None:
        self._timeline, self._judge = iter(timeline), judge
        self._coming: tuple[float, Event] | None = None
        self._answers: list[tuple[float, Event]] = []
        self._now = self._heard_at = 0.0

    def submit(self, job: Job, now: float) -> None:
        self._answers += [(now + seconds, event) for event, seconds in self._judge(job)]

    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        self._coming = self._coming or next(self._timeline, (self._heard_at, Ended()))
        due = math.inf if deadline is None else deadline
        event: Event
        if self._answers and self._answers[0][0] <= min(due, self._coming[0]):
            at, event = self._answers.pop(0)
        elif due < self._coming[0]:
            at, event = due, Tick()
        else:
            at, event = self._coming
            self._heard_at = at
            self._coming = (math.inf, Tick()) if isinstance(event, Ended) else None
        self._now = max(self._now, at)
        return event, self._now


def once(judge: Callable[[Job], tuple[Judged | JudgeLost, float]]) -> Callable[[Job], Answers]:
    """A judge that is not started again if it dies."""

    def answers(job: Job) -> Answers:
        result, seconds = judge(job)
        return [
            (JudgeLost(result.reason, True) if isinstance(result, JudgeLost) else result, seconds)
        ]

    return answers

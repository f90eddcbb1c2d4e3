"""The real clock: audio, the recogniser and the judge each run on a thread of their own."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fullcount.core.threads import in_background
from fullcount.kinds.watch.events import Ended, Event, Job, Tick
from fullcount.kinds.watch.listening.valve import Valve

Item = TypeVar("Item")
# Each wait is cut this short, so that a request to stop is seen.
POLL_S = 0.05
_HURRY_S = 0.001


class LiveClock:
    """Its time is the audio's: it holds while the source stalls.

    With `hurries`, it also skips ahead while nothing is being worked on, for a source that comes
    faster than speech. Shutting `valve` ends the source. `speed` is for tests.
    """

    def __init__(
        self,
        judge: Callable[[Job], Iterable[Event]],
        valve: Valve,
        *,
        hurries: bool = False,
        speed: float = 1.0,
    ) -> None:
        self._judge, self._valve, self._hurries, self._speed = judge, valve, hurries, speed
        self._events: queue.Queue[Event | BaseException] = queue.Queue()
        self._judging = ThreadPoolExecutor(1, "judge")
        self._lock = threading.Lock()
        self._origin, self._ceiling = time.monotonic(), 0.0
        self._is_idle, self._newest, self._taken = False, 0.0, 0.0

    def now(self) -> float:
        with self._lock:
            return min((time.monotonic() - self._origin) * self._speed, self._ceiling)

    @property
    def unheard_s(self) -> float:
        """How much has come since the last item that `paced` gave."""
        return self._newest - self._taken

    def post(self, event: Event | BaseException) -> None:
        with self._lock:
            self._is_idle = False
            self._events.put(event)

    def submit(self, job: Job, now: float) -> None:
        self._judging.submit(self._post_all, self._judge(job))

    def wait(self, deadline: float | None, is_idle: bool) -> tuple[Event, float]:
        with self._lock:
            self._is_idle = is_idle and self._events.empty()
        left = POLL_S if deadline is None else (deadline - self.now()) / self._speed
        try:
            event = self._events.get(timeout=max(min(left, POLL_S), 0))
        except queue.Empty:
            event = Tick()
        self._is_idle = False
        if isinstance(event, BaseException):
            raise event
        return event, self.now()

    def listen(self, events: Iterable[Event]) -> None:
        """Post these from a thread of their own, and then the end."""

        def all_of() -> Iterator[Event]:
            yield from events
            self._run_until(float("inf"))
            yield Ended()

        in_background(lambda: self._post_all(all_of()))

    def paced(self, timed: Iterable[tuple[float, Item]]) -> Iterator[tuple[float, Item]]:
        """Each item once its time has come. The source is read on while an item is worked on."""
        # None ends it. A reader that falls behind throws audio away quickly, so this stays short.
        due: queue.Queue[tuple[float, Item] | BaseException | None] = queue.Queue()

        def read() -> None:
            try:
                for at, item in timed:
                    self._run_until(at + 1.0)
                    self._reach(at, lambda: not due.unfinished_tasks)
                    if self._valve.is_shut:
                        break
                    self._newest = at
                    due.put((at, item))
                due.put(None)
            except BaseException as error:
                due.put(error)

        in_background(read)
        while True:
            try:
                found = due.get(timeout=POLL_S)
            except queue.Empty:
                if not self._valve.is_shut:
                    continue
                found = None
            if isinstance(found, BaseException):
                raise found
            if found is None:
                self._run_until(float("inf"))
                return
            self._taken = found[0]
            yield found
            due.task_done()

    def close(self) -> None:
        """It waits for the judge, which a later session must not meet in mid-answer."""
        self._valve.shut()
        self._judging.shutdown(cancel_futures=True)

    def _reach(self, at: float, is_free: Callable[[], bool]) -> None:
        while (left := at - self.now()) > 0 and not self._valve.is_shut:
            if self._hurries and is_free() and self._is_idle:
                with self._lock:
                    self._origin -= left / self._speed
            else:
                time.sleep(min(left / self._speed, _HURRY_S if self._hurries else POLL_S))

    def _run_until(self, ceiling: float) -> None:
        """Time spent held at the old ceiling is not counted."""
        with self._lock:
            self._origin = max(self._origin, time.monotonic() - self._ceiling / self._speed)
            self._ceiling = max(self._ceiling, ceiling)

    def _post_all(self, events: Iterable[Event]) -> None:
        try:
            for event in events:
                self.post(event)
        except BaseException as error:
            self.post(error)

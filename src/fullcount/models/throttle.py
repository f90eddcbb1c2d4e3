"""Ask a busy server less often."""

import math
import threading
import time
from collections import deque

# How many rounds of requests a busy server has to take before it is sent one more at a time.
_CALM_ROUNDS = 4


class Throttle:
    """Once a server says that it is busy, every thread waits, and fewer then ask at a time.

    Waiting alone would send them all back at once, until the unlucky ones ran out of retries.
    """

    def __init__(self) -> None:
        self._changed, self._queue = threading.Condition(), deque[object]()
        self._asking, self._most, self._not_before = 0, math.inf, 0.0

    def enter(self, deadline: float) -> bool:
        """Take a turn, in the order of asking, unless there is none before the deadline."""
        with self._changed:
            self._queue.append(mine := object())
            try:
                while True:
                    now = time.monotonic()
                    has_room = self._queue[0] is mine and self._asking + 1 <= self._most
                    if has_room and now >= self._not_before:
                        self._asking += 1
                        return True
                    if max(now, self._not_before) >= deadline:
                        return False
                    until = self._not_before if now < self._not_before else deadline
                    self._changed.wait(min(until - now, threading.TIMEOUT_MAX))
            finally:
                self._queue.remove(mine)
                self._changed.notify_all()

    def hold(self, seconds: float) -> None:
        with self._changed:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def leave(self, *, was_busy: bool) -> None:
        with self._changed:
            self._asking -= 1
            if was_busy:
                self._most = max(1, min(self._most, self._asking))
            else:
                self._most += 1 / (_CALM_ROUNDS * self._most)
            self._changed.notify_all()

"""The valve on a session's source, by which any thread can pause it, end it, or see its level."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.speech import CHUNK, RATE

Item = TypeVar("Item")

# The meter's range.
_FLOOR_DB = -60.0


class Valve:
    """While it is paused, nothing is read."""

    def __init__(self) -> None:
        # From 0 to 1, and for how long the source has given nothing but zeros.
        self.level, self.silent_s = 0.0, 0.0
        self.is_paused = self.is_shut = False
        # What the source raised. It is held back until all that came before has been judged.
        self.error: Exception | None = None
        self._changed = threading.Condition()

    def pause(self, is_paused: bool = True) -> None:
        with self._changed:
            self.is_paused = is_paused
            self._changed.notify_all()

    def shut(self) -> None:
        self.is_shut = True
        self.pause(False)

    def holding(self, items: Iterable[Item]) -> Iterator[Item]:
        """A source that keeps its place through a pause, as a recording does."""
        try:
            for item in items:
                if not self._waited():
                    break
                if isinstance(item, np.ndarray):
                    self._measure(item)
                yield item
        except Exception as error:
            self.error = error

    def reopening(
        self, opened: Callable[[], Iterable[Floats]], silence_s: float
    ) -> Iterator[Floats]:
        """A microphone, which is closed during a pause.

        Just over `silence_s` of silence stands for the pause, so the last words are judged at once.
        """
        silence = [np.zeros(CHUNK, np.float32)] * (math.ceil(silence_s * RATE / CHUNK) + 3)
        try:
            while self._waited():
                for chunk in opened():
                    if self.is_paused or self.is_shut:
                        break
                    self._measure(chunk)
                    yield chunk
                yield from silence
        except Exception as error:
            self.error = error

    def _waited(self) -> bool:
        """Whether it is open, once any pause is over."""
        with self._changed:
            self._changed.wait_for(lambda: self.is_shut or not self.is_paused)
        return not self.is_shut

    def _measure(self, chunk: Floats) -> None:
        power = float(np.square(chunk).mean())
        self.level = min(max(1 - 10 * math.log10(power) / _FLOOR_DB, 0), 1) if power else 0.0
        self.silent_s = 0.0 if power else self.silent_s + len(chunk) / RATE

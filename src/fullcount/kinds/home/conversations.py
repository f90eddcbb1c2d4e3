"""The last turn of each conversation, for a short while."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fullcount.core.forks import PerProcess
from fullcount.kinds.home.request import Request

# After this long, "it" is more likely someone else's first sentence than a follow-up.
KEPT_S = 120
MOST = 1000


@dataclass(frozen=True)
class Turn:
    requests: Sequence[Request]
    # The ids of what was acted on, or else of what the reply offered.
    things: Sequence[str]
    # Which request the reply asked about, if it asked.
    open_request: int | None = None


class Conversations:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, PerProcess(threading.Lock)
        self._turns = OrderedDict[str, tuple[float, Turn]]()

    def take(self, conversation: str | None) -> Turn | None:
        """A turn serves only the next one, so a refusal in between ends the thread."""
        with self._lock.value:
            at, turn = self._turns.pop(conversation or "", (0.0, None))
        return turn if self._clock() - at <= KEPT_S else None

    def keep(self, conversation: str | None, turn: Turn | None) -> None:
        if conversation and turn:
            with self._lock.value:
                self._turns[conversation] = self._clock(), turn
                while len(self._turns) > MOST:
                    self._turns.popitem(last=False)

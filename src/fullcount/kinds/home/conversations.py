"""The last turn of each conversation, for a short while."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fullcount.core.forks import PerProcess
from fullcount.kinds.home.frame import Frame
from fullcount.kinds.home.plan import Plan

# After this long, "it" is more likely someone else's first sentence than a follow-up.
KEPT_S = 120
# How long a yes may take.
CONFIRMED_WITHIN_S = 30
MOST = 1000


@dataclass(frozen=True)
class Pending:
    """Calls that wait for a yes."""

    plans: Sequence[Plan]
    calls: Sequence[Mapping[str, Any]]
    # What was asked, and what is to be said once they are made.
    question: str
    reply: str
    # On the conversations' clock.
    until: float


@dataclass(frozen=True)
class Turn:
    frames: Sequence[Frame]
    # The ids of what was acted on, or else of what the reply offered.
    things: Sequence[str]
    # Which frame the reply asked about, if it asked.
    open_frame: int | None = None
    text: str = ""
    pending: Pending | None = None


class Conversations:
    def __init__(self, clock: Callable[[], float] = lambda: time.monotonic()) -> None:
        self.clock, self._lock = clock, PerProcess(threading.Lock)
        self._turns = OrderedDict[str, tuple[float, Turn]]()

    def take(self, conversation: str | None) -> Turn | None:
        """A turn serves only the next one, so a refusal in between ends the thread."""
        with self._lock.value:
            at, turn = self._turns.pop(conversation or "", (0.0, None))
        return turn if self.clock() - at <= KEPT_S else None

    def keep(self, conversation: str | None, turn: Turn | None) -> None:
        if conversation and turn:
            with self._lock.value:
                self._turns[conversation] = self.clock(), turn
                while len(self._turns) > MOST:
                    self._turns.popitem(last=False)

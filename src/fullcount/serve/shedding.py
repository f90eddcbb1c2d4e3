"""Whose calls to turn away unread while the language model has more than it can take.

Only the fast stage can tell whether a call needs the model, and it takes longest over those that
do. So a flood of them would fill the processor just to be refused, and hold up every quick call.
"""

import math
import time
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

from fullcount.core import limits

# A refusal counts against its machine for as long as its Retry-After.
_COUNTS_FOR_S = 1
# So many of the default encoders' slowest readings take about a fifth of a core.
_MOST_REFUSALS = 5


class Caller(NamedTuple):
    # Its address, with the protocol, as Home Assistant may share a machine with a busy client.
    machine: Hashable
    connection: Hashable
    # Returns when the caller has gone.
    left: Callable[[], Awaitable[object]]


class Shedding:
    def __init__(self) -> None:
        # When the model's queue refused a call that the fast stage had read, and whose.
        self._refusals = deque[tuple[float, Hashable]](maxlen=limits.CALLS.most)
        self._was_quick = OrderedDict[Hashable, bool]()

    def allowance(self, caller: Caller) -> float:
        """How many calls more than the model has room for may be in progress with this one."""
        if self._was_quick.get(caller.connection):
            return math.inf
        since = time.monotonic() - _COUNTS_FOR_S
        refusals = sum(at > since and machine == caller.machine for at, machine in self._refusals)
        if not refusals:
            return math.inf
        return 1 if refusals < _MOST_REFUSALS else 0

    def note_refusal(self, caller: Caller) -> None:
        self._refusals.append((time.monotonic(), caller.machine))
        self.note(caller, was_quick=False)

    def note(self, caller: Caller, *, was_quick: bool) -> None:
        self._was_quick[caller.connection] = was_quick
        self._was_quick.move_to_end(caller.connection)
        if len(self._was_quick) > limits.CONNECTIONS.most:
            self._was_quick.popitem(last=False)

"""The confidence from which answers are as often right as was promised, on new texts too.

Out-of-sample answers are taken from the most confident down, and a bet is kept running that they go
wrong less often than the promise allows. If they do not, the stake is a supermartingale, and by
Ville's inequality it ever reaches 1 / (1 - CERTAINTY) with a chance of 1 - CERTAINTY at most. So
every bar can be looked at, and the lowest at which the stake is that high can be taken.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

CERTAINTY = 0.9
# The stake is shared between bets that the rate of mistakes is these parts of what is allowed.
_BETS = np.array([0.1, 0.3, 0.5, 0.7, 0.85])


def bar(confidence: NDArray[Any], is_right: NDArray[Any], precision: float) -> float:
    """The lowest that keeps the promise, or infinity if none can be shown to."""
    order = np.argsort(-confidence, kind="stable")
    ranked, right = confidence[order], np.cumsum(is_right[order])
    is_shown = _is_shown(right, np.arange(1, len(order) + 1) - right, precision)
    # No bar can part answers of equal confidence.
    ends = np.flatnonzero(is_shown & (np.diff(ranked, append=-1) < 0))
    return float(ranked[ends[-1]]) if len(ends) else math.inf


def examples_needed(precision: float) -> int | None:
    """So many that the surer half could show it, if none of those were wrong. None shows 100%."""
    if precision >= 1:
        return None
    right = np.arange(math.ceil(10 / (1 - precision)))
    return 2 * int(np.argmax(_is_shown(right, np.zeros_like(right), precision)))


def _is_shown(right: NDArray[Any], wrong: NDArray[Any], precision: float) -> NDArray[np.bool_]:
    if_right = np.log((1 - _BETS * (1 - precision)) / precision)
    stakes = np.outer(right, if_right) + np.outer(wrong, np.log(_BETS))
    stake = np.logaddexp.reduce(stakes, axis=1) - math.log(len(_BETS))
    return np.asarray(stake >= -math.log(1 - CERTAINTY))

"""Turn leave-one-out scores into the bars that an answer has to clear."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats

# Few examples say little about precision, so the bar stays within these.
_MARGIN_BOUNDS = (0.15, 0.7)
LOWEST_FLOOR = 0.2
_FLOOR_BOUNDS = (LOWEST_FLOOR, 0.4)
# The share of right answers given up so that text unlike any example is refused.
_GIVEN_UP = 0.03


def lead(scores: Floats) -> tuple[int, float, float]:
    """The best label, its score, and its margin over the next."""
    if len(scores) == 1:
        return 0, float(scores[0]), float(scores[0])
    second, best = np.argpartition(scores, -2)[-2:]
    return int(best), float(scores[best]), float(scores[best] - max(scores[second], 0))


def margin_for(scores: Floats, labels: NDArray[Any], precision: float) -> float:
    """The lowest margin at which the answers are right at least `precision` of the time."""
    leads = np.array([lead(row) for row in scores]).reshape(-1, 3)
    order = np.argsort(-leads[:, 2])
    right = np.cumsum((leads[:, 0] == labels)[order]) / np.arange(1, len(order) + 1)
    enough = np.flatnonzero(right >= precision)
    return float(np.clip(leads[order[enough[-1]], 2] if len(enough) else 1, *_MARGIN_BOUNDS))


def floor_for(scores: Floats, labels: NDArray[Any]) -> float:
    """The score under which a text is taken to be none of the labels."""
    right = scores.max(axis=1)[scores.argmax(axis=1) == labels]
    return float(np.clip(np.quantile(right, _GIVEN_UP) if len(right) else 0, *_FLOOR_BOUNDS))

"""Turn leave-one-out scores into probabilities, and the bars that an answer has to clear."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.engine.fast import descent

# Few examples say little about precision, so the bar stays within these.
_MARGIN_BOUNDS = (0.15, 0.7)
LOWEST_FLOOR = 0.2
_FLOOR_BOUNDS = (LOWEST_FLOOR, 0.4)
# The share of right answers given up so that text unlike any example is refused.
_GIVEN_UP = 0.03
# The weights of a confidence for a feature with few examples, and how far each is expected to
# stray. Fits on four public sets of intents and tickets fell within one such step.
_USUAL_WEIGHTS, _USUAL_SPREAD = np.array([9.0, 1.0, -0.4]), np.array([4.0, 2.0, 1.0])
_ITERATIONS = 100


@dataclass(frozen=True)
class Confidence:
    """The probability that the best label is right, by logistic regression on its lead."""

    per_margin: float
    per_score: float
    base: float

    def __call__(self, score: float, margin: float) -> float:
        return float(_logistic(self.per_margin * margin + self.per_score * score + self.base))

    @classmethod
    def fitted(cls, scores: Floats, labels: NDArray[Any]) -> "Confidence":
        """`scores` are out of sample."""
        best, score, margin = _leads(scores).T
        inputs, is_right = np.column_stack([margin, score, np.ones(len(best))]), best == labels

        def loss(weights: descent.Vector) -> tuple[float, descent.Vector]:
            odds, strayed = inputs @ weights, (weights - _USUAL_WEIGHTS) / _USUAL_SPREAD
            value = np.logaddexp(0, np.where(is_right, -odds, odds)).sum() + strayed @ strayed / 2
            return value, inputs.T @ (_logistic(odds) - is_right) + strayed / _USUAL_SPREAD

        return cls(*descent.minimise(loss, _USUAL_WEIGHTS, _ITERATIONS).tolist())


def lead(scores: Floats) -> tuple[int, float, float]:
    """The best label, its score, and its margin over the next."""
    if len(scores) == 1:
        return 0, float(scores[0]), float(scores[0])
    second, best = np.argpartition(scores, -2)[-2:]
    return int(best), float(scores[best]), float(scores[best] - max(scores[second], 0))


def margin_for(scores: Floats, labels: NDArray[Any], precision: float) -> float:
    """The lowest margin at which the answers are right at least `precision` of the time."""
    leads = _leads(scores)
    order = np.argsort(-leads[:, 2])
    right = np.cumsum((leads[:, 0] == labels)[order]) / np.arange(1, len(order) + 1)
    enough = np.flatnonzero(right >= precision)
    return float(np.clip(leads[order[enough[-1]], 2] if len(enough) else 1, *_MARGIN_BOUNDS))


def floor_for(scores: Floats, labels: NDArray[Any]) -> float:
    """The score under which a text is taken to be none of the labels."""
    right = scores.max(axis=1)[scores.argmax(axis=1) == labels]
    return float(np.clip(np.quantile(right, _GIVEN_UP) if len(right) else 0, *_FLOOR_BOUNDS))


def _leads(scores: Floats) -> NDArray[Any]:
    return np.array([lead(row) for row in scores]).reshape(-1, 3)


def _logistic(odds: Any) -> Any:
    return (1 + np.tanh(odds / 2)) / 2

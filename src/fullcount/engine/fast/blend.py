"""Weigh several readings of a text into one probability for each label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.engine.fast import descent

# How far a weight, and a label's own leaning, are expected to stray from where they start.
_WEIGHT_SPREAD, _LEANING_SPREAD = 4.0, 1.0
_ITERATIONS = 200


@dataclass(frozen=True)
class Blend:
    """A multinomial logistic regression, with one weight a reading and one leaning a label."""

    weights: NDArray[Any]
    leanings: NDArray[Any]

    def odds(self, readings: NDArray[Any]) -> NDArray[Any]:
        """Log-probabilities. The last two axes of `readings` are the labels and the readings."""
        found = np.einsum("...r,r->...", readings, self.weights) + self.leanings
        return np.asarray(found - np.logaddexp.reduce(found, axis=-1, keepdims=True))

    @classmethod
    def fitted(cls, readings: NDArray[Any], truth: NDArray[Any], usual: NDArray[Any]) -> "Blend":
        """`readings` are out of sample. `usual` are the weights that few examples leave alone."""
        count, labels, rows = len(usual), readings.shape[1], np.arange(len(truth))
        start = np.concatenate([usual, np.zeros(labels)])
        spread = np.repeat([_WEIGHT_SPREAD, _LEANING_SPREAD], [count, labels])

        def loss(point: descent.Vector) -> tuple[float, descent.Vector]:
            odds, strayed = cls(*np.split(point, [count])).odds(readings), (point - start) / spread
            errors = np.exp(odds)
            errors[rows, truth] -= 1
            slope = np.concatenate([np.einsum("nl,nlr->r", errors, readings), errors.sum(axis=0)])
            return strayed @ strayed / 2 - odds[rows, truth].sum(), slope + strayed / spread

        return cls(*np.split(descent.minimise(loss, start, _ITERATIONS), [count]))

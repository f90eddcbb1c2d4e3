"""Minimise a smooth convex function, by L-BFGS. SciPy would add a third to the installation."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[Any]

_KEPT_STEPS = 5
# A step is taken if it gains this share of what its slope promised (Armijo's rule).
_ENOUGH = 1e-4
_MOST_HALVINGS = 30
_FLAT = 1e-5


def minimise(
    objective: Callable[[Vector], tuple[float, Vector]], start: Vector, iterations: int
) -> Vector:
    """`objective` gives the value and the slope at a point."""
    point, (value, slope) = start, objective(start)
    history = deque[tuple[Vector, Vector, float]](maxlen=_KEPT_STEPS)
    for _ in range(iterations):
        if np.abs(slope).max() < _FLAT:
            break
        step = -_by_inverse_curvature(slope, history)
        for _ in range(_MOST_HALVINGS):
            new_value, new_slope = objective(point + step)
            if new_value <= value + _ENOUGH * _dot(slope, step):
                break
            step /= 2
        else:
            break
        change = new_slope - slope
        if (curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        point, value, slope = point + step, new_value, new_slope
    return point


def _by_inverse_curvature(slope: Vector, history: deque[tuple[Vector, Vector, float]]) -> Vector:
    """The two-loop recursion (Nocedal, 1980)."""
    if not history:
        return np.asarray(slope / _dot(slope, slope) ** 0.5)
    result, shares = slope.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, result) / curvature)
        result -= shares[-1] * change
    _, change, curvature = history[-1]
    result *= curvature / _dot(change, change)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        result += (share - _dot(change, result) / curvature) * step
    return result


def _dot(one: Vector, other: Vector) -> float:
    return float(np.einsum("i,i", one, other))

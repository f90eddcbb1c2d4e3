"""Kernel ridge regression over meaning and wording, with exact leave-one-out scores.

Leaving each example out in turn costs nothing extra here, so every threshold and the kernel's
shape come from the examples alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats

_PENALTY = 0.1
# Past this many examples, all are still learned from, but only these many are compared with.
MOST_ANCHORS = 3000
_BLOCK = 2000
_SMALL = 128


@dataclass(frozen=True)
class Kernel:
    """`wording` is the share of likeness that comes from shared terms rather than meaning."""

    wording: float
    sharpness: float

    def __call__(self, meaning: Floats | None, wording: Floats) -> Floats:
        # In place, since for a fit these are the largest arrays that there are.
        mixed = wording * np.float32(self.sharpness) if meaning is None else wording - meaning
        if meaning is not None:
            mixed *= np.float32(self.wording)
            mixed += meaning
            mixed *= np.float32(self.sharpness)
        likeness: Floats = np.expm1(mixed, out=mixed)
        likeness /= np.float32(np.expm1(self.sharpness))
        return likeness


# The first suits many intents on distinct topics; the last, those that differ by a word.
KERNELS = (Kernel(0.1, 2.0), Kernel(0.3, 1.0), Kernel(0.6, 0.5))
WORDS_ALONE = Kernel(1.0, 0.5)

# Gives the cosines, of meaning and of wording, between some examples and all the anchors.
Cosines = Callable[[NDArray[Any]], tuple[Floats | None, Floats]]


def anchors(labels: Sequence[int]) -> NDArray[Any]:
    """Which examples a text is compared with: all, or an even and repeatable draw by label."""
    if len(labels) <= MOST_ANCHORS:
        return np.arange(len(labels))
    seen: dict[int, int] = {}
    turn = np.empty(len(labels), int)
    for row in np.random.default_rng(0).permutation(len(labels)):
        turn[row] = seen[labels[row]] = seen.get(labels[row], 0) + 1
    return np.sort(np.argsort(turn, kind="stable")[:MOST_ANCHORS])


def inverse_root(matrix: NDArray[Any]) -> NDArray[Any]:
    """Replace a positive definite matrix by the inverse of its lower Cholesky factor.

    It works by halves, as NumPy's own routines would make several copies in double precision.
    """
    if len(matrix) <= _SMALL:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return matrix
    half = len(matrix) // 2
    first = inverse_root(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    matrix[half:, half:] -= below @ below.T
    matrix[half:, :half] = -inverse_root(matrix[half:, half:]) @ (below @ first)
    matrix[:half, half:] = 0
    return matrix


def solve(likeness: Floats, targets: Floats, families: NDArray[Any]) -> tuple[Floats, Floats]:
    """The weights, and each example's scores from a fit without it or any other of its family.

    `likeness` is used up.
    """
    likeness[np.diag_indices_from(likeness)] += _PENALTY
    root = inverse_root(likeness)
    weights = root.T @ (root @ targets)
    held_out = targets - weights / np.einsum("ij,ij->j", root, root)[:, None]
    for rows in _groups(families):
        own = root[:, rows].astype(np.float64)
        held_out[rows] = targets[rows] - np.linalg.solve(own.T @ own, weights[rows])
    return weights, held_out


def solve_many(
    kernel: Kernel, cosines: Cosines, chosen: NDArray[Any], targets: Floats, families: NDArray[Any]
) -> tuple[Floats, Floats]:
    """As `solve`, for more examples than anchors (the Nyström method), a block at a time."""
    among = kernel(*cosines(chosen))
    among[np.diag_indices_from(among)] += 1e-2
    whiten = inverse_root(among).T
    blocks = np.array_split(np.arange(len(targets)), -(-len(targets) // _BLOCK))
    gram = np.eye(len(chosen)) * _PENALTY
    moment = np.zeros((len(chosen), targets.shape[1]))
    for rows in blocks:
        features = kernel(*cosines(rows)) @ whiten
        gram += features.T @ features
        moment += features.T @ targets[rows]
    root = inverse_root(gram)
    project = (whiten @ root.T).astype(np.float32)
    solved = (root @ moment).astype(np.float32)
    held_out = np.empty_like(targets)
    for rows in blocks:
        features = kernel(*cosines(rows)) @ project
        pull = np.minimum(np.einsum("ij,ij->i", features, features), 0.999)[:, None]
        held_out[rows] = (features @ solved - pull * targets[rows]) / (1 - pull)
    for rows in _groups(families):
        features = (kernel(*cosines(rows)) @ project).astype(np.float64)
        pull = features @ features.T
        own = features @ solved - pull @ targets[rows]
        held_out[rows] = np.linalg.solve(np.eye(len(rows)) - pull, own)
    return project @ solved, held_out


def _groups(families: NDArray[Any]) -> list[NDArray[Any]]:
    """The rows of each family that has several."""
    order = np.argsort(families, kind="stable")
    starts = np.flatnonzero(np.diff(families[order])) + 1
    return [rows for rows in np.split(order, starts) if len(rows) > 1]

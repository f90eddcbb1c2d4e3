"""Score a text against every label, from examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.engine.fast import ridge
from fullcount.engine.fast.bags import COMMANDS, Postings, TermIndex, Weighting
from fullcount.engine.fast.ridge import Kernel

# Another kernel has to beat the first by this much on the examples, or the gain may be chance.
_CLEAR_GAIN = 0.005
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Classifier:
    """A score is near 1 for a label whose examples the text is like, and near 0 otherwise."""

    index: TermIndex
    postings: Postings
    # The examples' mean vector. Taking it away leaves what tells them apart.
    centre: Floats
    anchors: Floats
    kernel: Kernel
    weights: Floats
    word_weights: Floats

    def wording(self, words: Sequence[str]) -> Floats:
        """How much of its wording a text shares with each example."""
        return self.postings.cosines(self.index.bag(words))

    def scores(self, wording: Floats, vector: Floats) -> Floats:
        centred = vector - self.centre
        meaning = _product(self.anchors, centred / max(float(centred @ centred) ** 0.5, 1e-6))
        return _product(self.weights, self.kernel(meaning, wording))

    def word_scores(self, wording: Floats) -> Floats:
        """Scores from the wording alone, which need no encoder."""
        return _product(self.word_weights, ridge.WORDS_ALONE(None, wording))


@dataclass(frozen=True)
class HeldOut:
    """Each example's scores, and its scores from wording alone, when it is left out of the fit."""

    scores: Floats
    word_scores: Floats


def fit(
    texts: Sequence[Sequence[str]],
    vectors: Floats,
    targets: Floats,
    classes: int,
    weighting: Weighting = COMMANDS,
    families: NDArray[Any] | None = None,
) -> tuple[Classifier, HeldOut]:
    """The first `classes` columns of `targets` are the main labels, of which each row has one.

    Rows that have the same number in `families` are left out together. `vectors` is used up.
    """
    labels = targets[:, :classes].argmax(axis=1)
    families = np.arange(len(texts)) if families is None else families
    index = TermIndex.of(texts, weighting)
    bags, chosen = [index.bag(words) for words in texts], ridge.anchors(labels.tolist())
    # With few examples, their mean is mostly chance, and taking all of it away would flatter
    # texts that are like none of them.
    centre = vectors.mean(axis=0) * np.float32(len(vectors) / (len(vectors) + 1))
    vectors -= centre
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    anchors = vectors if len(chosen) == len(vectors) else vectors[chosen]
    postings = Postings.of([bags[row] for row in chosen], len(index.columns))

    def cosines(rows: NDArray[Any]) -> tuple[Floats, Floats]:
        meaning, wording = np.empty((2, len(rows), len(chosen)), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            meaning[part] = vectors[rows[part]] @ anchors.T
            wording[part] = [postings.cosines(bags[row]) for row in rows[part]]
        return meaning, wording

    (meaning, wording), kin = cosines(chosen), families[chosen]
    best: tuple[float, Kernel, tuple[Floats, Floats]] | None = None
    for kernel in ridge.KERNELS:
        solved = ridge.solve(kernel(meaning, wording), targets[chosen], kin)
        right = float((solved[1][:, :classes].argmax(axis=1) == labels[chosen]).mean())
        if best is None or right > best[0] + max(_CLEAR_GAIN, 2 / len(chosen)):
            best = right, kernel, solved
    assert best is not None
    _, kernel, (weights, held_out) = best
    if len(chosen) == len(texts):
        by_words = ridge.solve(ridge.WORDS_ALONE(None, wording), targets, kin)
    else:
        weights, held_out = ridge.solve_many(kernel, cosines, chosen, targets, families)
        by_words = ridge.solve_many(ridge.WORDS_ALONE, cosines, chosen, targets, families)
    fitted = Classifier(
        index, postings, centre, anchors, kernel,
        np.ascontiguousarray(weights.T), np.ascontiguousarray(by_words[0].T),
    )  # fmt: skip
    return fitted, HeldOut(held_out, by_words[1])


def _product(matrix: Floats, vector: Floats) -> Floats:
    """On this thread. BLAS would wake others, which then spin on the encoder's cores."""
    product: Floats = np.einsum("ij,j->i", matrix, vector)
    return product

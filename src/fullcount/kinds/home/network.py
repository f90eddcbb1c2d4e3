"""The learned reader's network: from a clause's spans to its verb, its sort and each span's role.

Each span is the sum of its features' vectors. Three convolutions let it see its neighbours, and the
last one the whole clause too. training/fit_reader.py makes the weights.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fullcount.kinds.home import features
from fullcount.kinds.home.names import Names
from fullcount.kinds.home.tagging import Span

FILE = Path(__file__).with_name("network.npz")
# How far each convolution looks to either side.
REACHES = (1, 2, 1)

Floats = NDArray[np.float32]


class Guess(NamedTuple):
    """Probabilities."""

    verbs: dict[str, float]
    sorts: dict[str, float]
    # For each span: of each role, and that a new command starts with it.
    roles: list[dict[str, float]]
    starts: list[float]


def keys(
    spans: Sequence[Span], names: Names, is_asked: bool, follows: bool
) -> list[tuple[list[int], list[int]]]:
    """For each span, the keys of its spelling, and of what is known about it."""
    assert names.lexicon.pack
    language = names.lexicon.pack.code
    whole = features.of_text(language, is_asked, follows)
    return [
        (
            [one for word in span.words for one in features.of_word(word, language)],
            [features.key(f"#{one}") for one in (*features.of_span(span, names), *whole)],
        )
        for span in spans
    ]


def guess(spans: Sequence[Span], names: Names, is_asked: bool, follows: bool) -> Guess:
    """`spans` is not empty, and `names` are in a language that has a pack."""
    weights = load()
    hidden = _embedded(keys(spans, names, is_asked, follows), weights)
    for layer, reach in enumerate(REACHES):
        found = _layer(_with_neighbours(hidden, reach), weights, f"layer{layer}")
        if layer == len(REACHES) - 1:
            found += _layer(hidden.max(0), weights, "context")
        hidden = hidden + found.clip(0) if layer else found.clip(0)
    whole = np.maximum(_layer(hidden.max(0), weights, "whole"), 0)
    verbs, sorts = (_softmax(_layer(whole, weights, head)) for head in ("verbs", "sorts"))
    roles, starts = (_softmax(_layer(hidden, weights, head)) for head in ("roles", "starts"))
    return Guess(
        dict(zip(features.VERBS, verbs.tolist(), strict=True)),
        dict(zip(features.SORTS, sorts.tolist(), strict=True)),
        [dict(zip(features.ROLES, row, strict=True)) for row in roles.tolist()],
        starts[:, 1].tolist(),
    )


@functools.cache
def load() -> dict[str, Floats]:
    with np.load(FILE) as stored:
        arrays = dict(stored)
    return {k: np.ascontiguousarray(v, np.float32) if "." in k else v for k, v in arrays.items()}


def _embedded(spans: list[tuple[list[int], list[int]]], weights: dict[str, Floats]) -> Floats:
    """A feature that was too rare to be fitted counts for nothing."""
    every = np.array([key for spelling, known in spans for key in (*spelling, *known)], np.uint32)
    rows = np.searchsorted(weights["keys"], every).clip(max=len(weights["keys"]) - 1)
    shares = [s for some in spans for part in some for s in [len(part) ** -0.5] * len(part) if part]
    scales = (
        weights["scales"][rows] * (weights["keys"][rows] == every) * np.array(shares, np.float32)
    )
    starts = np.cumsum([0, *(len(spelling) + len(known) for spelling, known in spans[:-1])])
    summed: Floats = np.add.reduceat(weights["vectors"][rows] * scales[:, None], starts)
    return summed


def _with_neighbours(hidden: Floats, reach: int) -> Floats:
    padded = np.zeros((len(hidden) + 2 * reach, hidden.shape[1]), np.float32)
    padded[reach:-reach] = hidden
    return np.hstack([padded[: -2 * reach], hidden, padded[2 * reach :]])


def _layer(given: Floats, weights: dict[str, Floats], name: str) -> Floats:
    return given @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    shares: Floats = raised / raised.sum(-1, keepdims=True)
    return shares

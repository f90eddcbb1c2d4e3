"""How logged texts differ from labelled ones: whether their neighbours are logged texts too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Encoder, Floats
from fullcount.engine.fast.familiar import units
from fullcount.files import copies

# With fewer on either side, nothing could be told.
FEWEST = 20
_NEIGHBOURS = 15
# A log has drifted if no more than so many of the shuffles cluster as much as it does.
_SHUFFLES, _MOST_AS_CLUSTERED = 1000, 10


@dataclass(frozen=True)
class Contrast:
    # For each logged text: its unit vector, and the share of labelled texts that have fewer logged
    # neighbours than it has. That is spread evenly from 0 to 1 if the two do not differ.
    vectors: Floats
    newness: NDArray[Any]
    has_drifted: bool


def contrast(logged: Sequence[str], labelled: Sequence[str], encoder: Encoder) -> Contrast | None:
    """None if either has too few texts. Copies of a text count as one."""
    texts = [*logged, *labelled]
    heads, places = np.unique(copies.families(texts), return_inverse=True)
    is_logged = heads < len(logged)
    if min(is_logged.sum(), (~is_logged).sum()) < FEWEST:
        return None
    found = encoder.documents(texts)[:, encoder.passage_columns]
    vectors = units(found - found.mean(axis=0))
    likeness = vectors[heads] @ vectors[heads].T
    np.fill_diagonal(likeness, -np.inf)
    nearest = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    shares = is_logged[nearest].mean(axis=1)
    newness = np.searchsorted(np.sort(shares[~is_logged]), shares) / (~is_logged).sum()
    random, own = np.random.default_rng(0), _clustering(is_logged, nearest)
    shuffled = (_clustering(random.permutation(is_logged), nearest) for _ in range(_SHUFFLES))
    has_drifted = sum(one >= own for one in shuffled) <= _MOST_AS_CLUSTERED
    return Contrast(vectors[: len(logged)], newness[places[: len(logged)]], has_drifted)


def _clustering(is_logged: NDArray[Any], nearest: NDArray[Any]) -> float:
    """Squared, so that a small new sort counts for as much as a slight shift of the whole."""
    excess = is_logged[nearest[is_logged]].mean(axis=1) - is_logged.mean()
    return float((np.maximum(excess, 0) ** 2).sum())

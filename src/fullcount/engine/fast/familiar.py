"""Whether a text is like the examples at all, whatever its label."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.engine.fast import ridge

# A text is unusual if it is further from its nearest example than all but this share of them are.
_UNUSUAL = 0.04


@dataclass(frozen=True)
class Familiar:
    # Unit vectors that are not centred, as what the examples share is just what an odd text lacks.
    examples: Floats
    # Whether each has copies whose labels disagree too often for any answer to it to be sure.
    is_disputed: NDArray[np.bool_]
    # The least likeness that a usual text has.
    usual: float

    @classmethod
    def of(cls, vectors: Floats, families: NDArray[Any], disputed: Collection[int]) -> "Familiar":
        heads = np.unique(families, return_index=True)[1]
        is_disputed = np.isin(families[heads], list(disputed))
        chosen = ridge.anchors(is_disputed.tolist())
        examples = units(vectors[heads[chosen]])
        likeness = examples @ examples.T
        np.fill_diagonal(likeness, 0)
        return cls(
            examples, is_disputed[chosen], float(np.quantile(likeness.max(axis=1), _UNUSUAL))
        )

    def likeness(self, vectors: Floats) -> Floats:
        """Of each to its nearest example."""
        nearest: Floats = np.einsum("ij,kj->ik", units(vectors), self.examples).max(axis=1)
        return nearest

    def vouches_for(self, vector: Floats) -> bool:
        """Whether an example is near enough, and that one's label is not in dispute."""
        likeness = np.einsum("kj,j->k", self.examples, units(vector[None])[0])
        return bool(likeness.max() >= self.usual and not self.is_disputed[likeness.argmax()])


def units(rows: Floats) -> Floats:
    found: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-6))
    return found

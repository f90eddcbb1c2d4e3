"""What the fast stage needs from a sentence encoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Encoding:
    """A text's unit vector, and a vector for each of its tokens with its span of characters."""

    sentence: Floats
    tokens: Floats
    spans: Sequence[tuple[int, int]]


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def encode(self, text: str) -> Encoding: ...

    def sentences(self, texts: Sequence[str], known: Mapping[str, Floats] | None = None) -> Floats:
        """One unit vector a text."""

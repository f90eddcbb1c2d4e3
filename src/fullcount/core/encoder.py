"""What the fast stage needs from a sentence encoder."""

from collections.abc import Sequence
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


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a long text, as one encoder read it."""

    text: str
    tokens: int
    # Unit vectors of all of it, and of its first line or sentence.
    vector: Floats
    subject: Floats


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def encode(self, text: str) -> Encoding: ...

    def sentences(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text."""

    @property
    def document_widths(self) -> list[int]:
        """The lengths of the vectors that a document's vector is made of."""

    @property
    def passage_columns(self) -> slice:
        """Where in a document's vector the mean of its passages' vectors stands."""

    def passages(self, text: str) -> Sequence[Passage]:
        """A text of any length, as the smallest member reads it."""

    def document(self, passages: Sequence[Passage]) -> Floats:
        """Each member's vector of those passages, and then each one's of their subject."""

    def documents(self, texts: Sequence[str]) -> Floats:
        """The vector of all the passages of each."""

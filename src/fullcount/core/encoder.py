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


@dataclass(frozen=True, slots=True)
class Document:
    """A text of any length."""

    # Each member's vector of all of it, and then each one's of its subject, end to end.
    vector: Floats
    # The passages that the smallest member read, and its unit vector of each.
    passages: Sequence[str]
    passage_vectors: Floats


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def encode(self, text: str) -> Encoding: ...

    def sentences(self, texts: Sequence[str], known: Mapping[str, Floats] | None = None) -> Floats:
        """One unit vector a text."""

    @property
    def document_widths(self) -> list[int]:
        """The lengths of the vectors that a document's vector is made of."""

    @property
    def passage_columns(self) -> slice:
        """Where in a document's vector the mean of its passages' vectors stands."""

    def document(self, text: str) -> Document: ...

    def documents(self, texts: Sequence[str]) -> Floats:
        """The vector of each."""

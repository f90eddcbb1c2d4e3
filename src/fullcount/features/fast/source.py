"""Where a fast stage gets its encoder, and where its fit is kept between runs."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from fullcount.core.encoder import Encoder

Made = TypeVar("Made")


class Workshop(Protocol):
    def encoder(self) -> Encoder:
        """Loaded on first use, so that a feature that never needs it starts without it."""

    def remember(self, key: object, make: Callable[[], Made]) -> Made:
        """What `make` gave for this key before, or else gives now."""

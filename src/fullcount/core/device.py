"""A device, as a program names it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    """One thing in the home, with the other names that people call it by."""

    name: str
    kind: str | None = None
    room: str | None = None
    synonyms: Sequence[str] = ()

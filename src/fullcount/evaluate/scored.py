"""A saved run of any kind with its passes scored. The kind makes a Report of this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fullcount.evaluate.store import HeaderType, Run

ScoredPass = TypeVar("ScoredPass")


@dataclass(frozen=True)
class Scored(Generic[HeaderType, ScoredPass]):
    run: Run[HeaderType]
    finished: bool
    # One for each of the header's.
    passes: Sequence[ScoredPass]

    @property
    def header(self) -> HeaderType:
        return self.run.header

    @property
    def headline(self) -> ScoredPass:
        return self.passes[self.header.lead]

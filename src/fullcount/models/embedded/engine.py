"""What runs a language model: it reads tokens, and scores those that could come next."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fullcount.core.encoder import Floats
from fullcount.core.errors import DeadlineError
from fullcount.core.model import Call

Tokens = Sequence[int] | NDArray[np.intp]


class Engine(ABC):
    """One loaded model and the tokens that it has read so far. Threads cannot share it."""

    kernels: str
    # llama.cpp's handle of the model, for its vocabulary and chat template.
    model: int
    parameters: int
    # From enum llama_ftype.
    file_type: int
    context: int
    threads: int
    # Tokens read in one step. The deadline and Ctrl-C are looked at between steps.
    step: int
    # How many guessed tokens are worth reading along with a known one.
    most_drafted = 0
    on_gpu = False
    # Such a model folds what it reads into one state, which cannot be unfolded.
    is_recurrent = False
    tokens: list[int]

    def shared(self, tokens: Sequence[int]) -> int:
        """How many of the first `tokens` have been read already."""
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(self.tokens), len(tokens)))

    def read(self, tokens: Sequence[int], call: Call, drafted: int = 0) -> None:
        """Read more tokens, of which the last `drafted` are guesses."""
        # The odd step comes first, so that the last one holds all of the guesses.
        for end in reversed(range(len(tokens), 0, -self.step)):
            if call.is_over:
                raise DeadlineError("the model did not answer in time")
            step = tokens[max(end - self.step, 0) : end]
            self._read_step(step, drafted if end == len(tokens) else 0)
            self.tokens += step

    @abstractmethod
    def scores(self, among: Tokens, back: int = 0) -> Floats:
        """For each of `among` as the next token; or as it was `back` guesses ago."""

    @abstractmethod
    def rewind(self, length: int) -> bool:
        """Forget what follows `length` tokens; or, if it could not go on from there, forget all."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write down the state that it has reached."""

    @abstractmethod
    def restore(self, path: Path, tokens: Sequence[int]) -> bool:
        """Take up a saved state, if it is whole and was made from these tokens."""

    def repack(self) -> None:  # noqa: B027
        """Reorder the weights for this processor, where that changes no score."""

    @abstractmethod
    def close(self) -> None:
        """Free the model."""

    @abstractmethod
    def _read_step(self, tokens: Sequence[int], drafted: int) -> None: ...

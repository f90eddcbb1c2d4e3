"""A classifier that says whether a text entails a claim."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fullcount.core.errors import InputError
from fullcount.models.cache import read_json
from fullcount.models.encoder import source

if TYPE_CHECKING:
    from fullcount.models.encoder.session import Session

# A pair is asked for again within its window, and in the next.
_KEPT_PAIRS = 512


class Entailment:
    """It is downloaded, converted and loaded by its first use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._scored = functools.lru_cache(_KEPT_PAIRS)(self._score)

    def __call__(self, text: str, claim: str) -> float:
        """The log-odds of entailment, against every other label."""
        return self._scored(text, claim)

    @functools.cached_property
    def folder(self) -> Path:
        return source.locate(self.name, "classifier")

    @functools.cached_property
    def _loaded(self) -> tuple["Session", list[str]]:
        from fullcount.models.encoder.session import Session

        labels = [label.lower() for label in read_json(self.folder / "encoder.json")["labels"]]
        if "entailment" not in labels:
            raise InputError(f'{self.name} has no label "entailment", only {", ".join(labels)}')
        return Session(self.folder), labels

    def _score(self, text: str, claim: str) -> float:
        session, labels = self._loaded
        scores, place = session.run(text, claim)[0], labels.index("entailment")
        return float(scores[place] - np.logaddexp.reduce(np.delete(scores, place)))

"""A classifier that says whether a text entails a claim."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fullcount.core.encoder import Floats
from fullcount.core.errors import InputError
from fullcount.models import cache
from fullcount.models.encoder import source

if TYPE_CHECKING:
    from fullcount.models.encoder.session import Session

# A pair is asked for again within its window, and in the next.
_KEPT_PAIRS = 512


class Reading(NamedTuple):
    # The log-odds of entailment, against every other label.
    odds: float
    # Two rows from inside the model: the mean vector of the text's tokens, and of the claim's.
    states: Floats


class Entailment:
    """It is downloaded, converted and loaded by its first use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._scored = functools.lru_cache(_KEPT_PAIRS)(self._score)

    def __call__(self, text: str, claim: str) -> Reading:
        return self._scored(text, claim)

    @functools.cached_property
    def folder(self) -> Path:
        return source.locate(self.name, "entailment")

    @functools.cached_property
    def digest(self) -> str:
        return cache.digest(self.folder / "model.data")

    @functools.cached_property
    def _loaded(self) -> tuple["Session", list[str]]:
        from fullcount.models.encoder.session import Session

        settings = cache.read_json(self.folder / "encoder.json")
        labels = [label.lower() for label in settings["labels"]]
        if "entailment" not in labels:
            raise InputError(f'{self.name} has no label "entailment", only {", ".join(labels)}')
        return Session(self.folder), labels

    def _score(self, text: str, claim: str) -> Reading:
        session, labels = self._loaded
        (scores, states), tokens = session.run(text, claim)
        place, end = labels.index("entailment"), 1 + tokens.sequence_ids.count(0)
        odds = scores[place] - np.logaddexp.reduce(np.delete(scores, place))
        halves = (states[1 : max(end, 2)], states[end + 1 :])
        return Reading(float(odds), np.array([half.mean(axis=0) for half in halves]))

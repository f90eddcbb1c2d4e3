"""Learn to tell words that leave an order as it is from words that change it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fullcount.core.encoder import Encoder, Floats
from fullcount.core.text import plain
from fullcount.engine.fast import classifier
from fullcount.engine.fast.classifier import Classifier
from fullcount.kinds.intent.wording import Usages
from fullcount.language.asides import HARMLESS, PLACES, Place, Sample

# Gives a text's vector from the encoder.
Vector = Callable[[str], Floats]

# An example's aside that is shorter than this may be harmless only in that example: "it's".
_FEWEST_WORDS = 3


class Rating(NamedTuple):
    # From about 1, for a phrase like the harmless samples, to -1 for one like the others.
    harmlessness: float
    # The likeliest label other than harmless.
    label: str


@dataclass(frozen=True)
class Head:
    """The classifier for the phrases in one place."""

    labels: Sequence[str]
    classifier: Classifier
    # The label of each sample, which needs no encoder.
    samples: Mapping[str, str]


@dataclass(frozen=True)
class AsideModel:
    heads: Mapping[str, Head]

    def sampled(self, text: str, place: Place) -> str | None:
        """The label of a phrase that is one of the samples."""
        return self.heads[place].samples.get(plain(text)) if place in self.heads else None

    def rating(self, text: str, place: Place, vector: Vector) -> Rating:
        if place not in self.heads:
            return Rating(-1.0, "unclear")
        if label := self.sampled(text, place):
            return Rating(1.0, "unclear") if label == HARMLESS else Rating(-1.0, label)
        head = self.heads[place]
        found = head.classifier.scores(head.classifier.wording(plain(text).split()), vector(text))
        scores = dict(zip(head.labels, found.tolist(), strict=True))
        harmless = scores.pop(HARMLESS)
        return Rating(harmless - sum(scores.values()), max(scores, key=scores.__getitem__))


def fit(samples: Sequence[Sample], wording: Usages, encoder: Encoder) -> AsideModel:
    """From a language pack's samples, and the asides in the feature's own examples."""
    own = [aside.split(" ", 1) for usage in wording.values() for aside in usage.asides]
    heads: dict[str, Head] = {}
    for place in PLACES:
        labelled = {t: HARMLESS for p, t in own if p == place and len(t.split()) >= _FEWEST_WORDS}
        labelled |= {sample.text: sample.label for sample in samples if sample.place == place}
        labels = sorted(set(labelled.values()))
        if HARMLESS in labels and len(labels) > 1:
            targets = np.eye(len(labels), dtype=np.float32)[
                [labels.index(one) for one in labelled.values()]
            ]
            texts = [plain(text).split() for text in labelled]
            fitted, _ = classifier.fit(texts, encoder.sentences([*labelled]), targets, len(labels))
            heads[place] = Head(labels, fitted, {plain(t): label for t, label in labelled.items()})
    return AsideModel(heads)

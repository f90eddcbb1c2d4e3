"""The fast stage of a structured feature: it learns each field that has only a few values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fullcount.core.case import Case
from fullcount.core.encoder import Encoder
from fullcount.core.fingerprint import canonical
from fullcount.core.text import words
from fullcount.engine.fast import calibration, classifier
from fullcount.engine.fast.classifier import Classifier

# With fewer labelled examples, leaving one out says nothing about precision.
_FEWEST_EXAMPLES = 10
# The encoder reads about this much. Part of a text rules nothing out.
_MOST_CHARACTERS = 1000


@dataclass(frozen=True)
class Head:
    name: str
    values: Sequence[Any]
    classifier: Classifier
    margin: float


@dataclass(frozen=True)
class FieldGuess:
    # The best value, then those too close behind it to be ruled out.
    likely: Sequence[Any]
    score: float
    sure: bool


def learnable(names: Sequence[str], examples: Sequence[Case]) -> list[str]:
    """The fields for which enough examples give at least two values."""
    given = {n: [canonical(c.expected[n]) for c in examples if n in c.expected] for n in names}
    return [
        n for n, values in given.items() if len(values) >= _FEWEST_EXAMPLES and len(set(values)) > 1
    ]


def fit(
    names: Sequence[str], examples: Sequence[Case], encoder: Encoder, precision: float
) -> list[Head]:
    vectors = encoder.sentences([case.text for case in examples])
    heads = []
    for name in names:
        rows = [row for row, case in enumerate(examples) if name in case.expected]
        given = [examples[row].expected[name] for row in rows]
        values = {canonical(value): value for value in given}
        truth = np.array([list(values).index(canonical(value)) for value in given])
        texts = [_words(examples[row].text) for row in rows]
        targets = np.eye(len(values), dtype=np.float32)[truth]
        fitted, held_out = classifier.fit(texts, vectors[rows], targets, len(values))
        margin = calibration.margin_for(held_out.scores, truth, precision)
        heads.append(Head(name, list(values.values()), fitted, margin))
    return heads


def guess(heads: Sequence[Head], text: str, encoder: Encoder) -> dict[str, FieldGuess]:
    vector, said = encoder.encode(text).sentence, _words(text)
    guesses = {}
    for head in heads:
        scores = head.classifier.scores(head.classifier.wording(said), vector)
        _, score, margin = calibration.lead(scores)
        is_whole = len(text) <= _MOST_CHARACTERS
        least = score - head.margin if is_whole else -np.inf
        likely = [head.values[at] for at in np.argsort(-scores) if scores[at] > least]
        sure = is_whole and margin >= head.margin and score >= calibration.LOWEST_FLOOR
        guesses[head.name] = FieldGuess(likely, min(max(score, 0.0), 1.0), sure)
    return guesses


def _words(text: str) -> list[str]:
    return [
        "#" if word.text.isdigit() else word.text for word in words(text[: 4 * _MOST_CHARACTERS])
    ]

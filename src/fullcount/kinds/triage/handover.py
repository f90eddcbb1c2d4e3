"""Which tickets may be routed with no person, so that the promised share of them is right."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from fullcount.engine.fast import promise
from fullcount.engine.fast.fields import FieldGuess, Stage


def confidence(guesses: Mapping[str, FieldGuess], scored: Collection[str]) -> float:
    """The probability that every scored field is right."""
    return math.prod(guess.chances[0] for name, guess in guesses.items() if name in scored)


def bar(stage: Stage, scored: Collection[str], precision: float) -> float:
    """From the examples that would not have gone to a person anyway, each family once."""
    count = len(stage.families)
    chances, is_right, counts = np.ones(count), np.ones(count, bool), np.zeros(count, bool)
    for_a_person = np.zeros(count, bool)
    for head, tried in zip(stage.heads, stage.tried, strict=True):
        best = tried.chances.argmax(axis=1)
        if head.name == "category":
            counts[tried.rows] = True
        if head.name == "needs_human":
            for_a_person[tried.rows] = np.array(head.values)[best]
        if head.name in scored:
            chances[tried.rows] *= tried.chances.max(axis=1)
            is_right[tried.rows] &= best == tried.truth
    rows = np.flatnonzero(counts & ~for_a_person)
    rows = rows[np.unique(stage.families[rows], return_index=True)[1]]
    return promise.bar(chances[rows], is_right[rows], precision)

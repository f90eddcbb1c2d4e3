"""The logistic regressions that make one score of all that is known of a rule and a text.

Each tuple holds what is known, or the weight that each part of it gets.
training/fit_watch.py fits the weights.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from fullcount.core.encoder import Floats

FILE = Path(__file__).with_name("weights.json")
# A weight for each number of the English model's `Reading.states`.
HEAD_FILE = Path(__file__).with_name("head.npy")
# Each sort of first look scores on a scale of its own. "without_head" is for another English model,
# whose states the head cannot read; "chinese" for a claim that no language model has put into
# English; and "answer" for a short answer. No `Check` follows the last two.
Sort = Literal["usual", "without_head", "chinese", "answer"]


class FirstLook(NamedTuple):
    """What one look by the English model shows. It gives the first log-odds."""

    bias: float = 0.0
    english: float = 0.0
    # For two sentences read together: 1, and the higher of their log-odds apart.
    pair: float = 0.0
    apart: float = 0.0
    # Only for a claim in Chinese, of which the English model alone makes little.
    multilingual: float = 0.0
    lead: float = 0.0
    # 1 for a short answer that is read with its question.
    answer: float = 0.0


class Likeness(NamedTuple):
    """A text beside a rule's examples of one sort. `fires` only add to its log-odds, and `quiet`
    only take from them."""

    bias: float = 0.0
    # How like them it is inside the English model, and by the router's vectors.
    inner: float = 0.0
    near: float = 0.0
    # Their own mean log-odds. Where the model misses them, it may miss the text too.
    english: float = 0.0


class Check(NamedTuple):
    """What is asked only where an alert is possible. It gives the final log-odds."""

    bias: float = 0.0
    first: float = 0.0
    # The tail of the first log-odds that the claim gets in ordinary talk.
    usual: float = 0.0
    multilingual: float = 0.0
    lead: float = 0.0
    # For an act of the speaker's: how much more the text entails that someone else does it.
    another: float = 0.0
    # The language model's log-odds of "yes".
    opinion: float = 0.0


class ExceptionOdds(NamedTuple):
    """An exception's log-odds as the text's topic, and as an act in the sentences around it too."""

    bias: float = 0.0
    alone: float = 0.0
    around: float = 0.0


class Weights(BaseModel, frozen=True):
    fitted_on: str
    # The models that they were fitted with. Another one scores on another scale.
    models: dict[str, str]
    second_opinion: str
    first_looks: dict[Sort, FirstLook]
    fires: Likeness
    quiet: Likeness
    english: Check
    english_with_opinion: Check
    # For where the text or the rule has Chinese.
    bilingual: Check
    bilingual_with_opinion: Check
    exception: ExceptionOdds
    # The tail that stands in for a claim's own until that is measured.
    cautious_tail: float
    # Nine everyday rules in ten have a lower one. Past it a rule is for a common act, and loses
    # these log-odds for each one that its tail has.
    common: float
    # A claim that ordinary talk entails more readily than this has no topic to be routed by.
    broad_tail: float

    def check(self, *, is_bilingual: bool, has_opinion: bool) -> Check:
        if is_bilingual:
            return self.bilingual_with_opinion if has_opinion else self.bilingual
        return self.english_with_opinion if has_opinion else self.english


def weighed(known: Sequence[float], weights: Sequence[float]) -> float:
    return sum(part * weight for part, weight in zip(known, weights, strict=True))


@functools.cache
def fitted() -> Weights:
    return Weights.model_validate_json(FILE.read_bytes())


def head(english: str) -> Floats | None:
    """None for any model but the one that it was fitted on."""
    return np.load(HEAD_FILE) if english == fitted().models["english"] else None

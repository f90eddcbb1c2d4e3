import math

import numpy as np
import pytest

from fullcount.engine.fast import promise


@pytest.mark.parametrize("precision", [0.9, 0.95])
@pytest.mark.parametrize("worst", [1.0, 0.8, 0.3])
def test_the_promise_is_broken_less_often_than_its_certainty_allows(precision, worst):
    """Answers go from nearly always right to `worst` times the precision. Level is the hardest."""
    random, confidence, broken = np.random.default_rng(0), np.linspace(1, 0, 600), 0
    best = precision - 0.001 if worst == 1 else 0.995
    chances = np.interp(confidence, [0, 1], [worst * (precision - 0.001), best])
    for _ in range(300):
        bar = promise.bar(confidence, random.uniform(size=600) < chances, precision)
        broken += bar < math.inf and chances[confidence >= bar].mean() < precision
    assert broken / 300 <= 1 - promise.CERTAINTY


def test_all_that_can_be_shown_right_is_let_through():
    confidence = np.linspace(1, 0, 400)
    bar = promise.bar(confidence, np.arange(400) < 300, 0.95)
    assert 300 <= (confidence >= bar).sum() <= 315


def test_answers_of_equal_confidence_are_not_parted():
    assert promise.bar(np.full(400, 0.9), np.arange(400) < 300, 0.95) == math.inf


def test_a_higher_precision_needs_more_examples_and_none_show_certainty():
    assert [promise.examples_needed(p) for p in (0.9, 0.95, 1)] == [70, 142, None]

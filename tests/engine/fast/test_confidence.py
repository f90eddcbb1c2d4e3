import json

import numpy as np
import pytest
from support.features import intent_folder, shared

import fullcount
from fullcount.engine.fast.calibration import Confidence


def two_labels(margins):
    return np.column_stack([0.5 + margins / 2, 0.5 - margins / 2])


def test_a_confidence_recovers_the_chance_that_made_the_labels():
    random = np.random.default_rng(0)
    margins = random.uniform(0, 1, 5000)
    is_wrong = random.uniform(size=5000) > 1 / (1 + np.exp(-3 * margins))
    confidence = Confidence.fitted(two_labels(margins), is_wrong.astype(int))
    assert confidence(0.55, 0.1) == pytest.approx(0.574, abs=0.03)
    assert confidence(0.95, 0.9) == pytest.approx(0.937, abs=0.03)


@pytest.mark.parametrize("count", [0, 6])
def test_a_few_right_answers_do_not_make_a_tie_certain(count):
    confidence = Confidence.fitted(two_labels(np.full(count, 0.8)), np.zeros(count, int))
    assert confidence(0.5, 0.0) < 0.6


@pytest.mark.real
def test_an_intents_confidence_is_how_often_it_is_right():
    def rows(name):
        found = map(json.loads, shared("intents", "snips", name).read_text().splitlines())
        return [{"text": r["text"], "expected": {"intent": r["expected"]["intent"]}} for r in found]

    feature = fullcount.load(intent_folder(examples=rows("examples.jsonl")))
    answers = [(feature(r["text"]), r["expected"]["intent"]) for r in rows("valid.jsonl")[::2]]
    confidence = np.array([outcome.confidence for outcome, _ in answers])
    is_right = np.array([outcome.intent == wanted for outcome, wanted in answers])
    assert is_right.mean() == pytest.approx(confidence.mean(), abs=0.03)
    assert is_right[confidence >= 0.95].mean() >= 0.95

import numpy as np
import pytest

from fullcount.engine.fast import calibration, classifier, ridge


def clusters(count, labels=4):
    random = np.random.default_rng(0)
    truth = np.arange(count) % labels
    vectors = random.normal(size=(labels, 16))[truth] + 0.4 * random.normal(size=(count, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    return vectors, truth, np.eye(labels, dtype=np.float32)[truth]


def test_held_out_scores_equal_a_fit_without_that_example():
    vectors, _, targets = clusters(30)
    likeness = np.exp(vectors @ vectors.T - 1)
    _, held_out = ridge.solve(likeness.copy(), targets, np.arange(30))
    weights, _ = ridge.solve(likeness[1:, 1:].copy(), targets[1:], np.arange(29))
    assert held_out[0] == pytest.approx(likeness[0, 1:] @ weights, abs=1e-3)


def test_a_family_is_left_out_together():
    vectors, _, targets = clusters(30)
    likeness, families = np.exp(vectors @ vectors.T - 1), np.maximum(np.arange(30), 2)
    _, held_out = ridge.solve(likeness.copy(), targets, families)
    weights, _ = ridge.solve(likeness[3:, 3:].copy(), targets[3:], np.arange(27))
    assert held_out[:3] == pytest.approx(likeness[:3, 3:] @ weights, abs=1e-3)


@pytest.mark.parametrize("anchors", [40, 3000])
def test_copies_do_not_vouch_for_each_other(monkeypatch, anchors):
    monkeypatch.setattr(ridge, "MOST_ANCHORS", anchors)
    random, families = np.random.default_rng(0), np.arange(300) // 5
    vectors = random.normal(size=(60, 64)).astype(np.float32)[families]
    by_chance = random.integers(4, size=60)[families]
    texts, targets = [[f"w{one}"] for one in families], np.eye(4, dtype=np.float32)[by_chance]
    _, held_out = classifier.fit(texts, vectors, targets, 4, families=families)
    assert (held_out.scores.argmax(axis=1) == by_chance).mean() < 0.45


def test_more_examples_than_anchors_are_all_learned(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_ANCHORS", 40)
    vectors, truth, targets = clusters(400)
    texts = [["word", f"w{row % 7}"] for row in range(400)]
    fitted, held_out = classifier.fit(texts, vectors.copy(), targets, 4)
    scores = [fitted.scores(fitted.wording(t), v) for t, v in zip(texts, vectors, strict=True)]
    assert len(fitted.anchors) == 40
    assert (np.argmax(scores, axis=1) == truth).all()
    assert (held_out.scores.argmax(axis=1) == truth).all()


def test_the_bar_is_the_lowest_margin_that_keeps_the_precision():
    margins = [0.9, 0.8, 0.6, 0.5, 0.4, 0.3]
    scores = np.array([[margin, 0] for margin in margins], np.float32)
    labels = np.array([0, 0, 0, 0, 1, 1])
    assert calibration.margin_for(scores, labels, 1.0) == pytest.approx(0.5)
    assert calibration.margin_for(scores, labels, 0.8) == pytest.approx(0.4)

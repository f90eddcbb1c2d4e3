"""The fast stage's linear algebra, against SciPy's."""

import numpy as np
import pytest
from scipy import linalg, optimize, special

from fullcount.engine.fast import ridge
from fullcount.engine.fast.descent import minimise


def test_the_inverse_root_is_the_inverse_of_the_cholesky_factor():
    points = np.random.default_rng(0).normal(size=(301, 40))
    matrix = points @ points.T / 40 + 0.1 * np.eye(301)
    expected = linalg.inv(linalg.cholesky(matrix, lower=True))
    assert np.abs(ridge.inverse_root(matrix.astype(np.float32)) - expected).max() < 1e-3


def test_descent_finds_the_least_loss_of_a_logistic_regression():
    points = np.random.default_rng(0).normal(0.3, 1, size=(200, 30)) * np.arange(1, 31) / 10

    def loss(weights):
        margins = points @ weights
        value = np.logaddexp(0, -margins).sum() + weights @ weights / 2
        return value, weights - points.T @ special.expit(-margins)

    best = optimize.minimize(loss, np.zeros(30), jac=True, method="BFGS").x
    assert minimise(loss, np.zeros(30), 80) == pytest.approx(best, abs=1e-3)

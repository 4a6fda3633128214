"""The card's compiled loops beside naive twins."""

import numpy as np
import pytest
from scipy.special import expit, log_expit
from scipy.stats import norm

from sklearn_isca._kernels.card import (
    newton_terms,
    screen_cuts,
    screen_sets,
    sum_by_bin,
    sweep_terms,
)

RNG = np.random.default_rng(0)
VALUES, OFFSETS = RNG.integers(6, size=(80, 1)).astype(np.uint16), np.array([0, 6])
SLOPES = np.column_stack([RNG.normal(size=80) + (VALUES[:, 0] > 2), RNG.uniform(0.1, 1, 80)])
SUMS = np.array([SLOPES[VALUES[:, 0] == own].sum(axis=0) for own in range(6)])


def gain(left, within):
    (own, size), (both, whole) = SUMS[left].sum(axis=0), SUMS[within].sum(axis=0)
    return (own - size * both / whole) ** 2 / (2 * (size * (1 - size / whole) + 1))


def test_newton_terms():
    members, weights = RNG.random((4, 80)) < 0.5, np.array([1.0, -2.0, 800.0, 0.0])
    targets, sizes = RNG.random((2, 80))
    scores = weights @ members
    chances = expit(scores)
    loss, gradient, hessian, _ = newton_terms(members, weights, targets, sizes)
    assert loss == pytest.approx(sizes @ ((1 - targets) * scores - log_expit(scores)))
    np.testing.assert_allclose(gradient, members @ (sizes * (targets - chances)))
    np.testing.assert_allclose(hessian, members * (sizes * chances * (1 - chances)) @ members.T)


def test_sum_by_bin():
    chosen = VALUES[:, 0] != 1
    expected = SUMS * (np.arange(6) != 1)[:, None]
    np.testing.assert_allclose(sum_by_bin(VALUES, OFFSETS, SLOPES, chosen), expected)


def test_a_cut_is_judged_between_those_that_are_taken():
    options = [
        [gain([*range(start, end + 1), *[5] * route], [*range(start, stop), 5]), end, route]
        for start, stop in [(0, 2), (2, 5)]
        for end in range(start, stop - 1)
        for route in (0, 1)
    ]
    best = screen_cuts(
        SUMS, OFFSETS, np.arange(6) == 1, np.array([0]), np.arange(6) // 4 * 1e3, 1.0
    )
    assert best[0].tolist() == pytest.approx(max(options))


def test_the_best_set_is_a_start_of_the_order():
    order, charges = np.array([2, 0, 1, 5, 3, 4]), np.arange(6) / 10
    options = [[gain(order[: end + 1], order) - charges[end], end] for end in range(5)]
    assert screen_sets(SUMS, OFFSETS, order, charges, 1.0)[0, :2] == pytest.approx(max(options))


def test_a_term_moves_halfway_to_its_posterior_mean():
    shapes, weights = np.arange(6.0)[None], np.zeros(1)
    priors = np.array([[[0.01, 1.0]], [[0.7, 0.3]]])
    by_column, terms = np.ascontiguousarray(VALUES.T), np.array([[0, 0, 0, 6]])
    change, shares, _ = sweep_terms(by_column, OFFSETS, terms, shapes, priors, SLOPES, weights)
    centred = VALUES[:, 0] - np.average(VALUES[:, 0], weights=SLOPES[:, 1])
    spread = SLOPES[:, 1] @ centred**2
    estimate, variances = SLOPES[:, 0] @ centred / spread, priors[0, 0]
    chances = priors[1, 0] * norm.pdf(estimate, scale=np.sqrt(variances + 1 / spread))
    np.testing.assert_allclose(shares[0], chances / chances.sum())
    mean = shares[0] @ (estimate * variances / (variances + 1 / spread))
    np.testing.assert_allclose(change, mean / 2 * centred + SLOPES[:, 0].sum() / SLOPES[:, 1].sum())

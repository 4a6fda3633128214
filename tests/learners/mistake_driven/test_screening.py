"""The float32 product may save work, and must never change which neighbour is found."""

import numpy as np
import pytest

from sklearn_isca import BoundedNearestNeighbor
from sklearn_isca._models import screening, space
from tests.fitted import recount

from .problems import noisy

SHAPES = {
    "normal": lambda X: X,
    "ties": lambda X: np.round(X) / 10,
    "near ties": lambda X: np.round(X) + 1e-9 * X,
    "equal rows": lambda X: np.sign(X[:, :1]) + 0 * X,
    "far apart": lambda X: X + 1e5 * np.sign(X[:, :1]),
    "tiny": lambda X: X * 1e-22,
    "near overflow": lambda X: X * 4e14,
    "some huge": lambda X: np.where(X > 2, 1e100, X),
}


def finds_the_nearest(shape, width, n_nearest):
    X = SHAPES[shape](np.random.default_rng(0).standard_normal((1150, width)))
    rows, others, first = X[:550], X[550:], 7
    exact = sum((rows[:, None, k] - others[None, first:, k]) ** 2 for k in range(width))
    expected = np.argsort(exact, axis=1, kind="stable")[:, :n_nearest]
    distances, winners = np.full(expected.shape, np.inf), np.zeros(expected.shape, dtype=np.int64)
    screening.approach_euclidean(rows, others, first, distances, winners)
    is_exact = np.array_equal(distances, np.take_along_axis(exact, expected, axis=1))
    return is_exact and np.array_equal(winners, first + expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("width", "n_nearest"), [(1, 1), (6, 1), (21, 16)])
def test_the_result_is_that_of_measuring_every_pair(shape, width, n_nearest):
    assert finds_the_nearest(shape, width, n_nearest)


def test_a_floor_without_slack_is_caught(monkeypatch):
    monkeypatch.setattr(screening, "_SLACK", 0.0)
    assert not finds_the_nearest("far apart", 6, 1)


@pytest.mark.parametrize("metric", ["learned", "cosine"])
def test_the_fit_counts_what_predict_gives_with_or_without_screening(metric, monkeypatch):
    X, y = noisy(5000, 10)
    X = np.round(X)
    screened = BoundedNearestNeighbor(metric=metric, penalty=0.2).fit(X, y)
    deciding = screened.apply(X)
    monkeypatch.setattr(space, "_FEWEST_TO_SCREEN", np.inf)
    measured = BoundedNearestNeighbor(metric=metric, penalty=0.2).fit(X, y)
    assert measured.certificate_ == screened.certificate_
    assert np.array_equal(measured.apply(X), deciding)
    count = recount(screened, X, y)
    assert screened.certificate_.n_errors == (screened.predict(X) != y)[count.counted].sum() > 0

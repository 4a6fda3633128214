import math

import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import BoundedNearestNeighbor, BoundedPerceptron, SearchCorrectClassifier
from sklearn_isca._learners.mistake_driven import loop
from sklearn_isca.bounds import upper_limit

from ...coverage import most_failures

LOG_DELTA = math.log(0.05)


def fair(n_rows, n_columns, seed):
    """Every classifier has the true error 0.5."""
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n_rows, n_columns)), rng.integers(2, size=n_rows)


@pytest.mark.parametrize(
    "estimator",
    [
        BoundedNearestNeighbor(penalty=0, algorithm="plain"),
        BoundedNearestNeighbor(penalty=0, bound="waiting_time"),
        SearchCorrectClassifier(DecisionTreeClassifier(), penalty=0),
    ],
    ids=repr,
)
def test_memorised_noise(estimator):
    runs = 25
    certificates = [estimator.fit(*fair(300, 5, seed)).certificate_ for seed in range(runs)]
    assert sum(c.bound < 0.5 for c in certificates) <= most_failures(runs)
    used_rows_forgotten = [upper_limit(c.n_errors, c.n_samples, LOG_DELTA) for c in certificates]
    assert sum(bound < 0.5 for bound in used_rows_forgotten) > most_failures(runs)


def test_the_best_of_thirty_steps(monkeypatch):
    monkeypatch.setattr(loop, "plan_checkpoints", lambda *_, **__: list(range(1, 31)))
    runs, honest, planted = 70, 0, 0
    for seed in range(runs):
        model = BoundedPerceptron(algorithm="plain", penalty=1, reference_size=0)
        certificate = model.fit(*fair(5000, 10, seed)).certificate_
        run = certificate.ledger[0]
        assert run.checkpoints == 30
        size = certificate.n_errors + run.used - run.used_errors
        honest += certificate.bound < 0.5
        planted += upper_limit(size, 5000, LOG_DELTA) < 0.5  # a plain tail, and a free step
    assert honest <= most_failures(runs) < planted


@pytest.mark.parametrize("bound", ["compression", "waiting_time", "holdout"])
def test_the_perceptron_is_covered_and_tight(bound):
    """Two normal classes, so the error of a hyperplane is known. The best is 0.159."""
    runs, slacks = 50, []
    for seed in range(runs):
        X, y = fair(1000, 5, seed)
        X[:, 0] += 2 * y - 1
        model = BoundedPerceptron(bound=bound, penalty=1, max_updates=300).fit(X, y)
        (w,), (b,) = model.coef_, model.intercept_
        error = stats.norm.cdf(np.array([-w[0] - b, -w[0] + b]) / np.linalg.norm(w)).mean()
        slacks.append(model.generalization_bound_ - error)
    assert np.sum(np.less(slacks, 0)) <= most_failures(runs)
    assert np.mean(slacks) < 0.05

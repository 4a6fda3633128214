"""``ErrorMonitor``. The coverage study has its failure rates."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import ErrorMonitor, GreedyTreeISCA, InputWarning, audit


def rows(n_rows, error, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n_rows, 1))
    return X, (X[:, 0] == 1) ^ (rng.random(n_rows) < error)


@pytest.fixture(scope="module")
def tree():
    return GreedyTreeISCA().fit(*rows(2000, 0.1, 0))


def test_the_limit_ignores_the_batches_and_the_certificate(tree):
    X, y = rows(3000, 0.1, 1)
    whole, pieces = ErrorMonitor(tree), ErrorMonitor(GaussianNB().fit(X[:99], y[:99]))
    assert (whole.bound_, whole.refuted_, pieces.refuted_) == (1, False, None)
    for batch in np.split(np.arange(3000), [0, 1, 2, 500]):
        pieces = pickle.loads(pickle.dumps(pieces.update(X[batch], y[batch])))
    assert whole.update(X, y) is whole
    assert audit(tree, X, y)["error"] < whole.bound_ == pieces.bound_ < whole.error_ + 0.025
    assert (whole.n_samples_, whole.error_) == (3000, np.mean(tree.predict(X) != y))


def test_a_rise_is_seen_after_a_long_calm_and_the_limit_starts_again(tree):
    monitor = ErrorMonitor(tree)
    for seed in range(1, 300):
        assert not monitor.update(*rows(200, 0.1, seed)).refuted_
    assert monitor.update(*rows(200, 0.4, 300)).refuted_
    assert monitor.bound_ == 1
    assert 0.4 < monitor.update(*rows(2000, 0.4, 301)).bound_ < 0.46
    assert monitor.update(*rows(50_000, 0.0, 302)).refuted_


def test_a_group_counts_once_even_across_batches(tree):
    X, y = rows(300, 0.1, 1)
    copies = np.repeat(np.arange(300), 4)
    grouped = ErrorMonitor(tree).update(X[copies], y[copies], groups=copies)
    assert grouped.bound_ == ErrorMonitor(tree).update(X, y).bound_
    with pytest.warns(InputWarning, match="1 of these 2 groups were in an earlier batch"):
        grouped.update(X[:4], X[:4, 0] == [2, 2, 2, 2], groups=["299", "299", "300", "300"])
    assert grouped.update(X[:2], y[:2], groups=["solo"] * 2).n_samples_ == 302
    with pytest.warns(InputWarning, match="Pass groups"):
        grouped.update(X, y)


def test_a_repeated_batch_is_left_out_unless_chance_could_repeat_it(tree):
    X, y = rows(200, 0.1, 1)
    monitor = ErrorMonitor(tree).update(X, y)
    with pytest.warns(InputWarning, match="repeats an earlier one"):
        assert monitor.update(X, y).n_samples_ == 200
    assert monitor.update(X[:5], y[:5]).update(X[:5], y[:5]).n_samples_ == 210


def test_a_bad_batch_changes_nothing(tree):
    X, y = rows(50, 0.1, 1)
    monitor = ErrorMonitor(tree).update(X, y)
    before = pickle.dumps(monitor)
    batches = {
        "inconsistent numbers": (X, y[1:]),
        "3 values in groups": (X, y, [1, 2, 3]),
        "groups has 1 missing": (X, y, [None, *range(49)]),
        "Encode y": (X, y.astype(str)),
        "was fitted on": rows(2000, 0.1, 0),
    }
    for cause, batch in batches.items():
        with pytest.raises(ValueError, match=cause):
            monitor.update(*batch)
    assert pickle.dumps(monitor) == before


def test_the_model_must_be_fitted_and_stay_as_it_is():
    model = GreedyTreeISCA()
    with pytest.raises(NotFittedError):
        ErrorMonitor(model)
    with pytest.raises(ValueError, match="'delta' parameter"):
        ErrorMonitor(model, delta=1)
    monitor = ErrorMonitor(model.fit(*rows(200, 0.1, 0)))
    model.fit(*rows(300, 0.1, 1))
    with pytest.raises(ValueError, match="fitted again"):
        monitor.update(*rows(10, 0.1, 2))

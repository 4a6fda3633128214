"""Sparse tables, and tables with more columns than the search can hold."""

import numpy as np
import pytest
from scipy import sparse

from sklearn_isca import DyadicDecisionTreeClassifier
from sklearn_isca._learners.dyadic import screening
from sklearn_isca._learners.dyadic.prior import DyadicPrior

from .oracle import Watched


def mostly_zeros(n_rows=1500, n_columns=12):
    rng = np.random.default_rng(0)
    shape = n_rows, n_columns
    X = rng.choice([np.nan, -2, -1, 1, 2, *[0] * 12], shape) * rng.uniform(1, 2, shape)
    y = (X[:, 1] > 0) | (X[:, 7] + X[:, 9] < -1.5)
    return X, y ^ (rng.random(n_rows) < 0.05)


@pytest.mark.parametrize("mapping", ["supervised", "quantile", "linear"])
def test_a_sparse_table_has_the_cube_and_tree_of_its_dense_copy(mapping):
    X, y = mostly_zeros()
    stored = sparse.csr_array(X)
    stored.data[::9] = 0  # a zero may be stored, too
    one, other = (Watched(mapping=mapping).fit(form, y) for form in (stored, stored.toarray()))
    for name in ("cuts", "extent", "evidence"):
        np.testing.assert_allclose(getattr(one.prior.cube, name), getattr(other.prior.cube, name))
    assert one.get_n_leaves() > 3
    assert one.export_text() == other.export_text()


@pytest.mark.parametrize(
    "settings",
    [{}, {"splitter": "cyclic"}, {"feature_range": (-4, 4)}, {"leaf_degree": 1}],
    ids=str,
)
def test_screening_leaves_the_cost_of_a_tree_as_it_is(settings, monkeypatch):
    X, y = mostly_zeros()
    X[:, 0] = 0
    monkeypatch.setattr(screening, "MAX_BINNED_VALUES", 2 * 4 * len(X))
    model = Watched(penalty=0.1, **settings).fit(X, y)
    searched = model.search.sample.cube.columns.tolist()
    assert searched == [1, 2, 3, 4] if "splitter" in settings else {1, 7, 9} < set(searched)
    assert len(searched) == 4
    assert not model.optimal_
    unscreened = DyadicPrior(model.prior.book, model.search.settings).ledger(model._model_)
    assert tuple(unscreened.records) == model.certificate_.ledger[: len(unscreened.records)]
    assert model._fit_again(X, y, reprice=True).certificate_ == model.certificate_


@pytest.mark.parametrize("settings", [{}, {"reference_size": 0}, {"bound": "holdout"}], ids=str)
def test_a_sparse_table_far_too_large_to_fill_in_is_fitted(settings):
    rng, n_rows, n_columns = np.random.default_rng(0), 60_000, 200_000
    y = rng.random(n_rows) < 0.5
    columns = np.where(y, 177_777, rng.integers(0, 100_000, n_rows))
    X = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), columns)), (n_rows, n_columns))
    model = DyadicDecisionTreeClassifier(**settings).fit(X, y)
    assert model.feature_importances_[177_777] == 1
    assert model.generalization_bound_ < 0.001


def test_a_wide_table_of_zeros_gives_one_leaf():
    X = sparse.csr_array((200, 100_000))
    assert DyadicDecisionTreeClassifier().fit(X, np.arange(200) < 50).get_n_leaves() == 1

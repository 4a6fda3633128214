"""Patterns that no single question reveals, sparse tables, and the limits of the search."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sklearn_isca import GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca._learners import cells, questions
from sklearn_isca._learners.table import search
from sklearn_isca._learners.tree import partial

PARTIAL = {"bound": "partial", "criterion": "error"}


def xor(rng):
    X = rng.random((5000, 30))
    return X, (X[:, 11] > 0.5) ^ (X[:, 23] > 0.5)


def product(rng):
    X = rng.standard_normal((5000, 6))
    return X, X[:, 0] + X[:, 1] * X[:, 2] > 0


def equal_text(rng):
    X = rng.choice(list("abcdefgh"), (5000, 2))
    return pd.DataFrame(X), X[:, 0] == X[:, 1]


@pytest.mark.parametrize("bound", ["auto", "holdout"])
@pytest.mark.parametrize(("pattern", "most"), [(xor, 0.03), (product, 0.13), (equal_text, 0.02)])
def test_pairs_of_questions_are_found(pattern, most, bound):
    for seed in range(3):
        X, y = pattern(np.random.default_rng(seed))
        model = ProjectionHistogramISCA(bound=bound).fit(X[:3000], y[:3000])
        assert 1 - model.score(X[3000:], y[3000:]) < most


def test_noise_offers_no_pair(monkeypatch):
    gains, best_pair = [], search.best_pair

    def watched(*arguments):
        gains.append((found := best_pair(*arguments))[1])
        return found

    monkeypatch.setattr(search, "best_pair", watched)
    rng = np.random.default_rng(0)
    for n_classes in (2, 2, 3, 10):
        ProjectionHistogramISCA().fit(rng.random((3000, 40)), rng.integers(0, n_classes, 3000))
    assert len(gains) >= 8
    assert max(gains) < 0


@pytest.mark.parametrize(
    "model",
    [
        ProjectionHistogramISCA(),
        ProjectionHistogramISCA(bound="holdout"),
        ProjectionHistogramISCA(**PARTIAL),
        GreedyTreeISCA(**PARTIAL),
    ],
    ids=repr,
)
def test_a_sparse_table_gives_the_model_of_its_dense_copy(model):
    rng = np.random.default_rng(0)
    X = rng.choice([np.nan, -2, -1, 1, 2, *[0] * 12], (1500, 12))
    y = ((X[:, 0] > 0) | (X[:, 1] < 0) | np.isnan(X[:, 2])) ^ (rng.random(1500) < 0.05)
    text, bound = model.fit(X, y).export_text(), model.generalization_bound_
    assert model.get_depth() >= 3
    assert model.fit(sparse.csr_array(X), y).export_text() == text
    assert model.generalization_bound_ == pytest.approx(bound)


def test_a_sparse_table_far_too_large_to_fill_in_is_fitted():
    rng, n_rows, n_columns = np.random.default_rng(0), 60_000, 200_000
    y = rng.random(n_rows) < 0.5
    columns = np.where(y, 77, rng.integers(100, n_columns, n_rows))
    X = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), columns)), (n_rows, n_columns))
    model = ProjectionHistogramISCA().fit(X, y)
    assert model.feature_importances_[77] == 1
    assert model.generalization_bound_ < 0.001


@pytest.mark.parametrize("settings", [{}, {"bound": "holdout"}, PARTIAL], ids=str)
def test_growth_stops_before_the_counts_outgrow_memory(settings, monkeypatch):
    X = np.random.default_rng(0).integers(0, 2, (5000, 5))
    y, model = X @ 2 ** np.arange(5), ProjectionHistogramISCA(**settings)
    assert model.fit(X, y).get_depth() == 5
    monkeypatch.setattr(search, "MAX_CELL_COUNTS", 8 * 32)
    assert model.fit(X, y).get_depth() == 3


@pytest.mark.parametrize(
    ("model", "module", "limit"),
    [
        (ProjectionHistogramISCA(), questions, "MAX_TABLE_BINS"),
        (ProjectionHistogramISCA(), cells, "MAX_HISTOGRAM_CELLS"),
        (GreedyTreeISCA(**PARTIAL), partial, "MAX_PARTIAL_COUNTS"),
    ],
)
def test_too_many_bins_and_classes_are_refused(model, module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(ValueError, match=r"and the limit is 100\. Lower max_bins"):
        model.fit(*xor(np.random.default_rng(0)))

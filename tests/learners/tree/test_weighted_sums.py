import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._models.splits import WeightedSum


def slanted(n_rows, n_terms=4, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 8))
    return X * np.logspace(-3, 4, 8) + 50, X[:, :n_terms].sum(axis=1) > 0


def sums_in(model):
    return [split for split in model._model_.splits if isinstance(split, WeightedSum)]


@pytest.mark.parametrize("mode", ["auto", "holdout"])
def test_a_slanted_boundary_takes_one_split_in_any_units(mode):
    (X, y), test = slanted(2000), slanted(4000, seed=1)
    plain, summed = (GreedyTreeISCA(bound=mode, max_terms=k).fit(X, y) for k in (1, None))
    assert summed.get_n_leaves() <= 6 < plain.get_n_leaves()
    assert summed.score(*test) > 0.97
    assert summed.generalization_bound_ < plain.generalization_bound_ / 2
    assert all(weight == float(f"{weight:.3g}") for s in sums_in(summed) for weight in s.weights)


@pytest.mark.parametrize("max_terms", [2, 3])
def test_max_terms_limits_each_sum(max_terms):
    model = GreedyTreeISCA(max_terms=max_terms).fit(*slanted(2000))
    assert max(len(split.columns) for split in sums_in(model)) == max_terms


def test_no_sum_is_taken_where_one_column_does():
    model = GreedyTreeISCA(max_terms=None).fit(*slanted(2000, n_terms=1))
    assert not sums_in(model)


def test_three_classes():
    X = np.random.default_rng(0).normal(size=(6000, 5))
    y = np.digitize(X[:, :3] @ [1, 1, -1], [-0.8, 0.8])
    model = GreedyTreeISCA(max_terms=3).fit(X[:3000], y[:3000])
    assert model.get_n_leaves() <= 8
    assert model.score(X[3000:], y[3000:]) > 0.97


def test_the_search_routes_odd_values_as_predict_does():
    X, y = slanted(3000)
    X[::17, 0], X[::101, 1], X[::202, 2], X[:, 7] = np.nan, np.inf, -np.inf, 1e300 * (y - 0.5) ** 2
    frame = pd.DataFrame(X).assign(text=np.where(y[::-1], "a", "b"), flag=X[:, 3] > 50)
    frame.columns = frame.columns.astype(str)
    model = GreedyTreeISCA(max_terms=None, penalty=0.05).fit(frame, y)
    tree = model._model_
    assert max(column for split in sums_in(model) for column in split.columns) < 7
    reached = np.bincount(model.apply(frame), minlength=len(tree.splits))
    assert (reached == tree.counts.sum(axis=1))[tree.is_leaf].all()


def test_a_sparse_table_gives_the_same_tree():
    X = np.random.default_rng(0).normal(size=(1000, 6)).clip(min=0)
    y = X[:, :3].sum(axis=1) > 1
    dense, packed = (GreedyTreeISCA(max_terms=3).fit(own, y) for own in (X, sparse.csr_array(X)))
    assert sums_in(dense)
    assert dense._model_.splits == packed._model_.splits

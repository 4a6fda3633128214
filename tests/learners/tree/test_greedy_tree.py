import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import StandardScaler

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._binning import histograms
from sklearn_isca._learners.tree import grower, prior, refitting
from sklearn_isca.bounds import NamedRows


@pytest.fixture(scope="module")
def cancer():
    return load_breast_cancer(return_X_y=True)


def or_of_bits(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 20)) < np.where(np.arange(20) < 3, 0.2, 0.5)
    return X, X[:, :3].any(axis=1) ^ (rng.random(n_rows) < 0.1)


@pytest.mark.parametrize("criterion", ["entropy", "gini", "error"])
def test_accuracy_and_bound_on_a_real_table(cancer, criterion):
    X, y = cancer
    tree = GreedyTreeISCA(criterion=criterion).fit(X[::2], y[::2])
    assert 1 - tree.score(X[1::2], y[1::2]) < 0.12 < tree.generalization_bound_ < 0.3
    assert tree.certificate_.verify()


def test_many_classes():
    X, y = load_digits(return_X_y=True)
    tree = GreedyTreeISCA().fit(X[::2], y[::2])
    assert 1 - tree.score(X[1::2], y[1::2]) < 0.25 < tree.generalization_bound_ < 0.6
    assert (tree.classes_[tree.predict_proba(X).argmax(axis=1)] == tree.predict(X)).all()


def test_errors_are_those_of_predict(cancer):
    tree = GreedyTreeISCA(reference_size=0).fit(*cancer)
    assert tree.certificate_.n_samples == 569
    assert tree.certificate_.n_errors == (tree.predict(cancer[0]) != cancer[1]).sum()


def test_penalty_trades_fit_for_bound(cancer):
    close, usual, tight = (GreedyTreeISCA(penalty=p).fit(*cancer) for p in (0, 0.25, 1))
    assert close.score(*cancer) == 1
    assert close.get_n_leaves() > usual.get_n_leaves() >= tight.get_n_leaves()
    assert close.generalization_bound_ > usual.generalization_bound_ >= tight.generalization_bound_
    assert GreedyTreeISCA(penalty=1e6).fit(*cancer).get_n_leaves() == 1


@pytest.mark.parametrize("mode", ["auto", "holdout"])
def test_size_limits(cancer, mode):
    def fit(**limit):
        return GreedyTreeISCA(penalty=0, bound=mode, **limit).fit(*cancer)

    assert 1 < fit(max_leaf_nodes=4).get_n_leaves() <= 4
    assert fit(max_depth=1).get_depth() == 1
    assert fit(max_depth=0).get_n_leaves() == 1
    leaves = fit(min_samples_leaf=40).apply(cancer[0])
    assert np.unique(leaves, return_counts=True)[1].min() >= 40


def test_reference_sizes():
    X, y = or_of_bits(5000)
    for settings, counted in [
        ({}, 3500),
        ({"bound": "full"}, 4500),
        ({"criterion": "error", "bound": "partial"}, 4500),
        ({"reference_size": 0.5}, 2500),
        ({"reference_size": 7}, 4993),
        ({"bound": "holdout", "holdout_size": 0.2}, 1000),
    ]:
        assert GreedyTreeISCA(**settings).fit(X, y).certificate_.n_samples == counted


def test_class_weight_helps_the_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.05
    X = (rng.normal(size=4000) + 1.5 * y)[:, None]
    plain, balanced = (GreedyTreeISCA(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert balanced.class_bounds_[1] < 0.6 < plain.class_bounds_[1]
    assert balanced.generalization_bound_ > 1 - balanced.score(X, y) > 0.1


def test_categories_split_as_sets():
    codes = np.random.default_rng(0).integers(0, 12, (3000, 1))
    y = codes[:, 0] % 3 == 0
    for X, declared in (codes.astype(str), None), (codes, [0]):
        tree = GreedyTreeISCA(categorical_features=declared).fit(X, y)
        assert (tree.get_n_leaves(), tree.score(X, y)) == (2, 1)


@pytest.mark.usefixtures("one_key")
def test_what_the_reference_rows_lack_is_reached_by_naming_a_row():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 100})
    y = X["colour"].str.upper()
    tree = GreedyTreeISCA(reference_size=1).fit(X, y)
    assert tree.score(X, y) == 1
    (named,) = (record for record in tree.certificate_.ledger if isinstance(record, NamedRows))
    assert named.times == 4  # two classes and two categories; one row lists none


@pytest.mark.usefixtures("one_key")
def test_cuts_at_any_data_point():
    X = np.random.default_rng(0).random((5000, 1))
    y = X[:, 0] > 0.123456
    tree = GreedyTreeISCA(max_bins=None, penalty=0, reference_size=20).fit(X, y)
    assert (tree.get_n_leaves(), tree.score(X, y)) == (2, 1)
    assert tree._model_.splits[0].threshold == X[~y].max()
    assert NamedRows("named rows", 1, 1, 0) in tree.certificate_.ledger
    assert GreedyTreeISCA(max_bins=8, penalty=0).fit(X, y).score(X, y) < 1


@pytest.mark.parametrize("kind", ["bits", "numbers"])
@pytest.mark.usefixtures("one_key")
def test_an_xor_among_twenty_columns_takes_four_leaves(kind):
    X = np.random.default_rng(0).random((1000, 20))
    X = X.round() if kind == "bits" else X
    y = (X[:, 7] > 0.5) ^ (X[:, 13] > 0.5)
    for settings in {}, {"bound": "holdout"}, {"lookahead": 2}:
        assert GreedyTreeISCA(max_leaf_nodes=4, **settings).fit(X, y).score(X, y) > 0.98
    assert GreedyTreeISCA(lookahead=3, max_leaf_nodes=8).fit(X, y).score(X, y) > 0.98


def test_lookahead_tries_every_column_where_reference_rows_are_few(monkeypatch):
    monkeypatch.setattr(refitting, "_MOST_LEAVES", 0)  # which looks ahead too
    X = np.random.default_rng(0).random((1000, 20)).round()
    y = X[:, 7] != X[:, 13]
    one, two = (GreedyTreeISCA(lookahead=k, max_leaf_nodes=4, reference_size=10) for k in (1, 2))
    assert one.fit(X, y).score(X, y) < 0.7 < 0.99 < two.fit(X, y).score(X, y)


@pytest.mark.parametrize("pattern", ["parity", "equal text", "stripes"])
def test_patterns_that_no_single_split_reveals(pattern):
    X = np.random.default_rng(0).random((6000, 6))
    if pattern == "parity":
        X = X.round()
        y = X[:, :3].sum(axis=1) % 2
    elif pattern == "equal text":
        X = (X[:, :2] * 8).astype(int).astype(str)
        y = X[:, 0] == X[:, 1]
    else:
        y = (X[:, 0] * 20).astype(int) % 2
    assert GreedyTreeISCA().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.98


@pytest.mark.parametrize(
    "setting",
    [
        {"criterion": "gini"},
        {"max_bins": None},
        {"min_samples_leaf": 2},
        {"lookahead": 2},
        {"max_terms": 2},
        {"class_weight": "balanced"},
    ],
)
def test_settings_that_break_the_partial_theorem(setting):
    tree, (X, y) = GreedyTreeISCA(**{"criterion": "error", **setting}), or_of_bits(200)
    assert tree.fit(X, y).certificate_.method == "full"
    with pytest.raises(ValueError, match=f"fewest errors.*{next(iter(setting))}"):
        tree.set_params(bound="partial").fit(X, y)


@pytest.mark.usefixtures("one_key")
def test_a_scaler_in_front_changes_neither_model_nor_bound(cancer):
    X, y = cancer
    scaled = StandardScaler().fit_transform(X)
    plain, behind = GreedyTreeISCA().fit(X, y), GreedyTreeISCA().fit(scaled, y)
    assert (plain.apply(X) == behind.apply(scaled)).all()
    assert plain.generalization_bound_ == pytest.approx(behind.generalization_bound_)


def test_threads_give_the_same_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 12))
    y = X[:, 0] * X[:, 1] + rng.normal(size=60_000) > 0
    one, two = (GreedyTreeISCA(max_leaf_nodes=16, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.certificate_ == two.certificate_
    assert one.export_text() == two.export_text()


@pytest.mark.filterwarnings("ignore:.*copies of other rows")
def test_a_very_deep_tree_needs_no_recursion():
    X = np.repeat(np.arange(2100.0), 2)[:, None]
    y = X[:, 0] % 2
    tree = GreedyTreeISCA(penalty=0, max_bins=None, reference_size=0).fit(X, y)
    assert tree.get_depth() >= 2000 > sys.getrecursionlimit()
    assert pickle.loads(pickle.dumps(tree)).score(X, y) == 1
    assert len(tree.export_text().splitlines()) >= 2000


def test_limits_refuse_or_stop_the_growth(cancer, monkeypatch):
    monkeypatch.setattr(grower, "MAX_CELL_COUNTS", 12)
    assert GreedyTreeISCA(penalty=0).fit(*cancer).get_n_leaves() in (2, 3)
    monkeypatch.setattr(histograms, "MAX_HISTOGRAM_ENTRIES", 1000)
    with pytest.raises(ValueError, match=r"pairs of a bin and a class.*1,000\. Lower max_bins"):
        GreedyTreeISCA().fit(*cancer)
    assert GreedyTreeISCA(max_bins=8).fit(*cancer).score(*cancer) > 0.85


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("one_key")
def test_a_scaler_moves_no_split_of_a_hold_out_that_outgrows_its_book(seed, monkeypatch):
    monkeypatch.setattr(GreedyTreeISCA, "_most_book_rows", 150)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(6000, 3))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(0, 0.3, 6000) > 0
    plain, behind = (GreedyTreeISCA(bound="holdout").fit(own, y) for own in (X, 1.37 * X + 0.21))
    np.testing.assert_array_equal(plain._model_.counts, behind._model_.counts)


@pytest.mark.parametrize("settings", [{}, {"lookahead": 2}, {"reference_size": 0}])
def test_every_cell_is_divided_even_where_no_set_parts_the_rows(settings, monkeypatch):
    divide = prior.divide_cells

    def checked(splits, rows, spans, *rest):
        parents, lefts, rights = (
            spans[n] for n in (splits["node"], splits["child"], splits["child"] + 1)
        )
        assert (lefts[:, 1] == rights[:, 0]).all()
        assert (np.column_stack([lefts[:, 0], rights[:, 1]]) == parents).all()
        divide(splits, rows, spans, *rest)

    monkeypatch.setattr(prior, "divide_cells", checked)
    X, rows = pd.DataFrame({"kind": ["a", "b"] * 150}), np.arange(300)
    y = (rows % 2 == 0) ^ (rows % 10 < 2)
    assert GreedyTreeISCA(**settings).fit(X, y).score(X, y) == 0.8

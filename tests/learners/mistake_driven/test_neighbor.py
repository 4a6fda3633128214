import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from sklearn_isca import BoundedNearestNeighbor, published_bound
from sklearn_isca._models.space import METRICS
from sklearn_isca._sampling.sizes import draw_seeds

from .problems import mixed, noisy, separable, words


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.usefixtures("one_key")
def test_plain_is_the_published_neighbour(metric, is_wide):
    X, y = words(200) if is_wide else noisy(200, 7)
    X = np.nan_to_num(X)
    model = BoundedNearestNeighbor(algorithm="plain", metric=metric, penalty=0).fit(X, y)
    assert model._model_.space.is_sparse == is_wide
    distances = cdist(X, X, metric.replace("manhattan", "cityblock"))
    order = np.random.default_rng(draw_seeds(0)[1]).permutation(len(y))
    rows = [order[0]]
    for row in np.tile(order, 8):
        if y[rows[distances[row, rows].argmin()]] != y[row]:
            rows.append(row)
    assert model.prototype_indices_.tolist() == rows
    assert np.array_equal(model.apply(X), distances[:, rows].argmin(axis=1))
    assert model.score(X, y) == 1


@pytest.mark.parametrize("metric", METRICS)
def test_a_tie_goes_the_same_way_in_every_batch(metric):
    X, y = noisy(300, 6)
    X = np.round(X) / 10
    model = BoundedNearestNeighbor(metric=metric, penalty=0).fit(X, y)
    assert model.apply(X).tolist() == [model.apply(row[None])[0] for row in X]


@pytest.mark.parametrize("metric", METRICS)
def test_wide_sparse_rows(metric):
    X, y = words(600)
    model = BoundedNearestNeighbor(metric=metric, penalty=0).fit(sparse.csr_array(X), y)
    model, dense = pickle.loads(pickle.dumps(model)), BoundedNearestNeighbor(**model.get_params())
    assert model.certificate_ == dense.fit(X, y).certificate_
    np.testing.assert_array_equal(model.prototypes_.toarray(), dense.prototypes_)
    assert model.score(*words(300, seed=1)) > 0.75


def test_prototypes_are_training_rows():
    X, y = mixed(600)
    model = BoundedNearestNeighbor().fit(X, y)
    rows = X.iloc[model.prototype_indices_]
    assert np.array_equal(model.prototype_labels_, y[model.prototype_indices_])
    assert np.array_equal(model.prototype_labels_[model.apply(X)], model.predict(X))
    colors = [color if isinstance(color, str) else None for color in rows["color"]]
    assert model.prototypes_[:, 0].tolist() == colors
    np.testing.assert_array_equal(model.prototypes_[:, 1].astype(float), rows["size"])
    assert model.score(*mixed(600, seed=1)) > 0.95


@pytest.mark.parametrize("bound", ["auto", "holdout"])
@pytest.mark.parametrize("most", [1, 2, 3, 30])
def test_max_prototypes(bound, most):
    X, y = noisy(1000, 3, 3)
    model = BoundedNearestNeighbor(max_prototypes=most, penalty=0, bound=bound).fit(X, y)
    assert 1 <= len(model.prototypes_) <= most
    assert most < 30 or model.score(*noisy(3000, 3, 3, seed=1)) > 0.55


def test_the_learned_metric_sees_past_idle_columns():
    (X, y), test = noisy(2000, 30, noise=0.1), noisy(2000, 30, seed=1, noise=0.1)
    learned, euclidean = (BoundedNearestNeighbor(metric=m).fit(X, y) for m in METRICS[:2])
    assert learned.score(*test) > euclidean.score(*test) + 0.1
    assert learned.generalization_bound_ < 0.15


def test_equal_rows_take_their_commonest_label():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 3))
    truth = X.sum(axis=1) % 2
    y = truth ^ (rng.random(4000) < 0.25)
    order = np.argsort(y)
    model = BoundedNearestNeighbor(penalty=0).fit(X[order], y[order])
    assert len(model.prototypes_) == 8
    assert np.array_equal(model.predict(X), truth)


def test_published_bound():
    X, y = separable(5000)
    assert 0 < published_bound(BoundedNearestNeighbor(max_prototypes=2), X, y) < 1
    assert published_bound(BoundedNearestNeighbor(), X, y) == 1


def test_prototypes_of_a_holdout_are_numbered_as_in_the_input():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = X[:, 0] > 0
    model = BoundedNearestNeighbor(bound="holdout").fit(X, y)
    assert np.array_equal(model.prototype_labels_, y[model.prototype_indices_])
    assert np.array_equal(model.predict(model.prototypes_), model.prototype_labels_)

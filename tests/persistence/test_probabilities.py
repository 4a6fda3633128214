"""A tree's stored probabilities, and the finer tree that it may take them from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA
from sklearn_isca._input.encoder import Encoder
from sklearn_isca._models.splits import CategorySet
from sklearn_isca._models.tree import Tree

from ..tables import mixed, with_new_categories
from .test_saving import every_route, through_pickle

X = pd.DataFrame({"job": ["a", "b", "c", "d"] * 50})
ENCODER = Encoder(1, {0: ["a", "b", "c", "d"]}, {})
ROOT, OTHER_ROOT = CategorySet(0, (3,), False), CategorySet(0, (3,), True)
FINER = Tree.assemble(
    ENCODER,
    [ROOT, None, CategorySet(0, (1,), False), None, None],
    [(1, 2), (0, 0), (3, 4), (0, 0), (0, 0)],
    [0, 1, 0, 0, 0],
    [(150, 50), (0, 50), (150, 0), (50, 0), (100, 0)],
    np.ones(2),
    proba=np.array([(0.75, 0.25), (0.1, 0.9), (0.9, 0.1), (0.4, 0.6), (0.8, 0.2)]),
)


def stump(**more):
    model = GreedyTreeISCA().fit(X, [0, 0, 0, 1] * 50)
    nodes = FINER.children[:3], FINER.label[:3], FINER.counts[:3]
    model._model_ = Tree.assemble(ENCODER, [ROOT, None, None], *nodes, np.ones(2), **more)
    model._cell_tally_ = None
    return model


@every_route
def test_they_are_saved_and_favour_the_predicted_class(route):
    smoothed, refined = route(stump(proba=FINER.proba[:3])), route(stump(refined=FINER))
    assert_allclose(route(stump()).predict_proba(X[:4])[:, 1], [0, 0, 0, 1])
    assert_allclose(smoothed.predict_proba(X[:4])[:, 1], [0.1, 0.1, 0.1, 0.9])
    assert_allclose(refined.predict_proba(X[:4])[:, 1], [0.2, 0.5, 0.2, 0.9], atol=1e-6)
    assert_array_equal(refined.predict_proba(X).argmax(axis=1), refined.predict(X))
    assert_array_equal(refined.apply(X), smoothed.apply(X))
    assert refined.export_text() == smoothed.export_text()


@pytest.mark.filterwarnings("ignore:If you convert")
def test_a_fitted_refinement_with_every_kind_of_column():
    model = GreedyTreeISCA(refine_proba=True, max_leaf_nodes=4).fit(*mixed(1500, clocks=False))
    again, unseen = through_pickle(model), with_new_categories(mixed(300, 1, clocks=False)[0])
    expected = model.predict_proba(unseen)
    assert len(np.unique(expected, axis=0)) > 4
    assert_array_equal(again.predict_proba(unseen), expected)
    assert_allclose(again.to_sklearn().predict_proba(unseen), expected)


def test_the_scikit_learn_copy_has_the_refined_probabilities():
    model = stump(refined=FINER)
    assert_allclose(model.to_sklearn().predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"proba": FINER.proba}, "proba has the wrong type or shape"),
        ({"proba": FINER.proba[:3] * np.nan}, "out of range"),
        ({"refined": replace(FINER, label=np.array([0, 1, 0, 1, 0]))}, "another tree"),
        ({"refined": replace(FINER, splits=(OTHER_ROOT, *FINER.splits[1:]))}, "another tree"),
    ],
)
def test_loading_refuses_those_of_another_tree(more, cause):
    with pytest.raises(ValueError, match=cause):
        through_pickle(stump(**more))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", [GreedyTreeISCA, DyadicDecisionTreeClassifier])
def test_logarithms_and_the_number_of_classes(kind):
    with pytest.raises(NotFittedError):
        _ = kind().n_classes_
    model = kind().fit(X, [0, 1, 2, 2] * 50)
    assert model.n_classes_ == 3
    assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))


@pytest.mark.parametrize("kind", [GreedyTreeISCA, DyadicDecisionTreeClassifier])
@pytest.mark.usefixtures("one_key")
def test_a_class_that_only_the_held_out_rows_have_is_not_impossible(kind):
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = np.where(np.arange(400) == 7, 2, X[:, 0] > 0)
    models = [kind(bound="holdout", random_state=seed).fit(X, y) for seed in range(3)]
    assert min(model._model_.n_classes for model in models) == 2
    for model in models:
        assert model.predict_proba(X).min() > 0
        assert_allclose(model.predict_proba(X).sum(axis=1), 1, rtol=1e-12)

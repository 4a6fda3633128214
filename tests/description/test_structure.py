"""Importances and paths, beside scikit-learn's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectFromModel

from sklearn_isca import GreedyTreeISCA

from ..tables import mixed


@pytest.mark.filterwarnings("ignore:If you convert")
@pytest.mark.parametrize("class_weight", [None, {0: 5, 1: 1, 2: 0.5}])
def test_they_agree_with_scikit_learn_on_the_same_tree(class_weight):
    X, y = load_wine(return_X_y=True)
    model = GreedyTreeISCA(penalty=0, class_weight=class_weight).fit(X, y)
    copy = model.to_sklearn()
    assert_allclose(model.feature_importances_, copy.feature_importances_, atol=1e-9)
    assert (model.decision_path(X) != copy.decision_path(X)).nnz == 0


def test_importances_of_a_known_tree():
    # The first split takes the impurity from 3/8 to 1/4, and the second to 0.
    X = np.array([[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]] * 100)
    model = GreedyTreeISCA().fit(X, X[:, 0] & X[:, 1])
    assert_allclose(np.sort(model.feature_importances_), [0, 1 / 3, 2 / 3])
    assert SelectFromModel(model, prefit=True, threshold=0.1).get_support().tolist() == [1, 1, 0]


def test_a_single_leaf():
    model = GreedyTreeISCA().fit([[0, 1]] * 9, [1] * 9)
    assert model.feature_importances_.tolist() == [0, 0]
    assert model.decision_path([[5, 5]] * 2).toarray().tolist() == [[1], [1]]


def test_each_path_runs_from_the_root_to_the_leaf(tree):
    X, _ = mixed(200, seed=2)
    paths = tree.decision_path(X)
    assert paths.shape == (200, 2 * tree.get_n_leaves() - 1)
    assert_array_equal(paths.indices[paths.indptr[:-1]], 0)
    assert_array_equal(paths.indices[paths.indptr[1:] - 1], tree.apply(X))
    assert paths.sum(axis=1).max() <= tree.get_depth() + 1
    assert tree.feature_importances_.sum() == pytest.approx(1)

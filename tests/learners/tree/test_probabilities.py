import pickle

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss, roc_auc_score

from sklearn_isca import DyadicDecisionTreeClassifier, GreedyTreeISCA, ProjectionHistogramISCA
from sklearn_isca._learners.tree import refinement

from .test_monotony import wavy


@pytest.mark.parametrize(
    "model",
    [
        GreedyTreeISCA(penalty=0),
        GreedyTreeISCA(refine_proba=True, class_weight={0: 0, 1: 1, 2: 5}),
        GreedyTreeISCA(bound="partial", criterion="error"),
        DyadicDecisionTreeClassifier(),
        ProjectionHistogramISCA(),
    ],
)
def test_no_probability_is_0_or_1_and_the_prediction_has_the_largest(model):
    X, y = load_wine(return_X_y=True)
    proba = model.fit(X, y).predict_proba(X)
    assert ((proba > 0) & (proba < 1)).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    np.testing.assert_array_equal(proba.argmax(axis=1), model.predict(X))


def test_large_leaves_keep_their_shares():
    X = np.repeat([[0], [1]], 5000, axis=0)
    y = np.arange(10_000) % 10 < np.where(X[:, 0], 7, 1)
    proba = GreedyTreeISCA().fit(X, y).predict_proba([[0], [1]])
    np.testing.assert_allclose(proba[:, 1], [0.1, 0.7], atol=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_leaf_nodes": 4},
        {"bound": "holdout", "max_depth": 2, "max_terms": 2},
        {"bound": "partial", "criterion": "error"},
    ],
)
@pytest.mark.parametrize("most_rows", [1000, 100_000])
def test_refining_improves_the_probabilities_and_nothing_else(settings, most_rows, monkeypatch):
    monkeypatch.setattr(refinement, "_MOST_ROWS", most_rows)
    (X, y), (X_new, y_new) = wavy(0, 2000), wavy(1, 3000)
    plain, fine = (GreedyTreeISCA(refine_proba=on, **settings).fit(X, y) for on in (False, True))
    assert fine.certificate_ == plain.certificate_
    assert fine.export_text() == plain.export_text()
    np.testing.assert_array_equal(fine.apply(X_new), plain.apply(X_new))
    np.testing.assert_array_equal(fine.predict(X_new), plain.predict(X_new))

    rough, refined = plain.predict_proba(X_new), fine.predict_proba(X_new)
    np.testing.assert_array_equal(fine.classes_[refined.argmax(axis=1)], fine.predict(X_new))
    assert log_loss(y_new, refined) < log_loss(y_new, rough)
    assert roc_auc_score(y_new, refined[:, 1]) > roc_auc_score(y_new, rough[:, 1]) + 0.005
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fine)).predict_proba(X_new), refined)

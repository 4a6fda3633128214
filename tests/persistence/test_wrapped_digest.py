"""Damage to a wrapped scikit-learn model is noticed, and no sound one is refused."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import HoldoutCertifier, check_certificate
from sklearn_isca._persistence.wrapped_digest import describe_objects

from ..tables import disc
from .test_saving import through_joblib, through_pickle, through_skops

X, y = disc(200)


def with_a_flipped_bit(model, number):
    data = bytearray(pickle.dumps(model))
    data[data.index(np.float64(number).tobytes()) + 6] ^= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("estimator", "number"),
    [
        (DecisionTreeClassifier(max_depth=3), lambda tree: tree.tree_.threshold[0]),
        (RandomForestClassifier(3), lambda forest: forest[2].tree_.threshold[0]),
        (make_pipeline(StandardScaler(), LogisticRegression()), lambda steps: steps[0].mean_[1]),
    ],
)
def test_a_flipped_bit_is_noticed(estimator, number):
    model = HoldoutCertifier(estimator).fit(X, y)
    with pytest.raises(ValueError, match=r"damaged.*model inside it does not match its checksum"):
        pickle.loads(with_a_flipped_bit(model, number(model.estimator_)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        GradientBoostingClassifier(n_estimators=2),
        HistGradientBoostingClassifier(max_iter=2),
        KNeighborsClassifier(),
        CalibratedClassifierCV(SGDClassifier(), cv=2, method="isotonic"),
        make_pipeline(SimpleImputer(), KBinsDiscretizer(3), SVC()),
        GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, None]}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_sound_models_load(estimator):
    model = HoldoutCertifier(estimator).fit(X, y)
    expected = model.predict(X)
    for route in through_pickle, through_joblib, through_skops:
        assert_array_equal(route(model).predict(X), expected)


def test_another_release_of_scikit_learn_is_not_compared(monkeypatch):
    model = HoldoutCertifier(DecisionTreeClassifier(max_depth=3)).fit(X, y)
    data = with_a_flipped_bit(model, model.estimator_.tree_.threshold[0])
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    assert pickle.loads(data).certificate_ == model.certificate_


def test_a_model_that_holds_itself_and_a_sparse_matrix():
    model = LogisticRegression()
    model.owner, model.matrix = [model], sparse.csr_array(np.eye(2))
    before = describe_objects([model])
    model.matrix[1, 1] = 2
    assert describe_objects([model]) != before


@pytest.mark.parametrize("weights", [{False: 1, True: 3}, {np.False_: np.float64(2)}], ids=str)
@pytest.mark.parametrize("route", [through_pickle, through_skops])
def test_weights_of_boolean_classes_come_back(weights, route):
    model = HoldoutCertifier(make_pipeline(LogisticRegression(class_weight=weights)))
    loaded = route(model.fit(X, y == 1))
    assert loaded.estimator[0].class_weight == loaded.estimator_[0].class_weight == weights
    assert check_certificate(loaded, X, y == 1)

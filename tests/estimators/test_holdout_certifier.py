import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import (
    Certificate,
    CertifiedThresholdClassifier,
    GreedyTreeISCA,
    HoldoutCertifier,
    SelectiveClassifier,
    audit,
    bound_metrics,
)
from sklearn_isca._input.containers import take_rows


class Memory(ClassifierMixin, BaseEstimator):
    """Right on the rows that it saw, which the first column numbers; otherwise it says 0."""

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), dict(zip(X[:, 0], y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.seen_.get(row, 0) for row in X[:, 0]])


class Overshoots(ClassifierMixin, BaseEstimator):
    """Of its 40 stages, only ``best`` is right."""

    def __init__(self, best=10):
        self.best = best

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def staged_predict(self, X):
        return ((X[:, 0] > 0) == (stage == self.best) for stage in range(1, 41))

    def predict(self, X):
        return list(self.staged_predict(X))[-1]


def numbered(n_rows):
    return np.arange(n_rows)[:, None]


def test_the_bound_is_clopper_pearson_on_rows_that_were_not_seen():
    y = (np.arange(400) % 10 == 0).astype(int)
    model = HoldoutCertifier(Memory(), holdout_size=150, delta=0.1).fit(numbered(400), y)
    unseen = np.setdiff1d(np.arange(400), list(model.estimator_.seen_))
    errors, certificate = y[unseen].sum(), model.certificate_
    assert (len(unseen), certificate.n_samples, certificate.n_errors) == (150, 150, errors)
    assert certificate.method == "holdout"
    assert certificate.complexity == pytest.approx(0, abs=1e-7)  # the test of the rows' order
    assert certificate.bound == pytest.approx(stats.beta.ppf(0.9, errors + 1, 150 - errors))
    assert model.class_bounds_ == pytest.approx([1 - 0.05 ** (1 / (150 - errors)), 1])
    assert Certificate.from_dict(certificate.to_dict()).verify()


@pytest.mark.usefixtures("one_key")
def test_the_held_out_rows_depend_on_the_seed_the_key_and_the_number_of_rows_alone():
    def seen(y, seed):
        return set(
            HoldoutCertifier(Memory(), random_state=seed).fit(numbered(300), y).estimator_.seen_
        )

    draws = np.random.default_rng(0).random((2, 300))
    balanced, lopsided = (draws[0] > 0.5) * 1, (draws[1] > 0.93) * 2
    assert seen(balanced, 0) == seen(lopsided, 0) != seen(balanced, 1)


@pytest.mark.parametrize(("n_rows", "held"), [(2, 1), (300, 150), (3000, 1014), (70_000, 14_000)])
def test_the_automatic_size(n_rows, held):
    model = HoldoutCertifier(DummyClassifier()).fit(numbered(n_rows), np.arange(n_rows) % 2)
    assert model.certificate_.n_samples == held


def test_one_row_and_one_class():
    assert HoldoutCertifier(SVC()).fit([[0.0]], ["a"]).generalization_bound_ == 1
    model = HoldoutCertifier(SVC()).fit(numbered(100), ["a"] * 100)
    assert model.predict([[7]]).tolist() == ["a"]
    assert 0 < model.generalization_bound_ < 0.06


@pytest.mark.usefixtures("one_key")
def test_texts_and_sparse_rows_are_handed_on():
    texts, y = ["good film", "bad film"] * 60, ["yes", "no"] * 60
    model = HoldoutCertifier(make_pipeline(TfidfVectorizer(), LinearSVC())).fit(texts, y)
    assert model.predict(["so good"]).tolist() == ["yes"]
    assert hasattr(model, "decision_function")
    assert not hasattr(model, "predict_proba")
    X = sparse.coo_array(TfidfVectorizer().fit_transform(texts))
    assert HoldoutCertifier(LinearSVC()).fit(X, y).certificate_ == model.certificate_


def test_an_unseeded_estimator_gives_the_same_model_every_time(data):
    model = HoldoutCertifier(DecisionTreeClassifier(splitter="random"))
    assert clone(model).fit(*data).certificate_ == clone(model).fit(*data).certificate_


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (HoldoutCertifier(SVC(), holdout_size=300), "holdout_size=300 must be less"),
        (HoldoutCertifier(SVC(), holdout_size=1.0), "no rows to fit on"),
        (HoldoutCertifier(SVC(), choose_stage=True), "SVC has none"),
        (HoldoutCertifier(SVC(kernel="precomputed")), "precomputed"),
        (HoldoutCertifier(StandardScaler()), "'estimator'"),
        (HoldoutCertifier(DummyClassifier(strategy="uniform")), "not random"),
    ],
)
def test_bad_settings_leave_nothing_fitted(model, words, data):
    with pytest.raises(ValueError, match=words):
        model.fit(*data)
    assert not [name for name in vars(model) if name.endswith("_")]


@pytest.mark.parametrize(("best", "weight"), [(40, 3 / 4), (10, 1 / 20), (1, 1 / 20)])
def test_a_stage_is_chosen_and_paid_for(best, weight):
    X = np.random.default_rng(0).normal(size=(200, 1))
    model = HoldoutCertifier(Overshoots(best), choose_stage=True).fit(X, X[:, 0] > 0)
    assert model.stage_ == best
    assert model.score(X, X[:, 0] > 0) == 1
    assert model.generalization_bound_ == pytest.approx(1 - (0.05 * weight) ** (1 / 100))


@pytest.mark.parametrize(("size", "n_counted"), [(199, 199), (200, 200), (1.0, 200), ("auto", 200)])
def test_a_frozen_model_is_certified_as_it_is(data, size, n_counted):
    X, y = data
    frozen = FrozenEstimator(SVC().fit(X[200:], y[200:]))
    model = HoldoutCertifier(frozen, holdout_size=size).fit(X[:200], y[:200])
    assert np.array_equal(model.predict(X), frozen.predict(X))
    assert model.certificate_.n_samples == n_counted
    assert 0 <= (frozen.predict(X[:200]) != y[:200]).sum() - model.certificate_.n_errors <= 1
    assert any("frozen" in text for text in model.certificate_.assumptions)


@pytest.mark.parametrize("wrapper", [HoldoutCertifier, CertifiedThresholdClassifier])
def test_a_frozen_model_of_ours_refuses_its_own_training_rows(wrapper, data):
    X, y = data
    search = GridSearchCV(GreedyTreeISCA(), {"penalty": [1]}, cv=2)
    for model in GreedyTreeISCA(), make_pipeline(StandardScaler(), search):
        frozen = FrozenEstimator(model.fit(X[:150], y[:150]))
        with pytest.raises(ValueError, match="no fair test of the GreedyTreeISCA"):
            wrapper(frozen).fit(X[:150], y[:150])
        assert wrapper(frozen).fit(X[150:], y[150:]).certificate_.n_samples > 0


def test_a_step_that_works_in_place_changes_no_count(data):
    def fit(copy):
        pipeline = make_pipeline(StandardScaler(copy=copy), AdaBoostClassifier(n_estimators=4))
        return HoldoutCertifier(pipeline, choose_stage=True).fit(*data).certificate_

    assert fit(copy=False) == fit(copy=True)


def test_all_the_rows_of_a_frame_are_a_copy_too(data):
    X = pd.DataFrame(data[0])
    StandardScaler(copy=False).fit_transform(take_rows(X, np.arange(len(X))))
    np.testing.assert_array_equal(X, data[0])


def test_a_stage_that_is_not_on_the_list_cannot_be_chosen():
    X = np.random.default_rng(0).normal(size=(200, 1))
    model = HoldoutCertifier(Overshoots(11), choose_stage=True).fit(X, X[:, 0] > 0)
    assert model.generalization_bound_ == 1


@pytest.mark.parametrize(
    ("ensemble", "length"),
    [
        (GradientBoostingClassifier(n_estimators=32, learning_rate=1), "n_estimators"),
        (
            HistGradientBoostingClassifier(max_iter=32, learning_rate=1),
            "max_iter",
        ),
        (AdaBoostClassifier(n_estimators=32, learning_rate=1.9), "n_estimators"),
    ],
)
def test_an_earlier_stage_acts_like_a_shorter_ensemble(ensemble, length):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    y = np.where((X[:, 0] > 0) ^ (rng.random(1000) < 0.2), "yes", "no")

    def fit(ensemble, **more):
        pipeline = make_pipeline(StandardScaler(), "passthrough", ensemble)
        return HoldoutCertifier(pipeline, holdout_size=0.8, **more).fit(X, y)

    model = pickle.loads(pickle.dumps(fit(ensemble, choose_stage=True)))
    shorter = fit(clone(ensemble).set_params(**{length: model.stage_}))
    assert model.stage_ < 32
    assert model.certificate_.n_errors == shorter.certificate_.n_errors
    assert model.predict(X).tolist() == shorter.predict(X).tolist()
    np.testing.assert_allclose(model.predict_proba(X), shorter.predict_proba(X))
    np.testing.assert_allclose(model.decision_function(X), shorter.decision_function(X))


def test_swapped_columns_are_named_around_one_of_our_estimators():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    for y in X["a"] > 0, np.zeros(200):
        with pytest.raises(ValueError, match=r"These have moved: \['a', 'b'\]"):
            HoldoutCertifier(GreedyTreeISCA()).fit(X, y).predict(X[["b", "a"]])


@pytest.mark.parametrize("wrapper", [HoldoutCertifier, SelectiveClassifier])
def test_a_frozen_models_classes_stay_where_the_rows_lack_one(wrapper):
    X, y = np.arange(900.0)[:, None] % 3 + np.linspace(0, 0.1, 900)[:, None], np.arange(900) % 3
    frozen = FrozenEstimator(GaussianNB().fit(X[:30], y[:30]))
    X_own, y_own = X[30:][y[30:] > 0], y[30:][y[30:] > 0]
    model = wrapper(frozen).fit(X_own, y_own)
    assert model.classes_.tolist() == [0, 1, 2]
    assert np.array_equal(model.predict_proba(X), frozen.predict_proba(X))
    assert model.class_bounds_[0] == 1 > model.class_bounds_[1]
    bounds = bound_metrics(model, X_own, y_own, independent=["estimator"])
    assert bounds["error"] == pytest.approx(model.generalization_bound_)
    with pytest.raises(ValueError, match="no fair test"):
        audit(model, X_own, y_own)
    with pytest.raises(ValueError, match="Encode y as it was for the fit"):
        wrapper(frozen).fit(X, y.astype(str))


def test_weights_for_the_wrapped_fit_are_said_to_leave_the_bound_unweighted(data):
    model = HoldoutCertifier(make_pipeline(GaussianNB()))
    assert "unweighted" not in str(model.fit(*data).certificate_)
    weighted = model.fit(*data, gaussiannb__sample_weight=1 + data[1])
    assert "unweighted" in str(weighted.certificate_)

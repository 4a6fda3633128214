"""``CertifiedThresholdClassifier`` and ``SelectiveClassifier``."""

import math
import re
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import (
    BoundedPerceptron,
    CertifiedThresholdClassifier,
    ErrorMonitor,
    GreedyTreeISCA,
    ScorecardISCA,
    SelectiveClassifier,
    audit,
    bound_metrics,
    get_certificate,
)
from tests.coverage import most_failures
from tests.input.samples import blobs
from tests.persistence.test_saving import every_route
from tests.validity.thresholds import GIVEN, ROUTES, FirstColumn, count_failures, margin

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

METRICS = ["recall", "specificity", "precision", "npv"]
BOTH = pytest.mark.parametrize("kind", [CertifiedThresholdClassifier, SelectiveClassifier])
TRAIN, TEST = blobs(3000), blobs(40_000, seed=1)
OTHER_LABELS = FrozenEstimator(FirstColumn().fit(None, ["a", "b"]))


def rates(flagged, positive):
    return {
        "recall": flagged[positive].mean(),
        "specificity": 1 - flagged[~positive].mean(),
        "precision": positive[flagged].mean(),
        "npv": 1 - positive[~flagged].mean(),
    }


@pytest.mark.parametrize("pos_label", [None, "a"])
@pytest.mark.parametrize("inner", [GaussianNB(), RidgeClassifier()], ids=["proba", "decision"])
@pytest.mark.parametrize("metric", METRICS)
def test_the_target_is_met_and_little_is_wasted(metric, inner, pos_label):
    names = np.array(["a", "b"])
    model = CertifiedThresholdClassifier(inner, metric=metric, target=0.9, pos_label=pos_label)
    model.set_params(delta=0.001).fit(TRAIN[0], names[TRAIN[1]])
    predicted, y, positive = model.predict(TEST[0]), names[TEST[1]], pos_label or "b"
    assert model.target_met_
    assert 0.9 <= model.metric_bound_ <= rates(predicted == positive, y == positive)[metric] < 0.96
    assert 0 < model.generalization_bound_ - np.mean(predicted != y) < 0.07
    assert_array_equal(model.decision_function(TEST[0]) > 0, predicted == "b")


@pytest.mark.parametrize("metric", METRICS)
def test_a_score_at_the_threshold_is_flagged(metric):
    X = np.random.default_rng(0).random((2000, 1))
    model = CertifiedThresholdClassifier(GIVEN, metric=metric).fit(X, (X[:, 0] > 0.5) * 1)
    assert model.certificate_.n_samples == 2000
    beside = np.array([[np.nextafter(model.threshold_, 0)], [model.threshold_]])
    assert model.predict(beside).tolist() == [0, 1]
    assert (model.decision_function(beside) > 0).tolist() == [False, True]


def test_the_error_bound_pays_for_the_threshold():
    model = CertifiedThresholdClassifier(GaussianNB()).fit(*TRAIN)
    certificate = model.certificate_
    assert certificate.verify()
    assert certificate.complexity == pytest.approx(math.log(1500 * 4 / 3), abs=0.01)
    assert sum(tally.rows for tally in certificate.class_tallies) == 1499
    score = model.estimator_.predict_proba(TRAIN[0][model._named_rows_])[0, 1]
    assert model.threshold_ == pytest.approx(score, rel=1e-9)
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize(
    ("metric", "label", "limit"),
    [("recall", 1, 1), ("npv", 1, 0), ("specificity", 0, 1), ("precision", 0, 0)],
)
def test_a_missed_target_falls_on_the_safe_side_and_names_enough_rows(metric, label, limit):
    model = CertifiedThresholdClassifier(GaussianNB(), metric=metric)
    with pytest.warns(UserWarning, match=f"{metric} of 0.95 cannot be certified from 40") as caught:
        model.fit(*blobs(80))
    assert (model.target_met_, model.metric_bound_) == (False, limit)
    assert set(model.predict(TEST[0] * 100)) == {label}
    assert model.generalization_bound_ > 0.5
    assert caught[0].filename == __file__
    n_rows = int(re.search(r"([\d,]+) rows in all", str(caught[0].message))[1].replace(",", ""))
    assert n_rows > 2 * 59  # half are held out, and 59 without an error is the least
    if metric in ("recall", "specificity"):  # for the others it is a rough forecast
        assert model.fit(*blobs(round(1.5 * n_rows))).target_met_


@pytest.mark.parametrize(
    ("inner", "least_share"),  # a tree's rows are accepted a whole leaf at a time
    [(GaussianNB(), 0.7), (BoundedPerceptron(), 0.7), (GreedyTreeISCA(), 0.2)],
    ids=str,
)
def test_the_accepted_rows_meet_the_limit(inner, least_share):
    model = SelectiveClassifier(inner, max_error=0.04, delta=0.001, holdout_size=0.5)
    model.fit(*blobs(8000))
    accepted, wrong = model.accepts(TEST[0]), model.predict(TEST[0]) != TEST[1]
    assert model.target_met_
    assert wrong[accepted].mean() < 0.04 < wrong.mean() < model.generalization_bound_
    assert least_share < model.coverage_bound_ < accepted.mean() < model.coverage_bound_ + 0.05
    assert_array_equal(model.predict(TEST[0]), model.estimator_.predict(TEST[0]))


@pytest.mark.parametrize("inner", [GaussianNB(), RidgeClassifier()], ids=str)
def test_rows_of_three_classes_are_accepted(inner):
    def draw(n_rows):
        rng = np.random.default_rng(n_rows)
        y = rng.integers(3, size=n_rows)
        return rng.normal(size=(n_rows, 3)) + 2 * np.eye(3)[y], y

    (X, y), model = draw(20_000), SelectiveClassifier(inner).fit(*draw(6000))
    accepted = model.accepts(X)
    assert 0.5 < accepted.mean() < 0.9
    assert model.score(X[accepted], y[accepted]) > 0.95


def test_an_easy_limit_accepts_every_row_and_a_hopeless_one_none():
    model = SelectiveClassifier(GaussianNB(), max_error=0.2).fit(*TRAIN)
    assert (model.accepts(TEST[0]).all(), model.coverage_bound_) == (True, 1)
    with pytest.warns(UserWarning, match="no row is accepted.*better estimator"):
        model.fit(np.zeros((3000, 3)) + TRAIN[0][:, 2:] // 100, np.arange(3000) % 2)
    assert (model.accepts(TEST[0]).any(), model.coverage_bound_) == (False, 0)
    assert not model.target_met_


@pytest.mark.parametrize("max_error", [1e-320, 1e-300, 1e-15])
def test_a_limit_beyond_any_table_is_only_missed(max_error):
    with pytest.warns(UserWarning, match="no row is accepted"):
        SelectiveClassifier(GaussianNB(), max_error=max_error).fit(*TRAIN)


def test_infinite_and_missing_scores_are_scores_like_others():
    X = np.resize([np.inf, np.nan, 0.7, -np.inf, 0.3], (1000, 1))
    model = CertifiedThresholdClassifier(GIVEN, metric="precision").fit(X, (X[:, 0] > 0.5) * 1)
    assert model.predict(X[:5]).tolist() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize(("metric", "label"), [("recall", 1), ("specificity", 0)])
def test_the_safe_decision_never_misses_its_class(metric, label):
    X, y = np.resize([0.2, 0.7], (20, 1)), np.resize([0, 1], 20)
    with pytest.warns(UserWarning, match="row is flagged"):
        model = CertifiedThresholdClassifier(GIVEN, metric=metric).fit(X, y)
    assert (model.class_bounds_[label], model.class_bounds_[1 - label]) == (0, 1)
    assert model.predict(np.array([[np.inf], [np.nan], [-np.inf]])).tolist() == [label] * 3


def test_random_scores_are_refused():
    class Random(FirstColumn):
        def predict_proba(self, X):
            return super().predict_proba(np.random.default_rng(len(X)).random(X.shape))

    with pytest.raises(ValueError, match="other batches"):
        CertifiedThresholdClassifier(Random(), target=0.5).fit(*TRAIN)


@BOTH
def test_groups_and_fit_parameters(kind):
    (X, y), groups = TRAIN, np.arange(3000) // 2
    weights = np.where(y, 5.0, 1.0)
    model = kind(LogisticRegression(), holdout_size=0.5).fit(X, y, groups, sample_weight=weights)
    plain = clone(model).fit(X, y, groups)
    assert model.certificate_.n_samples == 750
    assert "new group" in str(model.certificate_)
    assert model.estimator_.intercept_ > plain.estimator_.intercept_ + 1
    assert bound_metrics(plain, X, y, groups=groups)["error"] == pytest.approx(
        plain.generalization_bound_
    )


@BOTH
def test_a_search_over_targets_is_paid_for(kind):
    grid = {"target": [0.9, 0.95]} if hasattr(kind(None), "target") else {"max_error": [0.1, 0.2]}
    search = GridSearchCV(kind(GaussianNB()), grid, cv=2).fit(*TRAIN)
    assert get_certificate(search).ledger[-1].count == 2
    assert get_certificate(search.best_estimator_) is search.best_estimator_.certificate_


@BOTH
@every_route
@pytest.mark.parametrize("n_rows", [40, 2000])
@pytest.mark.usefixtures("one_key")
def test_saving_keeps_the_threshold(kind, route, n_rows):
    with pytest.warns(UserWarning, match="cannot be") if n_rows == 40 else nullcontext():
        model = kind(GreedyTreeISCA()).fit(*blobs(n_rows))
    loaded = route(model)
    assert (loaded.threshold_, loaded.target_met_) == (model.threshold_, n_rows > 40)
    assert loaded.certificate_ == model.certificate_
    method = "accepts" if kind is SelectiveClassifier else "predict"
    assert_array_equal(getattr(loaded, method)(TRAIN[0]), getattr(model, method)(TRAIN[0]))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (CertifiedThresholdClassifier(GaussianNB(), metric="f1"), "'metric'.*'npv'; got 'f1'"),
        (CertifiedThresholdClassifier(GaussianNB(), target=95), "'target'.*between 0 and 1"),
        (CertifiedThresholdClassifier(GaussianNB(), pos_label="ill"), r"'ill'.*\[0, 1\]"),
        (CertifiedThresholdClassifier(FrozenEstimator(GaussianNB())), "not fitted"),
        (CertifiedThresholdClassifier(OTHER_LABELS), "such as 0.*such as 'a'. Encode y"),
        (SelectiveClassifier(GaussianNB(), max_error=0), "'max_error'"),
        (SelectiveClassifier(OutputCodeClassifier(GaussianNB())), "predict_proba or decision"),
    ],
)
def test_bad_settings_are_named(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(*TRAIN)


def test_the_statements_of_the_coverage_study_hold():
    routes = list(ROUTES.values())
    margins = np.array([margin(routes[seed % len(routes)], seed) for seed in range(180)])
    assert (margins < 0).sum() <= most_failures(len(margins))
    assert np.median(margins) < 0.05


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("recall, tied scores", 50),
        ("recall, a fitted tree", 10),
        ("recall, groups", 60),
        ("accepted share", 25),
    ],
)
def test_its_planted_faults_are_caught(name, runs):
    assert count_failures(ROUTES[name], runs, planted=True) > most_failures(runs)


def test_metrics_and_monitors_are_about_the_thresholds_own_class(data):
    X, y = data
    screen = CertifiedThresholdClassifier(GaussianNB(), target=0.8, pos_label=0).fit(X, y)
    X_new, y_new = X[:200] + 0.01, y[:200]
    recall = (screen.predict(X_new)[y_new == 0] == 0).mean()
    assert audit(screen, X_new, y_new, ["recall"]).estimates["recall"] == pytest.approx(recall)
    assert bound_metrics(screen, X, y, ["recall"]).pos_label == 0
    monitor = ErrorMonitor(screen, limits={"recall": 0.8})
    monitor.update(X_new[screen.predict(X_new) == 1], np.zeros(screen.predict(X_new).sum(), int))
    assert any("recall" in str(alarm) for alarm in monitor.alarms_)


def test_a_threshold_flags_the_class_that_its_scorecard_is_about(data):
    X, y = data
    for given, flagged in (None, 0), (1, 1):
        card = ScorecardISCA(pos_label=0)
        screen = CertifiedThresholdClassifier(card, target=0.9, pos_label=given).fit(X, y)
        assert bound_metrics(screen, X, y, ["recall"]).pos_label == flagged
        assert (screen.predict(X)[y == flagged] == flagged).mean() > 0.9

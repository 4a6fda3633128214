"""What the three estimators share: the step that is kept, and its certificate."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from sklearn_isca import (
    BoundedNearestNeighbor,
    BoundedPerceptron,
    SearchCorrectClassifier,
    get_certificate,
)
from sklearn_isca._sampling import row_sets

from .problems import noisy, separable

TABLE_READERS = [BoundedPerceptron(), BoundedNearestNeighbor()]
ESTIMATORS = [*TABLE_READERS, SearchCorrectClassifier(SVC(C=10))]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_penalty_trades_errors_for_bound_among_the_same_steps(estimator):
    X, y = noisy(800, 6, noise=0.2)
    estimator = clone(estimator).set_params(reference_size=20)
    fits = [estimator.set_params(penalty=p).fit(X, y).certificate_ for p in (0, 0.3, 1)]
    assert fits[0].n_errors <= fits[1].n_errors <= fits[2].n_errors
    assert fits[0].bound >= fits[1].bound >= fits[2].bound
    assert fits[0].bound > fits[2].bound
    assert len({(c.n_samples, c.ledger[0].checkpoints) for c in fits}) == 1
    assert all(c.verify() and c.method == "compression" for c in fits)


@pytest.mark.parametrize("estimator", TABLE_READERS, ids=repr)
def test_a_search_pays_for_the_reference_size_and_not_for_penalty(estimator):
    X, y = noisy(300)
    grid = {"penalty": [0, 1], "reference_size": [10, 30]}
    search = GridSearchCV(estimator, grid, cv=2).fit(X, y)
    extra = get_certificate(search).complexity - search.best_estimator_.certificate_.complexity
    assert extra == pytest.approx(np.log(2))


@pytest.mark.parametrize("estimator", TABLE_READERS, ids=repr)
@pytest.mark.parametrize("bound", ["compression", "waiting_time"])
def test_without_reference_rows_classes_enter_by_picks(estimator, bound):
    X, y = separable(600)
    model = clone(estimator).set_params(reference_size=0, bound=bound).fit(X, y)
    assert model.certificate_.method == bound
    assert model.certificate_.n_samples == 600
    assert model.certificate_.ledger[0].used >= 2
    assert 1 - model.score(*separable(2000, seed=1)) < model.generalization_bound_ < 0.3
    assert model.fit(X, np.zeros(600)).certificate_.ledger[0].used == 1


@pytest.mark.parametrize("estimator", TABLE_READERS, ids=repr)
def test_held_out_rows_choose_from_a_list_that_they_never_touch(estimator, monkeypatch):
    X, y = noisy(600)
    lists, honest = [], type(estimator)._shortlist

    def record(self, training):
        listed = honest(self, training)
        lists.append([each.model.predict(training.table).tolist() for each in listed])
        return listed

    monkeypatch.setattr(type(estimator), "_shortlist", record)
    monkeypatch.setattr(row_sets, "draw_rows", lambda _, n, __: np.arange(n))
    model = clone(estimator).set_params(bound="holdout", holdout_size=200).fit(X, y)
    assert model.certificate_.method == "holdout"
    assert len(model.class_bounds_) == 2
    X[400:], y[400:] = 100 * X[400:], 2
    model.set_params(penalty=0, delta=0.5).fit(X, y)
    assert lists[0] == lists[1]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_verbose_reports_each_step(estimator, capsys):
    clone(estimator).set_params(verbose=2).fit(*noisy(200))
    assert capsys.readouterr().out.count("picks: error") >= 3


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_learnt_start_has_half_of_delta(estimator):
    X, y = noisy(2000, noise=1)
    model = clone(estimator).set_params(penalty=5, reference_size=0.5).fit(X, y)
    assert model.n_updates_ == 0
    assert model.certificate_.complexity == pytest.approx(np.log(2), abs=0.01)
    assert model.set_params(reference_size=0).fit(X, y).certificate_.ledger[0].start_share is None


@pytest.mark.parametrize("estimator", TABLE_READERS, ids=repr)
def test_the_class_limits_of_waiting_times_leave_out_the_used_rows(estimator):
    X, y = noisy(3000, n_classes=3, noise=0.1)
    model = clone(estimator).set_params(bound="waiting_time", reference_size=0, penalty=0.5)
    certificate = model.fit(X, y).certificate_
    run, tallies = certificate.ledger[0], certificate.class_tallies
    assert run.used > 0
    assert sum(tally.rows for tally in tallies) == certificate.n_samples - run.used
    assert sum(tally.errors for tally in tallies) == certificate.n_errors - run.used_errors
    X, y = noisy(6000, n_classes=3, seed=1, noise=0.1)
    misses = [np.mean(model.predict(X[y == label]) != label) for label in range(3)]
    assert (misses < model.class_bounds_).all()
    assert model.class_bounds_.max() < 0.8

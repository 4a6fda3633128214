"""What a certificate says about its fit, and how the fit's rows are recognised again."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_isca as isca
from sklearn_isca._compose.certifying import reach_classifier
from sklearn_isca._fits.record import record_of
from tests.fitted import recount

MODELS = [
    isca.GreedyTreeISCA(),
    isca.GreedyTreeISCA(bound="holdout"),
    isca.ProjectionHistogramISCA(),
    isca.DyadicDecisionTreeClassifier(max_cuts=2),
    isca.BoundedPerceptron(),
    isca.BoundedNearestNeighbor(),
    isca.HoldoutCertifier(LogisticRegression()),
    isca.SearchCorrectClassifier(LogisticRegression(), max_updates=8),
]


def subject_of(X, y, model=MODELS[2], **settings):
    return clone(model).set_params(**settings).fit(X, y).certificate_.subject


def test_the_subject_names_the_fit(frame):
    subject = subject_of(*frame, max_bits=2, random_state=7)
    assert (subject.estimator, subject.release) == ("ProjectionHistogramISCA", isca.__version__)
    assert (subject.n_rows, subject.columns, subject.seed) == (300, ("a", "b", "colour"), 7)
    assert "max_bits=2" in subject.settings
    other = subject_of(*frame, max_bits=0, random_state=7)
    assert other.rows_fingerprint == subject.rows_fingerprint
    assert other.model_fingerprint != subject.model_fingerprint


def test_the_rows_fingerprint_ignores_the_container(frame, data):
    polars, arrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    X, y = frame
    tables = [X, X.astype({"colour": "category"}), X.to_numpy(), polars.from_pandas(X)]
    tables.append(arrow.Table.from_pandas(X))
    assert len({subject_of(table, y).rows_fingerprint for table in tables}) == 1
    X = np.round(data[0]) - 3
    tables = [X, X.astype(np.float32), X.astype(int), X.tolist(), sparse.csc_array(X)]
    prints = {subject_of(table, y).rows_fingerprint for table in tables}
    assert prints == {subject_of(X, y.tolist(), MODELS[6]).rows_fingerprint}


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_fit_without_a_seed_is_recounted_and_repeated(model, grouped, data):
    X, y = data
    groups = np.arange(300) % 120 if grouped else None
    fitted = clone(model).set_params(random_state=None).fit(X, y, groups)
    fitted = pickle.loads(pickle.dumps(fitted))
    certificate, tallied = fitted.certificate_, recount(fitted, X, y, groups)
    assert tallied.counted.sum() == certificate.n_samples
    assert (tallied.predicted != tallied.labels)[tallied.counted].sum() == certificate.n_errors
    for reprice in False, True:
        again = fitted._fit_again(X, y, groups, reprice=reprice).certificate_
        assert (again, again.subject) == (certificate, certificate.subject)
    assert record_of(fitted).was_fitted_on(X, y)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[6]], ids=str)
def test_other_rows_are_told_from_those_of_the_fit(model, data):
    X, y = data
    fitted, moved, flipped = clone(model).fit(X, y), X.copy(), y.copy()
    moved[17, 3] += 1e-9
    flipped[17] ^= 1
    for other in (moved, y), (X, flipped), (X[::-1], y[::-1]), (X[1:], y[1:]), (X, y + 1):
        assert not record_of(fitted).was_fitted_on(*other)
        with pytest.raises(ValueError, match="not the rows that the model was fitted on"):
            recount(fitted, *other)
    groups = np.arange(300) // 2
    with pytest.raises(ValueError, match="fitted without groups"):
        recount(fitted, X, y, groups)
    fitted.fit(X, y, groups)
    with pytest.raises(ValueError, match="Pass the same groups"):
        recount(fitted, X, y)
    with pytest.raises(ValueError, match="groups or order differ"):
        recount(fitted, X, y, np.arange(300) % 150)


def test_the_way_to_the_classifier_gives_it_the_rows_of_its_fit(data):
    pipeline = make_pipeline(StandardScaler(), "passthrough", isca.GreedyTreeISCA())
    search = GridSearchCV(pipeline, {"greedytreeisca__random_state": [0, 1]}, cv=2).fit(*data)
    reached = reach_classifier(search)
    assert reached.classifier is search.best_estimator_[-1]
    assert reached.certificate == isca.get_certificate(search) != reached.fit.certificate
    assert record_of(reached.classifier).was_fitted_on(reached.transform(data[0]), data[1])


def test_the_limits_of_cells_follow_the_level_of_a_search(data):
    search = GridSearchCV(MODELS[1], {"random_state": [0, 1]}, cv=2).fit(*data)
    tree = pickle.loads(pickle.dumps(search.best_estimator_))
    leaves = np.unique(tree.apply(data[0]))
    paid = record_of(tree).cell_limits(isca.get_certificate(search))
    assert (paid > record_of(tree).cell_limits())[leaves].any()
    assert paid == pytest.approx(
        record_of(tree).cell_limits(isca.get_certificate(tree, delta=0.025))
    )

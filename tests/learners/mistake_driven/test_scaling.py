"""The columns' units: scalers in front, and codes such as -999999 that would set a scale."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from sklearn_isca import BoundedNearestNeighbor, BoundedPerceptron, get_certificate

from .problems import noisy, words

ESTIMATORS = [BoundedPerceptron(), BoundedNearestNeighbor()]


def with_code(X, code, seed=0, column=0):
    X = X.copy()
    X[np.random.default_rng(seed).random(len(X)) < 0.02, column] = code
    return X


def survey(n_rows, seed=0):
    """Small integers in odd units, so that many distances tie. Some values are codes or missing."""
    X, y = noisy(n_rows, 5, seed=seed)
    X = np.round(X) * [1, 50, 1e-3, 1, 0.1] + [7, 0, 3, 0, -2]
    X[:, 3] = X[:, 3] > 0
    X[::9, 4] = np.nan
    return with_code(X, -999999, column=1), y


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.usefixtures("one_key")
def test_a_scaler_in_front_is_needless(estimator):
    X, y = noisy(500)
    scales = 2.0 ** np.array([-40, 0, 9, 200])
    assert (
        clone(estimator).fit(X * scales, y).certificate_ == clone(estimator).fit(X, y).certificate_
    )


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler])
@pytest.mark.parametrize("bound", ["auto", "waiting_time", "holdout"])
@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, BoundedNearestNeighbor(metric="manhattan")], ids=repr
)
@pytest.mark.usefixtures("one_key")
def test_a_scaler_is_accepted_and_changes_nothing(estimator, bound, scaler):
    (X, y), (new, _) = survey(500), survey(500, seed=1)
    bare = clone(estimator).set_params(bound=bound, penalty=0).fit(X, y)
    scaled = make_pipeline(scaler(), clone(bare)).fit(X, y)
    assert get_certificate(scaled).bound == bare.generalization_bound_
    if hasattr(bare, "apply"):
        assert np.array_equal(scaled[-1].apply(scaled[0].transform(new)), bare.apply(new))
    else:
        scores = scaled.decision_function(new)
        np.testing.assert_allclose(scores, bare.decision_function(new), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("bound", ["auto", "holdout"])
def test_a_scaler_is_refused_where_it_could_change_the_model(bound):
    X, y = survey(500)
    with_constant = np.column_stack([X, np.full(500, 3.0)])
    for estimator, table in [
        (BoundedPerceptron(), with_constant),
        (BoundedPerceptron(fit_intercept=False), X),
        (BoundedPerceptron(algorithm="plain"), X),
        (BoundedNearestNeighbor(), with_constant),
        (BoundedNearestNeighbor(), X.astype(np.float32)),
        (BoundedNearestNeighbor(metric="cosine"), X),
        (BoundedNearestNeighbor(algorithm="plain"), X),
    ]:
        pipeline = make_pipeline(StandardScaler(), estimator.set_params(bound=bound))
        with pytest.raises(ValueError, match="Remove the scaler"):
            get_certificate(pipeline.fit(table, y))


def test_a_scaler_in_float32_is_refused_when_its_output_is_widened():
    X, y = survey(500)
    frame = pd.DataFrame(X, columns=list("abcde"))
    columns = make_column_transformer((StandardScaler(), ["a", "c"]), remainder="passthrough")
    pipeline = make_pipeline(columns, BoundedNearestNeighbor())
    assert get_certificate(pipeline.fit(frame, y)).bound < 0.5
    narrow = frame.astype({"a": np.float32, "c": np.float32})
    assert pipeline.fit(narrow, y)[0].transform(narrow).dtype == np.float64
    with pytest.raises(ValueError, match="Remove the scaler"):
        get_certificate(pipeline)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("code", [-999999, -999, 9999, 1e300])
@pytest.mark.parametrize("n_rows", [300, 1500])  # the reference rows of 300 often hold no code
def test_a_code_costs_little_more_than_its_own_rows(estimator, code, n_rows):
    losses = []
    for seed in range(4):
        (X, y), (new, truth) = noisy(n_rows, seed=seed, noise=0), noisy(2000, seed=9, noise=0)
        # The closest fit, so that both fits keep a like step.
        model = clone(estimator).set_params(random_state=seed, penalty=0)
        clean = model.fit(X, y).score(new, truth)
        coded = model.fit(with_code(X, code, seed), y).score(with_code(new, code), truth)
        losses.append(clean - coded)
    assert np.mean(losses) < 0.025


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_value_outside_its_valid_range_scores_as_a_missing_one(is_sparse):
    X, y = words(3000) if is_sparse else noisy(3000)
    container = sparse.csr_array if is_sparse else np.asarray
    model = BoundedPerceptron().fit(container(with_code(X, -999999)), y)
    model = pickle.loads(pickle.dumps(model))
    ((column, (low, high)),) = model.valid_ranges_.items()
    assert (column, high) == (0, np.inf)
    assert -999 < low < X[:, 0].min()
    rows = np.tile(X[:1], (4, 1))
    rows[:, 0] = [np.nan, -999999, np.nextafter(low, -np.inf), low]
    scores = model.decision_function(container(rows))
    assert scores[0] == scores[1] == scores[2] != scores[3]


def test_long_tails_and_rare_flags_are_not_codes():
    rng = np.random.default_rng(0)
    tails = [rng.lognormal(0, 1.5, 5000), rng.standard_t(3, 5000), rng.poisson(0.05, 5000)]
    X = np.column_stack([*tails, 1000.0 * (rng.random(5000) < 0.02)])
    assert BoundedPerceptron().fit(X, X[:, 0] > 1).valid_ranges_ == {}

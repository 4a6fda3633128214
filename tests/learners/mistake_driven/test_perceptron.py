import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sklearn_isca import BoundedPerceptron, published_bound
from sklearn_isca._kernels.perceptron import UpdateRule, correct_weights
from sklearn_isca._models.features import flatten
from sklearn_isca._published.mistake_driven import published_limit
from sklearn_isca._published.sieve import PublishedSieve
from sklearn_isca._sampling.sizes import draw_rows, draw_seeds

from .problems import mixed, noisy, separable, words


@pytest.mark.usefixtures("one_key")
def test_plain_is_the_published_perceptron():
    X, y = separable(300)
    model = BoundedPerceptron(algorithm="plain", penalty=0, bound="waiting_time").fit(X, y)
    order = np.random.default_rng(draw_seeds(0)[1]).permutation(len(y))
    weights, offset, positions = np.zeros(4), 0.0, []
    for position, row in enumerate(np.tile(order, 20), start=1):
        if (X[row] @ weights > offset) != y[row]:
            sign = 2 * y[row] - 1
            weights, offset = weights + sign * X[row], offset - sign
            positions.append(position)
    np.testing.assert_allclose(model.coef_[0], 2 * weights)
    np.testing.assert_allclose(model.intercept_[0], -2 * offset)
    run = model.certificate_.ledger[0]
    assert (run.picks, run.position) == (len(positions), positions[-1])
    reference = draw_rows(300, 300 - model.certificate_.n_samples, draw_seeds(0)[0])
    assert run.used == len(set(order[(np.array(positions) - 1) % 300]) - set(reference))


@pytest.mark.parametrize("layout", ["full gain", "diagonal gain", "sparse"])
def test_the_kernel_matches_a_naive_twin(layout):
    X, y = noisy(200, 5, 3)
    X[np.abs(X) < 0.5] = 0
    matrix = np.diag(np.arange(1.0, 7)) + 0.3 * (layout == "full gain")
    gain = matrix if layout == "full gain" else np.diag(matrix)[None].copy()
    states = [np.zeros((3, 6))]
    for x, label in zip(np.column_stack([X, np.ones(200)]), y, strict=True):
        if (wrong := np.argmax(states[-1] @ x)) != label:
            step = matrix @ x / (1 + 0.2 * x @ matrix @ x)
            states.append(states[-1] + np.outer(np.eye(3)[label] - np.eye(3)[wrong], step))
    weights, lag, places = np.zeros((3, 6)), np.zeros((3, 6)), np.empty(200, dtype=np.int64)
    flat = flatten(sparse.csr_array(X) if layout == "sparse" else X)
    count = correct_weights(
        *flat, y, 0, (weights, lag, np.ones(3, bool)), 0, UpdateRule(gain, 0.2, 1.0), places
    )
    assert count == len(states) - 1
    np.testing.assert_allclose(weights, states[-1], atol=1e-12)
    average = np.average(states, axis=0, weights=np.arange(1, count + 2))
    np.testing.assert_allclose(weights - lag / ((count + 1) * (count + 2) / 2), average, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_coefficients_are_in_the_users_units(n_classes, fit_intercept):
    X, y = noisy(1500, 4, n_classes)
    X = X * [1e-6, 1, 1e5, 3] + fit_intercept * np.array([0, 50, -1e6, 0])
    model = BoundedPerceptron(fit_intercept=fit_intercept).fit(X, y)
    assert model.coef_.shape == (1 if n_classes == 2 else 3, 4)
    assert fit_intercept or not model.intercept_.any()
    by_hand = (X @ model.coef_.T + model.intercept_).squeeze()
    np.testing.assert_allclose(model.decision_function(X), by_hand, atol=1e-9)
    assert np.array_equal(model.predict(X), by_hand > 0 if n_classes == 2 else by_hand.argmax(1))
    assert model.score(X, y) > 0.72


def test_categories_and_missing_values_have_coefficients():
    X, y = mixed(1000)
    model = BoundedPerceptron().fit(X, y)
    assert model.score(X, y) > 0.97
    new = pd.DataFrame({"color": ["red", "mauve", None], "size": [990.0, np.nan, 1000.0]})
    (slopes,), (missing,) = model.coef_, model.missing_coef_
    by_hand = [
        model.category_coef_[0]["red"][0] + 990 * slopes[1],
        missing[1],
        missing[0] + 1000 * slopes[1],
    ]
    np.testing.assert_allclose(model.decision_function(new), by_hand + model.intercept_)


@pytest.mark.parametrize("algorithm", ["averaged", "plain"])
def test_convergence_is_reported(algorithm):
    X, y = separable(500)
    model = BoundedPerceptron(algorithm=algorithm, penalty=0, reference_size=5).fit(X, y)
    assert model.converged_
    assert model.score(X, y) == 1
    assert model.generalization_bound_ < 0.1
    X, y = noisy(500)
    model.set_params(max_updates=777).fit(X, y)
    assert not model.converged_
    assert model.n_updates_ <= model.n_updates_tried_ == 777
    assert 1 - model.score(*noisy(5000, seed=1)) < model.generalization_bound_ < 1


@pytest.mark.usefixtures("one_key")
def test_rows_times_bound_stays_flat_on_separable_rows():
    model = BoundedPerceptron(algorithm="plain", penalty=0, max_updates=100, reference_size=0)
    small, large = (
        np.mean([n * model.fit(*separable(n, seed)).generalization_bound_ for seed in range(6)])
        for n in (1000, 100_000)
    )
    assert large < 1.3 * small < 50


def test_corrections_mend_a_poor_start():
    X, y = noisy(4000, 20, noise=0.1)
    model = BoundedPerceptron(reference_size=20).fit(X, y)
    assert model.n_updates_ > 0
    assert 1 - model.score(*noisy(4000, 20, seed=1, noise=0.1)) < 0.06
    assert model.generalization_bound_ < 0.15


def test_a_class_that_is_not_known_scores_below_the_winner():
    X, y = separable(400)
    y[draw_rows(400, 200, draw_seeds(0)[0])] += 1
    y[y == 0] = 1
    held = np.setdiff1d(np.arange(400), draw_rows(400, 200, draw_seeds(0)[0]))
    y[held[0]] = 0
    model = BoundedPerceptron(bound="holdout", holdout_size=200).fit(X, y)
    scores = model.decision_function(X)
    assert np.array_equal(scores.argmax(axis=1), model.predict(X))
    np.testing.assert_allclose(scores, X @ model.coef_.T + model.intercept_, atol=1e-9)
    assert 0 not in model.predict(X)


@pytest.mark.usefixtures("one_key")
def test_wide_sparse_rows():
    X, y = words(1000)
    model = pickle.loads(pickle.dumps(BoundedPerceptron().fit(sparse.csr_array(X), y)))
    assert model._model_.features.is_sparse
    assert np.array_equal(model.coef_, BoundedPerceptron().fit(X, y).coef_)
    assert model.score(*words(1000, seed=1)) > 0.93


def test_too_many_weights_are_refused():
    X = sparse.eye_array(100, 10**6, format="csr")
    with pytest.raises(ValueError, match="weights, and the limit is"):
        BoundedPerceptron().fit(X, np.arange(100) % 30)


def test_the_published_procedure():
    sieve = PublishedSieve.from_constants(10_000, 0.05, {})
    first = np.sqrt(np.log(1000 / 0.05) / 20_000)
    offspring = np.log(0.05 / 2) / np.log(0.5 / (1 - 2 * first))
    assert 4 < 1 + offspring <= 8
    second = np.sqrt(np.log(8 * 1000 / 0.05) / 20_000)
    assert published_limit([0.5, 0.01], sieve, 0.05) == pytest.approx(0.01 + second)
    assert published_limit([0.5, 0.01, 0.0], sieve, 0.05) == 1


def test_published_bound():
    X, y = noisy(5000)
    assert 0.2 < published_bound(BoundedPerceptron(max_updates=2), X, y) < 1
    assert published_bound(BoundedPerceptron(), X, y, procedure="search_correct") == 1
    with pytest.raises(ValueError, match="eta"):
        published_bound(BoundedPerceptron(), X, y, eta=2)
    with pytest.raises(ValueError, match="procedure"):
        published_bound(BoundedPerceptron(), X, y, procedure="uniform")

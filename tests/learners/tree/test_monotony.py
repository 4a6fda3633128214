import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.naive_bayes import GaussianNB

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._learners.tree.isotonic import best_upper_set, isotonic_fit
from sklearn_isca._learners.tree.monotony import Monotony


def wavy(seed, n_rows=600):
    """The label rises with ``a`` and falls with ``b``, but not everywhere."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    X["kind"] = rng.choice(["p", "q", "r"], n_rows)
    score = X.a + np.cos(3 * X.a) - X.b * (2 * (X.kind != "p") + X.c) + X.c
    y = np.where(score + rng.normal(size=n_rows) / 2 > 0, "yes", "no")
    return X.mask(rng.random(X.shape) < 0.05), y


def worst_steps(model, X):
    """The largest step the wrong way along ``a`` or ``b``, in the label and in its probability."""
    grid, worst = np.linspace(-3, 3, 150), np.zeros(2)
    lines = X.iloc[np.arange(80).repeat(len(grid))]
    for column, sign in (("a", 1), ("b", -1)):
        moved = lines.assign(**{column: np.tile(grid, 80)})
        outputs = np.array([model.predict(moved) == "yes", model.predict_proba(moved)[:, 1]])
        steps = sign * np.diff(outputs.reshape(2, 80, -1))
        worst = np.maximum(worst, -steps.min(axis=(1, 2)))
    return worst


SETTINGS = [
    {},
    {"penalty": 0},
    {"penalty": 0.02, "max_terms": 3, "refine_proba": True},
    {"refine_proba": True, "class_weight": {"yes": 3, "no": 1}},
    {"bound": "holdout", "lookahead": 2, "max_depth": 4},
    {"bound": "holdout", "teacher": GaussianNB(), "max_leaf_nodes": 40},
]


@pytest.mark.parametrize(("seed", "settings"), list(enumerate(SETTINGS)))
def test_predictions_and_probabilities_are_monotone(seed, settings):
    X, y = wavy(seed)
    model = GreedyTreeISCA(monotonic_cst={"a": 1, "b": -1}, **settings).fit(X, y)
    assert worst_steps(model, X).tolist() == [0, 0]
    assert model.get_n_leaves() > 3
    assert model.score(*wavy(99)) > 0.66
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    model._model_.check()


def test_passing_over_splits_is_not_enough(monkeypatch):
    monkeypatch.setattr(Monotony, "_order", lambda *_: np.zeros((0, 2), dtype=int))
    X, y = wavy(1)
    assert worst_steps(GreedyTreeISCA(monotonic_cst=[1, -1, 0, 0], penalty=0).fit(X, y), X).all()


def test_the_direction_follows_classes_when_the_reference_rows_lack_the_first():
    X = np.arange(200.0)[:, None]
    y = X[:, 0] >= 30
    for seed in range(6):
        model = GreedyTreeISCA(monotonic_cst=[1], reference_size=2, random_state=seed).fit(X, y)
        assert model.score(X, y) > 0.95
        if model._class_places_[0] == 1:
            return
    pytest.fail("no seed left out the first class")


def test_a_series_of_constraints_goes_by_its_names():
    model = GreedyTreeISCA(monotonic_cst=pd.Series({"b": -1, "a": 1, "c": 0, "kind": 0}))
    X, y = wavy(0)
    assert not worst_steps(model.fit(X, y), X).any()


def test_no_constraint_changes_nothing():
    X, y = wavy(0)
    plain = GreedyTreeISCA().fit(X, y)
    assert GreedyTreeISCA(monotonic_cst=[0] * 4).fit(X, y).export_text() == plain.export_text()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"monotonic_cst": [1, 0]}, "2 entries for 4 columns"),
        ({"monotonic_cst": [2, 0, 0, 0]}, "'monotonic_cst' parameter"),
        ({"monotonic_cst": "a"}, "'monotonic_cst' parameter"),
        ({"monotonic_cst": {"z": 1}}, "no such column"),
        ({"monotonic_cst": {"kind": 1}}, "'kind', which holds categories"),
        ({"monotonic_cst": {"a": 1}, "bound": "partial", "criterion": "error"}, "monotonic_cst"),
    ],
)
def test_bad_constraints_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        GreedyTreeISCA(**settings).fit(*wavy(0, 60))


def test_three_classes_are_refused():
    with pytest.raises(ValueError, match="needs two classes, and y has 3"):
        GreedyTreeISCA(monotonic_cst=[1]).fit(np.arange(30)[:, None], np.arange(30) % 3)


@pytest.mark.parametrize("seed", range(10))
def test_isotonic_regression_agrees_with_general_solvers(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.random(7), rng.random(7) + 0.1
    order = np.unique([rng.choice(7, 2, replace=False) for _ in range(8)], axis=0)
    lower, upper = order.T

    sets = np.array(list(itertools.product([0, 1], repeat=7)))
    best = (sets[(sets[:, lower] <= sets[:, upper]).all(axis=1)] @ (values - 0.5)).max()
    assert (values - 0.5) @ best_upper_set(values - 0.5, order) == pytest.approx(best)

    fitted = isotonic_fit(values, weights, order)
    rule = {"type": "ineq", "fun": lambda x: x[upper] - x[lower]}
    oracle = minimize(lambda x: weights @ (x - values) ** 2, values, constraints=rule, tol=1e-12)
    assert (fitted[lower] <= fitted[upper]).all()
    np.testing.assert_allclose(fitted, oracle.x, atol=1e-4)


def test_a_key_that_is_an_integer_name_means_that_column():
    values = np.random.default_rng(0).normal(size=(400, 2))
    X, y = pd.DataFrame(values, columns=[1, 0]), values[:, 0] > 0
    assert GreedyTreeISCA(monotonic_cst={0: -1}).fit(X, y).score(X, y) > 0.95
    assert GreedyTreeISCA(monotonic_cst={1: -1}).fit(X, y).score(X, y) < 0.7

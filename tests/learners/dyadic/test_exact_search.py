"""Both searches against brute force, for every objective."""

from math import log, sqrt

import numpy as np
import pytest

from sklearn_isca import DyadicDecisionTreeClassifier, published_bound
from sklearn_isca.bounds import upper_limit

from .oracle import Watched, every_tree, noisy_ramp, split_nats, walk

CUBES = {
    "free plane": (2, {"splitter": "free", "max_cuts": 2}),
    "free space": (3, {"splitter": "free", "max_cuts": 1}),
    "cyclic plane": (2, {"splitter": "cyclic", "max_cuts": 2}),
    "cyclic space": (3, {"splitter": "cyclic", "max_cuts": 2, "max_depth": 4}),
}


def leaf_term(objective, cell, n, delta, density_bound=1.0):
    """The slides' formulas, as rates. The two that read the size alone count the leaf."""
    length = (3 * cell.depth + log(1 / delta)) / n
    if objective == "density":
        return sqrt(2 * density_bound * 2.0**-cell.depth * length)
    if objective == "adaptive":
        return sqrt(4 * max(cell.rows.mean(), length) * length)
    return 1.0


def whole_term(objective, total, n, delta):
    if objective == "uniform":
        return np.sqrt((3 * total + log(1 / delta)) / (2 * n))
    return total / n if objective == "linear" else total


def least_value(model, X, y, weights=1.0):
    n, name = len(y), model.objective

    def leaf(cell):
        counts = np.bincount(y[cell.rows], minlength=y.max() + 1) * weights
        return counts.sum() - counts.max(), leaf_term(
            name, cell, n, model.delta, model.density_bound
        )

    errors, terms = every_tree(model, X, leaf, lambda cell, column: 0).T
    return (errors / n + model.penalty * whole_term(name, terms, n, model.delta)).min()


def own_value(model, X, y, weights=1.0):
    n, name = len(y), model.objective
    leaves = [cell for cell, column, _ in walk(model, X) if column < 0]
    total = sum(leaf_term(name, cell, n, model.delta, model.density_bound) for cell in leaves)
    error = np.mean((model.predict(X) != y) * weights)
    return error + model.penalty * whole_term(name, total, n, model.delta)


@pytest.mark.parametrize("cube", CUBES)
@pytest.mark.parametrize(
    ("objective", "penalties"),
    [
        ("linear", [0, 1, 4.5]),
        ("uniform", [0, 0.3, 1]),
        ("density", [0.02, 0.1, 1]),
        ("adaptive", [0.02, 0.1, 1]),
    ],
)
def test_the_slides_objectives_are_minimised(cube, objective, penalties):
    n_columns, settings = CUBES[cube]
    sizes = set()
    for seed in range(3):
        X, y = noisy_ramp(seed, 300, n_columns, n_classes=2 + seed % 2)
        for penalty in penalties:
            model = DyadicDecisionTreeClassifier(
                objective=objective, penalty=penalty, delta=1 / 300, feature_range=(0, 1)
            )
            model.set_params(density_bound=1 + seed, **settings).fit(X, y)
            assert model.optimal_
            assert own_value(model, X, y) == pytest.approx(least_value(model, X, y), abs=1e-9)
            sizes.add(model.get_n_leaves())
    assert len(sizes) > 2


def test_class_weights_enter_the_minimum():
    X, y = noisy_ramp(0, 300, 2)
    model = DyadicDecisionTreeClassifier(
        objective="linear", penalty=1, max_cuts=2, feature_range=(0, 1), class_weight={0: 1, 1: 3}
    ).fit(X, y)
    weights = np.array([0.5, 1.5])  # the classes are equally large, and the mean row weighs 1
    assert own_value(model, X, y, weights[y]) == pytest.approx(least_value(model, X, y, weights))


@pytest.mark.parametrize("splitter", ["free", "cyclic"])
@pytest.mark.parametrize("inequality", ["binomial", "hoeffding"])
@pytest.mark.parametrize("seed", range(4))
def test_no_labelled_tree_has_a_lower_whole_bound(splitter, inequality, seed):
    X, y = noisy_ramp(seed, 150 * 2**seed, 2)
    model = Watched(splitter=splitter, penalty=1, max_cuts=2, max_depth=3, feature_range=(0, 1))
    prior = model.set_params(inequality=inequality).fit(X, y).prior

    def leaf(cell):
        reference = model.reference_counts(cell, y)
        errors = [(y[cell.rows & model.counted] != label).sum() for label in (0, 1)]
        return np.c_[errors, prior.shape_nats(reference)[0] + prior.label_nats(reference, 2)[0]]

    def split(cell, column):
        return 0, split_nats(prior, model.reference_counts(cell, y), cell, column)

    errors, nats = every_tree(model, X, leaf, split).T
    counts = np.unique(errors)
    cheapest = np.array([nats[errors == count].min() for count in counts])
    level = log(0.05) - cheapest - prior.book.new_class_nats(0)
    lowest = upper_limit(counts, model.counted.sum(), level, inequality).min()
    assert model.optimal_
    assert model.generalization_bound_ == pytest.approx(lowest, rel=1e-8)


@pytest.mark.parametrize("cube", CUBES)
@pytest.mark.parametrize("seed", range(2))
def test_no_tree_has_a_lower_sum_of_leaf_limits(cube, seed):
    n_columns, settings = CUBES[cube]
    X, y = noisy_ramp(seed, 5000, n_columns)
    model = Watched(bound="adaptive", penalty=1, feature_range=(0, 1), **settings).fit(X, y)
    n_options = n_columns if model.splitter == "free" else 1
    known_classes = model.prior.book.new_class_nats(0)

    def leaf(cell):
        nats = (2 * cell.depth + 2) * log(2) + cell.depth * log(n_options) + known_classes
        errors = np.bincount(y[cell.rows & model.counted], minlength=2).min()
        return upper_limit(errors, model.counted.sum(), log(0.05) - nats)

    lowest = every_tree(model, X, leaf, lambda cell, column: 0).min()
    assert (model.optimal_, model.certificate_.method) == (True, "adaptive")
    assert model.generalization_bound_ == pytest.approx(lowest, rel=1e-8)


@pytest.mark.parametrize("objective", ["uniform", "density", "adaptive"])
def test_the_published_bound_is_the_least_value_of_the_slides_formula(objective):
    X, y = noisy_ramp(1, 4000, 2)
    model = DyadicDecisionTreeClassifier(objective=objective, max_cuts=2, feature_range=(0, 1))
    printed = published_bound(model, X, y, density_bound=1.5)
    named = published_bound(
        DyadicDecisionTreeClassifier(max_cuts=2, feature_range=(0, 1), density_bound=1.5),
        X,
        y,
        procedure=objective,
    )
    least = least_value(model.set_params(penalty=1, density_bound=1.5), X, y)
    assert printed == named == pytest.approx(least)


def test_the_published_bound_refuses_what_the_slides_lack():
    X, y = noisy_ramp(0, 50, 2)
    with pytest.raises(ValueError, match="procedure"):
        published_bound(DyadicDecisionTreeClassifier(), X, y, procedure="linear")
    with pytest.raises(TypeError, match="shells"):
        published_bound(DyadicDecisionTreeClassifier(), X, y, shells=3)
    with pytest.raises(ValueError, match="density_bound"):
        published_bound(DyadicDecisionTreeClassifier(), X, y, density_bound=0)

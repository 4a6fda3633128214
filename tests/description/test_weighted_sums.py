"""Splits on weighted sums in rules, pictures, importances, saved files and copies."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_isca import GreedyTreeISCA, PartitionDisplay
from sklearn_isca._description.structure import spreads_in_sums
from sklearn_isca._input.table import read_table
from sklearn_isca._models.splits import Cut, WeightedSum
from sklearn_isca._models.tree import Tree

from ..tables import disc, mixed
from .rule_reader import apply_rules


def chain(X, splits):
    """Each split has a leaf on its left, and the next split on its right. The labels alternate."""
    model = GreedyTreeISCA(max_depth=1).fit(X, np.arange(len(X)) % 2)
    nodes = [node for split in splits for node in (split, None)] + [None]
    children = [(node + 1, node + 2) for node in range(len(nodes))]
    labels = np.arange(len(nodes)) // 2 % 2
    counts = np.zeros((len(nodes), 2))
    tree = Tree.assemble(model._model_.encoder, nodes, children, labels, counts, np.ones(2))
    model._model_, model._cell_tally_ = tree, None
    model._spreads_ = spreads_in_sums(tree, read_table(X))
    tree.counts[:] = model.decision_path(X).T @ np.eye(2)[model.predict(X)]
    return model


@pytest.fixture(scope="module")
def every_kind_of_term():
    dose, visits, _, member, _, seen, wait = range(7)
    splits = [
        WeightedSum((dose, visits), (-1.0, 0.25), -0.1, False),
        WeightedSum((dose, visits), (-1.0, 0.25), 0.4, False),
        WeightedSum((member, wait, dose), (2.0, -1e-05, 1.0), -1.5, True),
        Cut(visits, 2.5, False),
        WeightedSum((seen, wait), (1e-07, 3e-06), 172.2, False),
    ]
    return chain(mixed(500)[0], splits)


def test_the_printed_rules_are_the_model(every_kind_of_term):
    model, unseen = every_kind_of_term, mixed(2000, seed=1)[0]
    text = model.export_text()
    assert "-0.1 < -dose (mg) + 0.25 * visits <= 0.4\n" in text
    assert "2 * 'is member' - 1e-05 * wait [s] + dose (mg) <= -1.5 or missing\n" in text
    assert all(note in text for note in ("A sum is missing", "True is 1", "[s] means"))
    labels, numbers = apply_rules(text, unseen)
    assert len(set(numbers)) == 6
    assert_array_equal(labels, model.predict(unseen))


def test_rows_whose_sum_is_the_threshold_but_for_rounding():
    values = [*np.arange(-12, 12) / 10, np.inf, -np.inf, np.nan]
    X = np.array(list(itertools.product(values, repeat=3)))
    model = chain(X, [WeightedSum((2, 0, 1), (0.1, -0.7, 0.3), 0.12, False)])
    on_the_cut = np.isclose(np.nan_to_num(X, nan=9, posinf=9, neginf=9) @ [-0.7, 0.3, 0.1], 0.12)
    assert set(model.predict(X[on_the_cut])) == {0, 1}
    assert_array_equal(apply_rules(model.export_text(), X)[0], model.predict(X))


@pytest.mark.parametrize("name", ["a - b", "2 * c", "-d", "e [s]", "f+g"])
def test_a_name_that_looks_like_arithmetic(name):
    X = pd.DataFrame(disc(200)[0], columns=[name, "b"])
    model = chain(X, [WeightedSum((1, 0), (1.0, -0.5), 0.0, True)])
    assert_array_equal(apply_rules(model.export_text(), X)[0], model.predict(X))


@pytest.mark.usefixtures("figures")
def test_a_long_sum_is_wrapped_and_shortened_in_the_picture():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 30))).add_prefix("measure ")
    weights = tuple(np.linspace(-3, 2.8, 30).round(1).tolist())
    ax = chain(X, [WeightedSum(tuple(range(30)), weights, t, False) for t in (0.0, 4.0)]).plot()
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_text().startswith("-3 * measure 0 - 2.8 * measure 1\n- 2.6")
    assert ax.texts[0].get_text().endswith("+ ... 24 more <= 0")
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


@pytest.mark.parametrize("unit", [1, 1000])
def test_importances_do_not_depend_on_units(unit):
    X = np.array(list(itertools.product(range(10), repeat=3))) * [1.0, 1.0, unit]
    model = chain(X, [WeightedSum((0, 2), (3.0, -1 / unit), 8.5, False)])
    assert_allclose(pickle.loads(pickle.dumps(model)).feature_importances_, [0.75, 0, 0.25])


def test_a_fitted_sum_in_the_units_of_its_columns():
    X = np.random.default_rng(0).uniform(-1, 1, (3000, 3)) * [1, 1, 1000]
    model = GreedyTreeISCA(max_terms=2).fit(X, 3 * X[:, 0] > X[:, 2] / 1000)
    assert " * x[" in model.export_text()
    assert_array_equal(apply_rules(model.export_text(), X)[0], model.predict(X))
    assert_allclose(model.feature_importances_, [0.75, 0, 0.25], atol=0.05)


@pytest.mark.usefixtures("figures")
def test_the_partition_has_a_slanted_border():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    model = chain(X, [WeightedSum((0, 2), (1.0, 1.0), 0.0, False)])
    response = PartitionDisplay.from_estimator(model, X, grid_resolution=20).response
    assert np.abs(response.sum(axis=1) - np.arange(20)).max() <= 1


def test_saving(every_kind_of_term):
    again, X = pickle.loads(pickle.dumps(every_kind_of_term)), mixed(300, seed=1)[0]
    assert again.export_text() == every_kind_of_term.export_text()
    assert_array_equal(again.apply(X), every_kind_of_term.apply(X))


@pytest.mark.parametrize(
    ("columns", "weights", "cause"),
    [
        ((0, 9), (1.0, 1.0), "column out of range"),
        ((0, 1), (1.0,), "lacks a weight"),
        ((0, 2), (1.0, 1.0), "holds categories"),
        ((0, 1), (1.0, np.nan), "not a finite number"),
    ],
)
def test_a_damaged_sum_does_not_load(columns, weights, cause):
    model = chain(mixed(50)[0], [Cut(0, 0.0, False)])
    object.__setattr__(
        model._model_, "splits", (WeightedSum(columns, weights, 0, False), None, None)
    )
    with pytest.raises(ValueError, match=cause):
        pickle.loads(pickle.dumps(model))


def test_to_sklearn_says_why_it_cannot_copy_them(every_kind_of_term):
    with pytest.raises(ValueError, match=r"weighted sums of dose \(mg\), visits.*max_terms=1"):
        every_kind_of_term.to_sklearn()

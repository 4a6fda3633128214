"""The weights sum to at most 1, and no counted row moves them."""

from dataclasses import replace
from itertools import product
from math import comb, exp, log

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_isca import Certificate, DyadicDecisionTreeClassifier, get_certificate
from sklearn_isca._learners.dyadic.polynomial_prior import GRIDS, POLYNOMIAL_ODDS, polynomial_nats
from sklearn_isca._learners.dyadic.prior import DyadicPrior
from sklearn_isca._models.tree import Tree
from sklearn_isca.bounds import Leaves, certify, upper_limit

from .oracle import Watched, every_tree, noisy_ramp, split_nats, walk


def with_other_counted_rows(model, X, y):
    rng, X, y = np.random.default_rng(9), X.copy(), y.copy()
    X[model.counted] = rng.normal(3, 9, X[model.counted].shape)
    X[model.counted, 0] = np.nan
    y[model.counted] = rng.integers(0, y.max() + 1, model.counted.sum())
    return X, y


@pytest.mark.parametrize("splitter", ["free", "cyclic"])
@pytest.mark.parametrize("reference_size", [0, 6, 100])
def test_the_weights_of_all_labelled_trees_sum_to_at_most_one(splitter, reference_size):
    X, y = noisy_ramp(0, 200, 2)
    model = Watched(splitter=splitter, max_cuts=3, max_depth=3, feature_range=(0, 1))
    prior = model.set_params(reference_size=reference_size).fit(X, y).prior

    def leaf(cell):
        reference = model.reference_counts(cell, y)
        # At the depth limit, the weight of all deeper trees is added to the leaf's.
        stop = prior.shape_nats(reference)[0] * (cell.depth < 3)
        return (stop + prior.label_nats(reference, 2)).T

    def split(cell, column):
        return split_nats(prior, model.reference_counts(cell, y), cell, column)

    assert 0.99 < np.exp(-every_tree(model, X, leaf, split)).sum() <= 1 + 1e-12


@pytest.mark.parametrize(("splitter", "n_options"), [("free", 5), ("cyclic", 1)])
@pytest.mark.parametrize("leaf_degree", [0, 1])
def test_the_weights_of_all_lone_leaves_sum_to_at_most_one(splitter, n_options, leaf_degree):
    X, y = noisy_ramp(0, 200, 5, n_classes=3)
    prior = Watched(splitter=splitter, leaf_degree=leaf_degree, max_depth=1).fit(X, y).prior
    depths, kinds = np.arange(60), 1 + leaf_degree * POLYNOMIAL_ODDS
    cells = kinds * ((2.0 * n_options) ** depths * np.exp(-prior.lone_leaf_nats(depths))).sum()
    labels = np.exp(-prior.lone_label_nats(np.arange(4))).sum()  # the fourth is any named class
    assert cells == pytest.approx(1)
    assert 0.9 < labels <= 1


@pytest.mark.parametrize(("n_numeric", "degree"), [(1, 1), (3, 2), (40, 1)])
def test_the_weights_of_all_polynomials_sum_to_their_odds(n_numeric, degree):
    total = 0.0
    for size, grid in product(range(1, min(n_numeric, 32) + 1), GRIDS.tolist()):
        count = comb(n_numeric, size) * (2 * grid + 1) ** comb(size + degree, degree)
        total += exp(log(count) - polynomial_nats(size, degree, grid, n_numeric))
    assert total == pytest.approx(POLYNOMIAL_ODDS)


@pytest.mark.parametrize("mapping", ["supervised", "quantile", "linear"])
@pytest.mark.parametrize("splitter", ["free", "cyclic"])
@pytest.mark.usefixtures("one_key")
def test_a_tree_costs_the_same_under_the_prior_of_other_counted_rows(mapping, splitter):
    X, y = noisy_ramp(3, 600, 3, n_classes=3)
    model = Watched(mapping=mapping, splitter=splitter, max_cuts=3).fit(X, y)
    other = Watched(**model.get_params()).fit(*with_other_counted_rows(model, X, y))
    prior = other.prior
    for name in ("cuts", "bands", "extent", "evidence"):
        np.testing.assert_array_equal(getattr(prior.cube, name), getattr(model.prior.cube, name))
    nats = prior.book.new_class_nats(0)
    for cell, column, label in walk(model, X):
        reference = model.reference_counts(cell, y)
        if column < 0:
            nats += prior.shape_nats(reference)[0][0] + prior.label_nats(reference, 3)[0, label]
        else:
            nats += split_nats(prior, reference, cell, column)
    assert model.get_n_leaves() > 5
    assert model.certificate_.complexity == pytest.approx(nats)


@pytest.mark.parametrize("mapping", ["supervised", "quantile", "linear"])
def test_a_finer_cube_has_the_same_cuts_and_evidence(mapping):
    """This is what makes ``max_cuts`` free, and lets a tree be priced in the cube that it needs."""
    X, y = noisy_ramp(3, 2000, 3)
    X[::7, 0] = np.nan
    prior = Watched(mapping=mapping, max_cuts=9, max_depth=0).fit(X, y).prior
    for n_levels in range(1, 9):
        cube = DyadicPrior(prior.book, replace(prior.settings, n_levels=n_levels)).cube
        np.testing.assert_array_equal(cube.cuts, prior.cube.cuts[:, : 2**n_levels])
        np.testing.assert_array_equal(cube.evidence, prior.cube.evidence)


def path_to_a_leaf(prior, steps, label):
    """The smallest tree with this path of columns and sides, and the node at its end."""
    splits, children, node, cell = [None], [(0, 0)], 0, [1] * len(prior.cube.cuts)
    for column, side in steps:
        splits[node] = prior.cube.split(column, cell[column])
        children[node] = len(splits), len(splits) + 1
        node, cell[column] = len(splits) + side, 2 * cell[column] + side
        splits, children = [*splits, None, None], [*children, (0, 0), (0, 0)]
    labels, counts = [label] * len(splits), np.zeros((len(splits), 3))
    return Tree.assemble(prior.cube.encoder, splits, children, labels, counts, np.ones(3)), node


@pytest.mark.parametrize("bound", ["full", "adaptive"])
@pytest.mark.parametrize("reference_size", [6, 100])
def test_the_weights_of_all_paths_to_a_labelled_leaf_sum_to_at_most_one(bound, reference_size):
    settings = {"bound": bound, "reference_size": reference_size, "feature_range": (0, 1)}
    prior, total = Watched(max_cuts=3, **settings).fit(*noisy_ramp(0, 200, 2)).prior, 0.0
    for depth, label in product(range(4), range(3)):  # the third is any named class
        for steps in product(product(range(2), range(2)), repeat=depth):
            tree, leaf = path_to_a_leaf(prior, steps, label)
            ledger = prior.ledger(tree)
            assert ledger.cell_pointers[leaf] == (label == 2)
            # At the depth limit, the weight of all longer paths is added to the leaf's.
            rows = prior.book.labels[tree.apply(prior.book.table) == leaf]
            stop = prior.shape_nats(np.bincount(rows, minlength=2)[None])[0][0]
            total += exp(
                (depth == 3) * (stop if bound == "full" else log(2)) - ledger.cell_nats[leaf]
            )
    assert 0.85 < total <= 1


def test_a_tree_that_the_prior_cannot_produce_is_refused():
    X, y = noisy_ramp(3, 600, 3)
    model = Watched(splitter="cyclic").fit(X, y)
    tree, root = model._model_, model._model_.splits[0]
    forgeries = [
        ("not the middle", replace(root, threshold=np.nextafter(root.threshold, 1))),
        ("not the middle", replace(root, missing_left=True)),
        ("not the middle", replace(root, rounding_band=None)),
        ("out of turn", model.prior.cube.split(1, 1)),
    ]
    for words, split in forgeries:
        with pytest.raises(ValueError, match=words):
            model._reprice(replace(tree, splits=(split, *tree.splits[1:])), model.search.training)


@pytest.mark.usefixtures("one_key")
def test_categories_are_ordered_on_the_reference_rows_alone():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 8, 800)
    X, y = pd.DataFrame({"c": codes.astype(str)}), (codes % 2 == 0) ^ (rng.random(800) < 0.1)
    model = Watched().fit(X, y)
    other = Watched().fit(X, y ^ model.counted)
    np.testing.assert_array_equal(model.prior.cube.ranks[0], other.prior.cube.ranks[0])
    assert model.get_n_leaves() == 2


FREE_VALUES = {
    "penalty": 1,
    "objective": "density",
    "density_bound": 4,
    "max_cuts": 2,
    "max_depth": 3,
    "max_cells": 3000,
    "class_weight": {0: 1.0, 1: 1.1},
    "verbose": 1,
}


@pytest.mark.parametrize("bound", ["auto", "adaptive"])
@pytest.mark.usefixtures("one_key")
def test_free_parameters_leave_the_certificate_of_a_tree_as_it_is(bound):
    X = np.random.default_rng(0).random((2000, 2))
    y = (X[:, 0] > 0.5) & (X[:, 1] > 0.25) | (X[:, 0] <= 0.5) & (X[:, 1] > 0.5)
    model = DyadicDecisionTreeClassifier(bound=bound, feature_range=(0, 1)).fit(X, y)
    assert model._free_parameters() & set(model.get_params()) == set(FREE_VALUES)
    for name, value in FREE_VALUES.items():
        other = DyadicDecisionTreeClassifier(**{**model.get_params(), name: value}).fit(X, y)
        assert other.certificate_.ledger == model.certificate_.ledger, name
        assert other.generalization_bound_ == model.generalization_bound_, name


@pytest.mark.usefixtures("one_key")
def test_the_holdout_list_ignores_penalty_delta_and_the_held_out_rows():
    class Listing(DyadicDecisionTreeClassifier):
        def _shortlist(self, training):
            self.listed = super()._shortlist(training)
            return self.listed

    X, y = noisy_ramp(0, 600, 2)
    first = Listing(bound="holdout").fit(X, y)
    rows = Watched(reference_size=600 - first.certificate_.n_samples).fit(X, y)
    second = Listing(bound="holdout", penalty=9, delta=0.3, inequality="hoeffding")
    second.fit(*with_other_counted_rows(rows, X, y))
    assert first.certificate_.method == "holdout"
    assert first._free_parameters() & set(first.get_params()) == {"penalty", "verbose"}
    assert len(first.listed) > 1
    for one, other in zip(first.listed, second.listed, strict=True):
        assert one.model.splits == other.model.splits
        np.testing.assert_array_equal(one.model.label, other.model.label)


@pytest.mark.parametrize("bound", ["full", "adaptive"])
def test_a_class_that_the_reference_rows_lack_names_a_row(bound):
    X = np.random.default_rng(0).random((2000, 1))
    y = np.digitize(X[:, 0], [0.5, 0.75])
    settings = {"feature_range": (0, 1), "bound": bound}
    blind = DyadicDecisionTreeClassifier(reference_size=0, **settings).fit(X, y)
    informed = DyadicDecisionTreeClassifier(**settings).fit(X, y)
    assert blind.score(X, y) == 1
    pointers = 3 if bound == "full" else 1  # the ledger shows the dearest leaf
    assert blind.certificate_.complexity > pointers * log(2000) + 2
    assert informed.certificate_.complexity < log(2000)


@pytest.mark.parametrize("bound", ["auto", "holdout"])
@pytest.mark.usefixtures("one_key")
def test_a_scaler_in_front_changes_nothing(bound):
    X, y = noisy_ramp(2, 500, 2)
    plain = DyadicDecisionTreeClassifier(bound=bound).fit(X, y)
    scaled = make_pipeline(StandardScaler(), DyadicDecisionTreeClassifier(bound=bound)).fit(X, y)
    assert get_certificate(scaled).bound == pytest.approx(plain.generalization_bound_)


@pytest.mark.filterwarnings("ignore:With reference_size=0")
@pytest.mark.parametrize("settings", [{"feature_range": (-2, 2)}, {"reference_size": 0}])
def test_a_scaler_in_front_of_a_fixed_range_is_refused(settings):
    scaled = make_pipeline(StandardScaler(), DyadicDecisionTreeClassifier(**settings))
    with pytest.raises(ValueError, match=r"(?i)standardscaler"):
        get_certificate(scaled.fit(*noisy_ramp(2, 100, 2)))


def test_the_adaptive_bound_adds_a_limit_for_every_leaf_even_an_empty_one():
    X = np.r_[np.full(500, 0.1), np.full(500, 0.2)][:, None]
    model = DyadicDecisionTreeClassifier(bound="adaptive", feature_range=(0, 1))
    certificate = model.fit(X, X[:, 0] > 0.15).certificate_
    leaves = certificate.ledger[0]
    assert len(leaves.nats) == model.get_n_leaves() == 4
    limits = upper_limit(0, certificate.n_samples, log(0.05) - np.array(leaves.nats))
    assert certificate.bound == pytest.approx(limits.sum())
    assert Certificate.from_dict(certificate.to_dict()).verify()
    assert model.class_bounds_ is None


def test_a_leaf_pays_for_its_named_row_and_loses_it():
    bound = certify([Leaves("leaves", (7,), (2.0,), (1,))], n_samples=100, n_errors=7).bound
    assert bound == pytest.approx(upper_limit(7, 99, log(0.05) - 2 - log(100)))


def test_malformed_leaves_are_refused():
    leaves = Leaves("leaves", (3, 4), (1.0, 1.0), (0, 0))
    with pytest.raises(ValueError, match="add up"):
        certify([leaves], n_samples=100, n_errors=6)
    with pytest.raises(ValueError, match="one Leaves record"):
        certify([leaves, leaves], n_samples=100, n_errors=14)
    with pytest.raises(ValueError, match="one entry for each leaf"):
        Leaves("leaves", (3, 4), (1.0,), (0, 0))

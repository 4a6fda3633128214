"""The tree's weights sum to at most 1, and no counted row can move them."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._binning.rounding import round_cuts
from sklearn_isca._input.table import read_table
from sklearn_isca._learners.label_prior import label_nats, sibling_rebate
from sklearn_isca._learners.tree.prior import Cells, TreePrior
from sklearn_isca._models.splits import CategorySet, Cut, IsMissing, WeightedSum
from sklearn_isca._sampling.sizes import draw_rows, draw_seeds

MOST_NAMES = 4


def messy_rows(n_rows, seed, n_classes=2):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "plain": rng.integers(0, 4, n_rows) * 1.0,
            "gappy": rng.choice([1.0, 2.0, 3.0, np.nan], n_rows),
            "kind": rng.choice(np.array(["a", "b", "c"], dtype=object), n_rows),
            "holey": rng.choice(np.array(["u", "v", None], dtype=object), n_rows),
        }
    )
    y = ((X["plain"] > 1) + 0 + (X["kind"] == "a") + (rng.random(n_rows) < 0.2)) % n_classes
    return X, y.to_numpy()


def slanted_rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    y = X @ [1, -1, 0.5, 0] + 0.3 * rng.normal(size=n_rows) > 0
    X[::11, 2] = np.nan
    return X, y.astype(int)


def prior_of(X, y, **settings):
    book = build_code_book(read_table(X), np.unique(y, return_inverse=True)[1])
    return TreePrior(book, **settings)


def every_split(cells, node, offers):
    """Each split, with a key that is the same for splits that make the same two cells."""
    bins, (low, high) = cells.book.bins, cells.book.rounding_bands
    for missing_left in False, True:
        for column, (first, stop) in enumerate(pairwise(bins.offsets.tolist())):
            if not bins.is_categorical[column]:
                route = missing_left and offers.cuts.reaches[0, 2, column] > 0
                for at in range(first, stop - 2):
                    split = Cut(column, bins.edges[at], missing_left, (low[at], high[at]))
                    yield (column, at, route), split
                yield (column, "is missing"), IsMissing(column)
                # One named cut stands for all: its pointer's weights sum to 1.
                yield (column, "named", route), Cut(column, 1.25, missing_left)
                continue
            alive = cells.categories(node, column).alive
            sets = product([False, True], repeat=bins.n_cuts[column])
            for left, names in product(sets, range(MOST_NAMES)):
                members = (
                    *np.flatnonzero(np.logical_and(left, alive[:-2])).tolist(),
                    *range(99, 99 + names),
                )
                sides = np.array([*left, False, missing_left])[alive]
                sides = sides if alive[-2] or not len(sides) else sides ^ sides[0]
                yield (column, tuple(sides), names), CategorySet(column, members, missing_left)
        for menu in offers.sums.values():
            bins_of_sums = menu.sums.bins
            for at in np.flatnonzero(bins_of_sums.is_cut):
                split = menu.split(bins_of_sums.column[at], at, missing_left)
                yield split, split


def divide(cells, node, offers, split):
    """Return the split's nats. The children get the next two numbers after the pair above."""
    child = node + 1 + node % 2
    return cells.divide(offers, *cells.prior.records([(node, child, split)]))[0, :3].sum()


def descend(cells, node, split, side):
    divide(cells, node, cells.offer(np.array([node])), split)
    return node + 1 + node % 2 + side


def split_weights(cells, node):
    """The weight of all the cell's splits, and those that have any."""
    weights, splits, offers = defaultdict(list), [], cells.offer(np.array([node]))
    for key, split in every_split(cells, node, offers):
        weights[key].append(math.exp(-divide(cells, node, offers, split)))
        splits += [split] * (weights[key][-1] > 0)
    return sum(map(max, weights.values())), splits


def root_weight(prior):
    return split_weights(Cells(prior), 0)[0]


@pytest.mark.parametrize(("n_rows", "n_classes"), [(1, 2), (4, 2), (40, 2), (300, 3)])
def test_the_splits_of_a_cell_weigh_at_most_one(n_rows, n_classes):
    prior, rng = prior_of(*messy_rows(n_rows, n_rows, n_classes)), np.random.default_rng(0)
    assert root_weight(prior) > 0.5
    for _ in range(6):
        cells, node = Cells(prior), 0
        for _ in range(4):
            weight, splits = split_weights(cells, node)
            assert weight <= 1 + 1e-9
            node = descend(cells, node, splits[rng.integers(len(splits))], rng.integers(2))


@pytest.mark.parametrize("informed", [True, False])
def test_splits_and_weighted_sums_together_weigh_at_most_one(informed):
    prior = prior_of(*slanted_rows(80, 0), max_terms=math.inf, informed=informed)
    cells, node = Cells(prior), 0
    assert len(cells.offer(np.array([0])).sums[0].sums.weights) > 1
    for _ in range(3):
        weight, splits = split_weights(cells, node)
        assert 0.8 < weight <= 1 + 1e-9
        side = -len(splits) * 2 // 5
        node = descend(cells, node, splits[side // 2], side % 2)


def test_the_routes_of_a_sum_that_infinities_make_missing_weigh_at_most_one():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] > X[:, 1]
    X[::5] = np.inf
    prior = prior_of(X, y, max_terms=2)
    assert 0.9 < root_weight(prior) <= 1 + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_cuts_between_nearly_equal_values_weigh_at_most_one(seed):
    rng = np.random.default_rng(seed)
    differences = np.subtract(*rng.integers(0, 40, (2, 200)) / 10)  # 0.3 and 0.2999999999999998
    for values in differences, 1e16 + 2.0 * rng.integers(0, 60, 200):
        prior = prior_of(values[:, None], values > np.median(values))
        assert (np.diff(prior.book.rounding_bands[0][:-1]) > 0).all()
        assert root_weight(prior) <= 1 + 1e-9


def test_a_row_that_rounding_takes_past_a_cut_is_in_doubt():
    cut = round_cuts(np.array([0.2]), np.array([0.4]))
    assert cut.value == 0.3
    assert cut.band_low < 3 * 0.1 <= cut.band_high


@pytest.mark.parametrize(("n_known", "n_labels"), [(0, 2), (1, 1), (2, 2), (3, 5)])
def test_labels_and_pairs_of_sibling_labels_weigh_at_most_one(n_known, n_labels):
    counts = np.random.default_rng(0).integers(0, 30, (50, n_known)) ** 2 // 200
    nats = label_nats(counts, n_labels)
    np.testing.assert_allclose(np.exp(-nats).sum(axis=1), 1)
    left, right = nats[:25], nats[25:]
    pairs = np.exp(-left[:, :, None] - right[:, None] - sibling_rebate(left, right)[:, None, None])
    assert (pairs[:, ~np.eye(n_labels, dtype=bool)].sum(axis=1) <= 1 + 1e-9).all()


@pytest.mark.parametrize("n_rows", [0, 1, 5, 40])
def test_counts_of_new_classes_weigh_at_most_one(n_rows):
    X, y = messy_rows(40, 0, 3)
    book = build_code_book(read_table(X).take(np.arange(n_rows)), y[:n_rows])
    counts = range(n_rows == 0, 50)
    assert sum(math.exp(-book.new_class_nats(count)) for count in counts) <= 1 + 1e-12


def fits_on_the_same_reference_rows(n_fits, n_rows=240, n_reference=24, **settings):
    """The counted rows change, and so does the rule that labels them."""
    reference = draw_rows(n_rows, n_reference, draw_seeds(0)[0])
    kept_X, kept_y = messy_rows(n_reference, 0)
    for seed in range(1, n_fits + 1):
        X, y = messy_rows(n_rows, seed)
        if seed % 3:
            y = X.iloc[:, seed % 4].isin([1.0, "a", "u", None]).to_numpy() ^ (seed % 5 == 0)
            y = y.astype(int)
        if seed % 2:  # things that the reference rows do not show
            X.iloc[::9, 0], X.iloc[::11, 1], X.iloc[::13, 2] = np.nan, 7.0 + seed, f"new {seed}"
        X.iloc[reference], y = kept_X, y.copy()
        y[reference] = kept_y
        yield GreedyTreeISCA(reference_size=n_reference, **settings).fit(X, y)


@pytest.mark.parametrize("penalty", [0.0, 1.0])
@pytest.mark.usefixtures("one_key")
def test_the_price_of_a_fitted_tree_follows_from_the_reference_rows(penalty):
    prior = prior_of(*messy_rows(24, 0))
    for model in fits_on_the_same_reference_rows(12, penalty=penalty):
        own = prior.ledger(model._model_)
        nats = own.shape + own.columns + own.cuts + own.routes + own.labels
        pointers = len(own.named) * math.log(240)
        assert model.certificate_.complexity == pytest.approx(nats + pointers)


@pytest.mark.usefixtures("one_key")
def test_counted_rows_move_no_weight_of_a_sum():
    reference, roots = draw_rows(600, 180, draw_seeds(0)[0]), set()
    kept_X, kept_y = slanted_rows(180, 0)
    prior = prior_of(kept_X, kept_y, max_terms=2)
    for seed in range(1, 5):
        X, y = slanted_rows(600, seed)
        X[:, 0] *= 1 + seed / 10
        X[reference], y[reference] = kept_X, kept_y
        tree = GreedyTreeISCA(max_terms=2, reference_size=180).fit(X, y)._model_
        assert isinstance(tree.splits[0], WeightedSum)
        roots.add(tree.splits[0].feature)
        assert math.isfinite(prior.ledger(tree).columns)
    assert len(roots) == 1


@pytest.mark.parametrize("max_terms", [1, 3])
def test_a_split_that_the_reference_rows_do_not_offer_has_no_weight(max_terms):
    X, y = slanted_rows(600, 0)
    reference = draw_rows(600, 180, draw_seeds(0)[0])
    prior = prior_of(X[reference], y[reference], max_terms=max_terms)
    tree = GreedyTreeISCA(max_terms=max_terms, reference_size=180).fit(X, y)._model_
    root = tree.splits[0]
    edits = [replace(root, threshold=root.threshold + 1e-9)]
    if max_terms > 1:
        edits.append(replace(root, weights=(root.weights[0] + 1e-9, *root.weights[1:])))
    for edited in edits:
        with pytest.raises(ValueError, match="do not offer the split of node 0"):
            prior.ledger(replace(tree, splits=(edited, *tree.splits[1:])))


def test_the_rules_that_fits_return_weigh_at_most_one():
    prior, weights = prior_of(*messy_rows(24, 0)), defaultdict(set)
    for model in fits_on_the_same_reference_rows(40, penalty=0.1, max_depth=2):
        tree, paths = model._model_, {0: ()}
        own = prior.ledger(tree)
        for node, split in tree.inner_splits.items():
            for side, child in enumerate(tree.children[node].tolist()):
                paths[child] = (*paths[node], split, side)
        for leaf in np.flatnonzero(tree.is_leaf):
            nats = own.path_nats[leaf] + own.path_pointers[leaf] * math.log(240)
            weights[paths[leaf], tree.label[leaf]].add(round(math.exp(-nats), 12))
    assert len(weights) > 20
    assert all(len(copies) == 1 for copies in weights.values())
    assert 0.01 < sum(map(max, weights.values())) <= 1


@pytest.mark.usefixtures("one_key")
def test_the_trees_that_fits_return_weigh_at_most_one():
    weights = defaultdict(set)
    for model in fits_on_the_same_reference_rows(60, penalty=1, max_leaf_nodes=2):
        tree = model._model_
        key = repr(tree.splits[0]), tuple(tree.label[tree.is_leaf])
        weights[key].add(round(math.exp(-model.certificate_.complexity), 12))
    assert len(weights) > 5
    assert all(len(copies) == 1 for copies in weights.values())
    assert 0.05 < sum(map(max, weights.values())) <= 1

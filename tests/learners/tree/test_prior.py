"""The tree's weights sum to at most 1, and no counted row can move them."""

import math
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._data import build_code_book, read_table
from sklearn_isca._data.rounding import round_cuts
from sklearn_isca._data.sampling import draw_rows, draw_seeds
from sklearn_isca._learners.label_prior import label_nats, sibling_rebate
from sklearn_isca._learners.tree.prior import TreePrior
from sklearn_isca._models.splits import CategorySet, Cut, IsMissing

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


def code_of(X, y, **settings):
    return TreePrior(
        build_code_book(read_table(X), np.unique(y, return_inverse=True)[1], **settings)
    )


def every_split(code, cell):
    """Each split, with a key that is the same for splits that make the same two cells."""
    bins, (low, high) = code.book.bins, code.book.slots
    for column, (first, stop) in enumerate(zip(bins.offsets, bins.offsets[1:], strict=False)):
        alive, n_cuts = cell.alive[first:stop], bins.n_cuts[column]
        for missing_left in False, True:
            route = missing_left and alive[-1]
            if not bins.is_categorical[column]:
                for at in range(first, stop - 2):
                    split = Cut(column, bins.edges[at], missing_left, (low[at], high[at]))
                    yield (column, at, route), split
                yield (column, "is missing"), IsMissing(column)
                # One named cut stands for all: its pointer's weights sum to 1.
                yield (column, "named", route), Cut(column, 1.25, missing_left)
                continue
            for left, names in product(product([False, True], repeat=n_cuts), range(MOST_NAMES)):
                members = (
                    *np.flatnonzero(np.logical_and(left, alive[:-2])).tolist(),
                    *range(99, 99 + names),
                )
                sides = np.array([*left, False, missing_left])[alive]
                sides = sides if alive[-2] or not len(sides) else sides ^ sides[0]
                yield (column, tuple(sides), names), CategorySet(column, members, missing_left)


def split_weights(code, cell):
    weights, children = defaultdict(list), []
    for key, split in every_split(code, cell):
        price, *cells = code.divide(cell, code.weigh(cell), split)
        weights[key].append(math.exp(-sum(price[:3])))
        if weights[key][-1] > 0:
            children += cells
    return [max(copies) for copies in weights.values()], children


@pytest.mark.parametrize(("n_rows", "n_classes"), [(1, 2), (4, 2), (40, 2), (300, 3)])
def test_the_splits_of_a_cell_weigh_at_most_one(n_rows, n_classes):
    code, rng = code_of(*messy_rows(n_rows, n_rows, n_classes)), np.random.default_rng(0)
    assert sum(split_weights(code, code.root())[0]) > 0.5
    for _ in range(6):
        cell = code.root()
        for _ in range(4):
            weights, children = split_weights(code, cell)
            assert sum(weights) <= 1 + 1e-9
            cell = children[rng.integers(len(children))]


@pytest.mark.parametrize("seed", range(5))
def test_cuts_between_nearly_equal_values_weigh_at_most_one(seed):
    rng = np.random.default_rng(seed)
    differences = np.subtract(*rng.integers(0, 40, (2, 200)) / 10)  # 0.3 and 0.2999999999999998
    for values in differences, 1e16 + 2.0 * rng.integers(0, 60, 200):
        code = code_of(values[:, None], values > np.median(values))
        assert (np.diff(code.book.slots[0][:-1]) > 0).all()
        assert sum(split_weights(code, code.root())[0]) <= 1 + 1e-9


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


def price_from_reference_rows_alone(tree, code):
    cells, labels, total = {0: code.root()}, {}, code.book.new_class_nats(0)
    for node in range(len(tree.splits)):
        cell, split = cells[node], tree.splits[node]
        odds = code.split_log_odds(cell)
        total += np.logaddexp(0, odds if split is None else -odds)
        if split is None:
            labels[node] = label_nats(cell.class_rows[None], 2, cell.expected[None])
            total += labels[node][0, tree.label[node]]
        else:
            price, *below = code.divide(cell, code.weigh(cell), split)
            total += sum(price[:3]) + price.names * math.log(240)
            cells.update(zip(tree.children[node].tolist(), below, strict=True))
    for left, right in tree.children.tolist():
        if left in labels and right in labels:
            assert tree.label[left] != tree.label[right]
            total += sibling_rebate(labels[left], labels[right])[0]
    return total


@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_the_price_of_a_fitted_tree_follows_from_the_reference_rows(penalty):
    code = code_of(*messy_rows(24, 0))
    for model in fits_on_the_same_reference_rows(12, penalty=penalty):
        expected = price_from_reference_rows_alone(model._model_, code)
        assert model.certificate_.complexity == pytest.approx(expected)


def test_the_trees_that_fits_return_weigh_at_most_one():
    weights = defaultdict(set)
    for model in fits_on_the_same_reference_rows(60, penalty=1, max_leaf_nodes=2):
        tree = model._model_
        key = repr(tree.splits[0]), tuple(tree.label[tree.is_leaf])
        weights[key].add(round(math.exp(-model.certificate_.complexity), 12))
    assert len(weights) > 5
    assert all(len(copies) == 1 for copies in weights.values())
    assert 0.05 < sum(map(max, weights.values())) <= 1

"""Each compiled loop beside a naive twin."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import xlogy

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._binning.bins import Bins
from sklearn_isca._binning.code_book import build_code_book
from sklearn_isca._binning.cuts import SortedColumns
from sklearn_isca._binning.histograms import DenseBins, Histogram, NodeRows, SparseBins, bin_table
from sklearn_isca._input.table import read_table
from sklearn_isca._kernels.binning import add_up
from sklearn_isca._kernels.growth import NODE, best_splits, grow_best_first
from sklearn_isca._kernels.histograms import BY_BIN, IN_BIN
from sklearn_isca._kernels.histograms import SPLIT as SPLIT_FIELDS
from sklearn_isca._kernels.pruning import SPLIT, prune
from sklearn_isca._learners.tree.cut_prior import weigh_cuts, whole_reach
from sklearn_isca._learners.tree.scoring import Scorer
from sklearn_isca._models.conditions import Sum

from .test_prior import messy_rows

pytestmark = pytest.mark.parametrize("seed", range(4))


def layout(n_cuts, is_categorical=False):
    cuts = np.concatenate([np.arange(float(count)) for count in n_cuts])
    return Bins.lay_out(np.array(n_cuts), cuts, np.full(len(n_cuts), is_categorical))


def impurity(counts, criterion):
    total = counts.sum()
    if criterion == "entropy":
        return xlogy(total, total) - xlogy(counts, counts).sum()
    return total - ((counts**2).sum() / total if criterion == "gini" else counts.max())


def gain(counts, left, weights, criterion):
    sides = [counts[left].sum(axis=0) * weights, counts[~left].sum(axis=0) * weights]
    return impurity(sum(sides), criterion) - sum(impurity(side, criterion) for side in sides)


def gains_of(scorer, counts):
    rows = counts[: scorer.bins.offsets[1]].sum(axis=0)
    keys = np.flatnonzero(counts)
    return scorer.gains(Histogram.joined([(keys, counts.take(keys))], len(rows)), rows[None])


def run_of(gains, column, flat_bin):
    first, stop = gains.starts[column : column + 2]
    return first + gains.bins[first:stop].searchsorted(flat_bin, side="right") - 1


def test_cuts_lie_in_distinct_intervals_between_values(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([np.nan, *range(30)], (1, 200))
    distinct = np.unique(values[values == values])
    for most in 50, 8:
        (count,), cuts = SortedColumns.of(values, np.nan_to_num(values[0]) // 7).cut(200, most)
        assert min(most, len(distinct) - 1) - 2 <= count <= most
        places = distinct.searchsorted(cuts.value)
        assert (np.diff([0, *places, len(distinct)]) > 0).all()


def test_a_clean_boundary_between_classes_gets_a_cut(seed):
    values = np.random.default_rng(seed).random((1, 2000))
    _, cuts = SortedColumns.of(values, values[0] > 0.3137).cut(2000, 15)
    assert any(((values > cut) == (values > 0.3137)).all() for cut in cuts.value)


def test_add_up_rounds_as_the_fitted_split_does(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(4, 50)), rng.normal(size=(1, 4))
    values[2, ::3], weights[0, 2] = np.nan, 0
    expected = Sum((0, 1, 3), tuple(weights[0, [0, 1, 3]])).of(values[[0, 1, 3]].T)
    assert (add_up(values, weights)[:, 0] == expected).all()


@pytest.mark.parametrize("n_rows", [5, 900])
def test_bin_block(seed, n_rows):
    rng = np.random.default_rng(seed)
    cuts = [[], [0.0], [0.0, 5e-324], [-1.7e308, 1.7e308], [-np.inf, 1.0], np.arange(37.0)]
    cuts.append(np.sort(rng.lognormal(0, 3, 200)))
    flat = np.concatenate(cuts)
    bins = Bins.lay_out(np.array([len(own) for own in cuts]), flat, np.zeros(7, dtype=bool))
    block = rng.choice([np.nan, np.inf, -9.0, *flat, *np.nextafter(flat, np.inf)], (n_rows, 7))
    block.flags.writeable = False
    binned = np.empty(block.shape, dtype=np.uint8)
    bins.binner(n_rows)(block, binned)
    for own, values, found in zip(cuts, block.T, binned.T, strict=True):
        expected = (values[:, None] > np.array(own)).sum(axis=1)
        assert (found == np.where(np.isnan(values), len(own) + 1, expected)).all()


@pytest.mark.parametrize("n_classes", [3, 200])
def test_histograms_and_partition(seed, n_classes):
    rng, bins = np.random.default_rng(seed), layout([3, 3])
    values, labels = rng.integers(0, 5, (99, 2), np.uint8), rng.integers(0, n_classes, 99)
    rows = np.flatnonzero(rng.random(99) < 0.6).astype(np.uint32)
    binned, expected = DenseBins(bins, values, labels, n_classes), np.zeros((10, n_classes))
    np.add.at(expected, (values[rows] + bins.offsets[:2], labels[rows, None]), 1)
    assert (binned.count(rows).table(0, 10) == expected).all()

    nodes = NodeRows(rows.copy(), np.array([[0, len(rows)]]))
    nodes.divide(binned, np.array([(0, 1, 0, 1, 5 + seed % 3, BY_BIN, seed % 2, 0)], SPLIT_FIELDS))
    goes_left = np.isin(values[rows, 1], [*range(seed % 3 + 1), *[4] * (seed % 2)])
    assert nodes.of(1).tolist() == rows[goes_left].tolist()
    assert nodes.of(2).tolist() == rows[~goes_left].tolist()
    whole, sides = binned.count(rows), binned.count(nodes.rows, nodes.spans[1:3])
    assert ((binned.count(nodes.of(1)) + binned.count(nodes.of(2))).table(0, 10) == expected).all()
    derived = whole.merged(sides, np.array([[-1, 0, 1], [0, 0, -1]]))
    for side in range(2):
        np.testing.assert_equal(derived.entries(side), sides.entries(side))


@pytest.mark.parametrize("max_bins", [4, 255])
def test_a_sparse_table_is_cut_and_counted_as_a_dense_one(seed, max_bins):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 0, 0, 0, 0, 0, -1, 1, 2, 3, 4, np.nan], (120, 5))
    X[:, 0], X[:, 1], labels, found = 0, X[:, 1] + 9, (X[:, 2] > 0) + (X[:, 3] > 1) * 1, []
    for table in read_table(X), read_table(sparse.csr_array(X)):
        book = build_code_book(table, labels, max_bins=max_bins)
        binned = bin_table(book.bins, book.encoder, table, labels, 3)
        spans = np.array([[0, 30], [30, 30], [30, 31], [31, 40]])
        counts = binned.count(np.arange(0, 120, 3, dtype=np.uint32), spans)
        found.append([book.bins.edges, book.has_missing, counts.starts, counts.keys, counts.counts])
        found[-1] += map(binned.column, range(5))
    assert isinstance(binned, SparseBins)
    np.testing.assert_equal(*found)


@pytest.mark.parametrize("criterion", ["entropy", "gini", "error"])
@pytest.mark.parametrize("is_plain", [False, True])
def test_gains_of_cuts(seed, criterion, is_plain):
    rng = np.random.default_rng(seed)
    counts, weights = rng.integers(0, 5, (8, 3)), rng.choice([0.5, 1, 2], 3)
    counts[0, 0], counts[3], counts[6, 1] = 1, 0, 2
    if is_plain:
        counts[-1], weights = 0, np.ones(3)
    gains = gains_of(Scorer(layout([6]), weights, criterion=criterion), counts)
    for cut in range(6):
        routes = [np.append(np.arange(7) <= cut, side) for side in (False, True)]
        expected = [gain(counts, left, weights, criterion) for left in routes]
        run = run_of(gains, 0, cut)
        assert gains.values[run] == pytest.approx(max(expected))
        assert gains.values[run] == pytest.approx(expected[int(gains.missing_left[run])])


@pytest.mark.parametrize("criterion", ["entropy", "gini", "error"])
def test_best_set_of_categories(seed, criterion):
    counts, weights = np.random.default_rng(seed).integers(1, 9, (7, 2)), np.ones(2)
    scorer = Scorer(layout([5], True), weights, np.array([5]), criterion, gain_per_nat=0.0)
    gains = gains_of(scorer, counts)
    sets = [np.array(left) for left in product([False, True], repeat=7)][1:-1]
    best = max(gain(counts, left, weights, criterion) for left in sets)
    assert (
        gains.values[0] == pytest.approx(best) == gain(counts, gains.sides[0], weights, criterion)
    )


def two_columns(seed):
    rng, bins = np.random.default_rng(seed), layout([4, 6])
    values = np.column_stack([rng.choice([0, 1, 3, 4], 200), rng.choice([0, 2, 3, 6], 200)])
    labels = (values.sum(axis=1) + rng.normal(0, 2, 200) > 5).astype(int)
    counts = DenseBins(bins, values.astype(np.uint8), labels, 2).count_all()
    return bins, Scorer(bins, np.ones(2)).gains(counts, np.bincount(labels)[None])


def cut_weights(bins, gains, trust):
    cell = np.zeros(2, bool), whole_reach(bins, missing=False), np.array([[0.3, 0.7]])
    cuts = weigh_cuts(bins, gains, *cell, np.array([trust]))
    places = list(zip(bins.column[bins.is_cut], np.flatnonzero(bins.is_cut), strict=True))
    splits = [(0, 0, 0, *place, BY_BIN, 0, 0) for place in places]
    splits += [(0, 0, 0, column, 0, IN_BIN, 0, 0) for column in range(2)]
    nats = cuts.costs(np.array(splits, SPLIT_FIELDS))[:, :2].sum(axis=1)
    values = [max(gains.values[run_of(gains, *place)], 0) for place in places]
    return cuts, np.exp(-np.array(nats)), np.array([*values, 0, 0])


def test_weigh_splits(seed):
    bins, gains = two_columns(seed)
    _, blind, values = cut_weights(bins, gains, 0.0)
    assert [blind[:4].sum() + blind[-2], blind.sum()] == pytest.approx([0.3, 1])
    tilted = blind * np.exp(min(1, 5 / np.sqrt(values.max())) * values)
    mixed = cut_weights(bins, gains, 0.8)[1]
    assert mixed == pytest.approx(0.2 * blind + 0.8 * tilted / tilted.sum())


def test_best_splits(seed):
    (bins, prior_gains), (_, gains) = two_columns(seed), two_columns(seed + 10)
    cuts, weights, _ = cut_weights(bins, prior_gains, 0.8)
    expected = (cut_weights(bins, gains, 0.0)[2] + 0.7 * np.log(weights))[:-2]
    found = np.empty((1, 2)), np.empty((1, 2), dtype=np.int64)
    best_splits(
        *(*gains[:3], bins.offsets, bins.is_categorical, np.arange(14), *prior_gains[:2]),
        *(cuts.factors, cuts.tables, cuts.reaches, bins.weight_below, 0.7, 0.0, np.inf, *found),
    )
    (scores,), (places,) = found
    assert scores == pytest.approx([expected[:4].max(), expected[4:].max()])
    assert places.tolist() == [expected[:4].argmax(), 6 + expected[4:].argmax()]


@pytest.mark.parametrize("max_leaves", [2, 9, 30])
def test_growth_in_rounds_is_best_first(seed, max_leaves):
    scores, nodes = np.random.default_rng(seed).integers(1, 12, 255) ** 3.0, np.zeros(255, NODE)
    nodes["child"], nodes["parent"] = 2 * np.arange(255) + 1, (np.arange(255) - 1) // 2
    nodes["size"], nodes["errors"], nodes["can_split"][:127], nodes["score"] = 9, 1, True, np.nan
    expected, leaves = [0], [0]
    for _ in range(max_leaves - 1):
        leaves.remove(best := max((leaf for leaf in leaves if leaf < 127), key=scores.take))
        expected += [2 * best + 1, 2 * best + 2]
        leaves += expected[-2:]
    missed = [0]
    while len(missed):
        nodes["score"][missed] = scores[missed]
        grown, missed = grow_best_first(nodes, 1, float(max_leaves), 0.0, 0.0, 0.0, 0, 1.0)
    assert grown.tolist() == expected


def test_prune(seed):
    rng = np.random.default_rng(seed)
    children = np.array([[1, 2], [3, 4], [5, 6], [7, 8], *[[-1, -1]] * 5])
    loss = rng.random((9, 3)) * np.array([40, 16, 16, 6, 6, 6, 6, 2, 2])[:, None] + 3
    leaf_nats, split_nats, twig_nats = rng.random((9, 3)), rng.random(9), -rng.random(9)

    def subtrees(node):
        """The root's role and the cost of every labelled subtree."""
        yield from enumerate(loss[node] + 0.5 * leaf_nats[node])
        if children[node, 0] > 0:
            for (a, left), (b, right) in product(*map(subtrees, children[node])):
                if SPLIT in (a, b) or a != b:
                    nats = split_nats[node] + (SPLIT not in (a, b)) * twig_nats[node]
                    yield SPLIT, left + right + 0.5 * nats

    _, errors, nats = prune(children, loss, leaf_nats, split_nats, twig_nats, 0.5)
    assert errors + 0.5 * nats == pytest.approx(min(cost for _, cost in subtrees(0)))


def test_descend(seed):
    tree = GreedyTreeISCA(penalty=0).fit(*messy_rows(300, seed, 3))._model_
    X = messy_rows(600, 99)[0]
    X.iloc[::5, 0], X.iloc[::7, 2] = np.nan, "unseen"
    table, expected = read_table(X), np.zeros(600, dtype=int)
    values = tree.encoder.encode(table)
    for node in np.flatnonzero(~tree.is_leaf):
        split, here = tree.splits[node], expected == node
        expected[here] = tree.children[node, 1 - split.sends_left(values[here, split.column])]
    assert tree.n_leaves > 10
    assert (tree.apply(table) == expected).all()

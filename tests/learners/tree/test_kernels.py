"""Each compiled loop beside a naive twin."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import xlogy

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._data import read_table
from sklearn_isca._data.bins import Bins
from sklearn_isca._kernels.binning import bin_block, choose_gaps
from sklearn_isca._kernels.cell_weights import weigh_splits
from sklearn_isca._kernels.gains import best_bins
from sklearn_isca._kernels.histograms import count_bins, partition
from sklearn_isca._kernels.pruning import SPLIT, prune
from sklearn_isca._learners.tree.scoring import Scorer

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


def test_choose_gaps(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.choice([np.nan, *range(30)], (1, 200)))
    distinct = np.unique(values[values == values])
    for most in 50, 8:
        below, above = np.empty((2, most))
        count = choose_gaps(values, most, below, above, np.zeros(1, dtype=np.int64))
        assert min(most, len(distinct) - 1) - 1 <= count <= most
        gaps = set(zip(below[:count], above[:count], strict=True))
        assert len(gaps) == count
        assert gaps <= set(pairwise(distinct))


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
    bin_block(block, bins.offsets, bins.edges, binned)
    for own, values, found in zip(cuts, block.T, binned.T, strict=True):
        expected = (values[:, None] > np.array(own)).sum(axis=1)
        assert (found == np.where(np.isnan(values), len(own) + 1, expected)).all()


def test_count_bins_and_partition(seed):
    rng, bins = np.random.default_rng(seed), layout([3, 3])
    binned, labels = rng.integers(0, 5, (99, 2), np.uint8), rng.integers(0, 3, 99, np.int16)
    rows = np.flatnonzero(rng.random(99) < 0.6).astype(np.uint32)
    expected = np.zeros((10, 3))
    np.add.at(expected, (binned[rows] + bins.offsets[:2], labels[rows, None]), 1)
    assert (count_bins(binned, labels, rows, bins.offsets, 3) == expected).all()

    goes_left = rng.random(5) < 0.5
    left, moved = goes_left[binned[rows, 1]], rows.copy()
    assert partition(binned, moved, 1, goes_left, np.empty_like(rows)) == left.sum()
    assert moved.tolist() == [*rows[left], *rows[~left]]


@pytest.mark.parametrize("criterion", ["entropy", "gini", "error"])
def test_gains_of_cuts(seed, criterion):
    rng = np.random.default_rng(seed)
    counts, weights = rng.integers(1, 9, (8, 3), np.int32), rng.choice([0.5, 1, 2], 3)
    scorer = Scorer(layout([6]), np.array([-1]), weights, criterion)
    gains, sides = scorer.gains(counts, counts.sum(axis=0))
    for cut in range(6):
        routes = [np.append(np.arange(7) <= cut, side) for side in (False, True)]
        expected = [gain(counts, left, weights, criterion) for left in routes]
        assert gains[cut] == pytest.approx(max(expected)) == expected[int(sides[cut])]


@pytest.mark.parametrize("criterion", ["entropy", "gini", "error"])
def test_best_set_of_categories(seed, criterion):
    counts, weights = np.random.default_rng(seed).integers(1, 9, (7, 2), np.int32), np.ones(2)
    scorer = Scorer(layout([5], True), np.array([5]), weights, criterion, price=0.0)
    gains, sides = scorer.gains(counts, counts.sum(axis=0))
    sets = [np.array(left) for left in product([False, True], repeat=7)][1:-1]
    best = max(gain(counts, left, weights, criterion) for left in sets)
    assert gains[0] == pytest.approx(best) == gain(counts, sides, weights, criterion)


def test_best_bins(seed):
    rng, bins = np.random.default_rng(seed), layout([9])
    gains, weights = rng.random(11) * 5, rng.dirichlet(np.ones(11))
    scores, best = best_bins(
        gains, bins.offsets, bins.is_categorical, np.arange(11), weights, np.ones(1), 0.7, 0.0
    )
    expected = (gains + 0.7 * np.log(weights))[:-1]
    assert (best[0], scores[0]) == (expected.argmax(), pytest.approx(expected.max()))


def test_weigh_splits(seed):
    rng, bins = np.random.default_rng(seed), layout([4, 6])
    gains, prior = rng.random(14) * 30, bins.spread(rng.random(10), 0)
    cell = bins.offsets, bins.is_categorical, np.zeros(2, bool), prior, np.ones(14, bool)
    blind, columns, *_ = weigh_splits(gains, *cell, np.array([0.3, 0.7]), 0.0, 3.0)
    assert columns == pytest.approx([0.3, 0.7]) == np.add.reduceat(blind, bins.offsets[:2])
    assert blind[:4] / prior[:4] == pytest.approx(blind[0] / prior[0])

    top = np.delete(gains, bins.offsets[1:] - 1).max()
    tilted = blind * np.exp(min(1, 3 / np.sqrt(top)) * gains)
    mixed = weigh_splits(gains, *cell, np.array([0.3, 0.7]), 0.8, 3.0)[0]
    assert mixed == pytest.approx(0.2 * blind + 0.8 * tilted / tilted.sum())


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

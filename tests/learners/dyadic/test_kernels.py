"""Each kernel beside a naive twin."""

import numpy as np
import pytest
from scipy.special import xlogy

from sklearn_isca._binning.cuts import SortedColumns
from sklearn_isca._kernels.cells import cheapest, name_halves, part_rows, score_columns
from sklearn_isca._kernels.halving import halve_by_rank, locate
from sklearn_isca._kernels.impurity import X_LOG_X

LEVELS = 4
pytestmark = pytest.mark.parametrize("seed", range(4))


def entropy(labels):
    counts = np.bincount(labels)
    return -xlogy(counts, counts / len(labels)).sum()


def gini(labels, weights):
    counts = np.bincount(labels, minlength=len(weights)) * weights
    return counts.sum() - (counts**2).sum() / counts.sum()


def inside(codes, intervals):
    shifts = [LEVELS + 1 - int(interval).bit_length() for interval in intervals]
    return (codes >> shifts == intervals).all(axis=1)


def some_cells(rng, n_cells=12):
    """Rows in a cube of three columns, and distinct cells that can all be halved."""
    codes = rng.integers(2**LEVELS, 2 ** (LEVELS + 1), (3000, 3)).astype(np.uint16)
    drawn = rng.integers(1, 2 ** rng.integers(1, LEVELS + 1, (n_cells, 3)))
    intervals = np.unique(np.r_[drawn, [[2, 1, 1], [1, 2, 1]]], axis=0).astype(np.uint16)
    members = [np.flatnonzero(inside(codes, cell)) for cell in intervals]
    ends = np.cumsum([0, *map(len, members)])
    return codes, (intervals, np.concatenate(members).astype(np.int32), np.c_[ends[:-1], ends[1:]])


@pytest.mark.parametrize("trust", [0.0, 0.7])
def test_halve_by_rank(seed, trust):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((2, 41)) < 0.1, np.nan, rng.integers(-5, 20, (2, 41)))
    values[1, :9], labels = 0, rng.integers(0, 3, 41)
    ordered = SortedColumns.of(values, labels)
    places, gains = np.zeros((2, 16), dtype=np.int64), np.zeros((2, 16))
    halve_by_rank((*ordered,), np.bincount(labels), trust, 2.0, X_LOG_X, places, gains)
    own, y = ordered.values, ordered.labels
    for column in range(2):
        spans = {1: (41 * column, 41 * column + 41)}
        for interval in range(1, 16):
            start, stop = spans.get(interval, (0, 0))
            gains_at, scores, balances, has_evidence = {}, {}, {}, False
            for i in range(start + 1, stop):
                if not np.isnan(own[i - 1]) and own[i - 1] != own[i]:
                    gains_at[i] = entropy(y[start:stop]) - entropy(y[start:i]) - entropy(y[i:stop])
                    balance = 4 * (i - start) * (stop - i) / (stop - start) ** 2
                    unexplained = max(1 - 2 * gains_at[i] / (entropy(y[start:stop]) + 1e-9), 0)
                    pull = trust * gains_at[i] * balance ** (min(2 * interval - 1, 3) * unexplained)
                    scores[i], balances[i] = round(pull + np.log(balance), 9), balance
                    has_evidence |= gains_at[i] > 2.0 * unexplained
            scores = scores if has_evidence else balances
            best = max(scores, key=scores.get, default=0)
            assert places[column, interval] == best
            if best:
                assert gains[column, interval] == pytest.approx(gains_at[best], abs=1e-9)
                spans[2 * interval], spans[2 * interval + 1] = (start, best), (best, stop)


def test_locate(seed):
    rng = np.random.default_rng(seed)
    block = rng.choice([np.nan, -np.inf, np.inf, *range(9)], (700, 2))
    block.flags.writeable = False
    cuts = rng.choice([np.nan, np.inf, *range(9)], (2, 2**LEVELS))
    codes = np.empty(block.shape, dtype=np.uint16)
    locate(block, cuts, LEVELS, codes)
    expected = np.ones(block.shape, dtype=int)
    for _ in range(LEVELS):
        expected = 2 * expected + ~(block <= cuts[[0, 1], expected])
    np.testing.assert_array_equal(codes, expected)


def test_name_halves_and_part_rows(seed):
    rng = np.random.default_rng(seed)
    codes, level = some_cells(rng)
    states = rng.integers(0, 4, len(codes)).astype(np.int16)
    parents, columns = np.divmod(np.arange(3 * len(level[0])), 3)
    salts = np.full(3, seed, dtype=np.uint64)  # poor ones, so that keys collide
    halves = np.empty((len(parents), 2), dtype=np.int32)
    found = np.empty((halves.size, 3), dtype=np.uint16)
    n_cells = name_halves(level[0], parents, columns, salts, halves, found)
    assert len(np.unique(found[:n_cells], axis=0)) == n_cells < halves.size
    for parent, column, pair in zip(parents, columns, halves, strict=True):
        for side, half in enumerate(pair):
            expected = level[0][parent].copy()
            expected[column] = 2 * expected[column] + side
            np.testing.assert_array_equal(found[half], expected)

    rows, spans = np.empty(3 * len(level[1]), dtype=np.int32), np.empty((n_cells, 2), np.int64)
    counts = np.zeros((n_cells, 4), dtype=np.int32)
    part_rows(codes, LEVELS, states, level, (parents, columns, halves), (rows, spans, counts))
    for cell, (start, stop) in enumerate(spans):
        expected = np.flatnonzero(inside(codes, found[cell]))
        np.testing.assert_array_equal(np.sort(rows[start:stop]), expected)
        np.testing.assert_array_equal(counts[cell], np.bincount(states[expected], minlength=4))


def test_score_columns(seed):
    rng = np.random.default_rng(seed)
    codes, level = some_cells(rng)
    labels, weights = rng.integers(0, 3, len(codes)).astype(np.int16), rng.uniform(0.5, 2, 3)
    scores = np.empty((len(level[0]), 3))
    score_columns(codes, LEVELS, labels, weights, level, np.arange(len(scores)), scores)
    for cell, column in np.ndindex(scores.shape):
        rows, interval = inside(codes, level[0][cell]), int(level[0][cell, column])
        y, width = labels[rows], 2 ** (LEVELS + 1 - interval.bit_length())
        position, best = codes[rows, column] % width / width, 0.0
        for eighths, waits in zip(range(1, 8), [2, 1, 2, 0, 2, 1, 2], strict=True):
            low = position < eighths / 8
            if low.any() and not low.all():
                gain = gini(y, weights) - gini(y[low], weights) - gini(y[~low], weights)
                best = max(best, gain * 0.8**waits)
        assert scores[cell, column] == pytest.approx(best, abs=1e-9)


def test_cheapest(seed):
    rng, n_cells, price = np.random.default_rng(seed), 14, 0.2
    n_edges = np.r_[rng.integers(1, 3, n_cells - 4), np.zeros(4, dtype=int)]
    parents, first_edge = np.repeat(np.arange(n_cells), n_edges), np.r_[0, np.cumsum(n_edges)]
    halves = (parents[:, None] + rng.integers(1, 5, (len(parents), 2))).astype(np.int32)
    loss = rng.random((n_cells, 2)) * 2.0 ** -np.arange(n_cells)[:, None] * 1000
    size, edge_size = rng.random((n_cells, 2)), rng.random(len(parents))

    def options(cell):
        splits = [
            price * edge_size[edge] + sum(min(options(half)) for half in halves[edge])
            for edge in np.flatnonzero(parents == cell)
        ]
        return [(loss[cell] + price * size[cell]).min(), *splits]

    choices, edges = np.empty(n_cells, dtype=np.int32), (first_edge, halves)
    total_loss, total_size = cheapest((loss, size, edge_size), edges, price, choices)
    assert total_loss + price * total_size == pytest.approx(min(options(0)))
    for cell in range(n_cells):
        best = np.argmin(options(cell))
        assert choices[cell] == (first_edge[cell] + best - 1 if best else -1)

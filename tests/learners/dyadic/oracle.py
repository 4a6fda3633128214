"""Every dyadic tree on a small cube, listed one by one, with cells found by plain comparison."""

from typing import NamedTuple

import numpy as np

from sklearn_isca import DyadicDecisionTreeClassifier


class Watched(DyadicDecisionTreeClassifier):
    """Keeps its search, so that a test can read the reference rows and the prices."""

    def _start(self, training):
        self.search = super()._start(training)
        return self.search

    @property
    def prior(self):
        return self.search.prior

    @property
    def counted(self):
        return self.search.training.counted

    def reference_counts(self, cell, y):
        return np.bincount(y[cell.rows & ~self.counted], minlength=len(self.classes_))[None]


class Cell(NamedTuple):
    rows: np.ndarray  # a mask
    cuts: np.ndarray  # how often each column has been halved

    @property
    def depth(self):
        return self.cuts.sum()

    def half(self, rows, column):
        return Cell(rows, self.cuts + (np.arange(len(self.cuts)) == column))


def split_nats(prior, reference, cell, column):
    """Any interval that was halved as often as the cell's has the same price."""
    halved = np.array([[cell.depth], [column], [2 ** cell.cuts[column]]])
    return prior.shape_nats(reference)[1][0] + prior.column_nats(*halved)[0]


def noisy_ramp(seed, n_rows, n_columns, n_classes=2):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_columns)) ** rng.uniform(0.5, 2, n_columns)
    signal = np.sin(X @ rng.normal(0, 5, n_columns)) + 0.4 * rng.standard_normal(n_rows)
    return X, np.argsort(np.argsort(signal)) * n_classes // n_rows


def every_tree(model, X, leaf, split):
    """A row of sums for each tree that the settings allow on [0, 1]^d.

    ``leaf(cell)`` gives a row for each way to end there, and ``split(cell, column)`` one row.
    """

    def below(cell, low):
        found = [np.atleast_2d(leaf(cell))]
        columns = range(len(low)) if model.splitter == "free" else [cell.depth % len(low)]
        for column in columns:
            if cell.cuts[column] == model.max_cuts or cell.depth == model.max_depth:
                continue
            upper = low.copy()
            upper[column] += 0.5 ** (cell.cuts[column] + 1)
            is_low = X[:, column] <= upper[column]
            first = below(cell.half(cell.rows & is_low, column), low)
            second = below(cell.half(cell.rows & ~is_low, column), upper)
            pairs = first[:, None] + second + split(cell, column)
            found.append(pairs.reshape(-1, first.shape[1]))
        return np.concatenate(found)

    return below(_root(X), np.zeros(X.shape[1]))


def _root(X):
    return Cell(np.ones(len(X), dtype=bool), np.zeros(X.shape[1], dtype=int))


def walk(model, X):
    """Each node of a fitted model: its cell, its column (-1 at a leaf) and its label."""
    tree, passes = model._model_, model.decision_path(X).toarray().astype(bool)
    cells = [_root(X)]
    for node, parent in enumerate(tree.parents[1:], start=1):
        cells.append(cells[parent].half(passes[:, node], tree.splits[parent].column))
    columns = [-1 if split is None else split.column for split in tree.splits]
    return zip(cells, columns, tree.label, strict=True)

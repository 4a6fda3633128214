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
    def code(self):
        return self.search.objective(self._objective_kind()).code

    @property
    def counted(self):
        return self.search.training.counted

    def reference_counts(self, cell, y):
        return np.bincount(y[cell.rows & ~self.counted], minlength=len(self.classes_))[None]


class Cell(NamedTuple):
    rows: np.ndarray  # a mask
    depth: int


def noisy_ramp(seed, n_rows, n_columns, n_classes=2):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_columns)) ** rng.uniform(0.5, 2, n_columns)
    signal = np.sin(X @ rng.normal(0, 5, n_columns)) + 0.4 * rng.standard_normal(n_rows)
    return X, np.argsort(np.argsort(signal)) * n_classes // n_rows


def every_tree(model, X, leaf, split):
    """A row of sums for each tree that the settings allow on [0, 1]^d.

    ``leaf(cell)`` gives a row for each way to end there, and ``split(cell, column)`` one row.
    """

    def below(cell, low, cuts):
        found = [np.atleast_2d(leaf(cell))]
        columns = range(len(low)) if model.splitter == "free" else [cell.depth % len(low)]
        for column in columns:
            if cuts[column] == model.max_cuts or cell.depth == model.max_depth:
                continue
            step = np.arange(len(low)) == column
            upper = low + step * 0.5 ** (cuts[column] + 1)
            is_low = X[:, column] <= upper[column]
            first = below(Cell(cell.rows & is_low, cell.depth + 1), low, cuts + step)
            second = below(Cell(cell.rows & ~is_low, cell.depth + 1), upper, cuts + step)
            pairs = first[:, None] + second + split(cell, column)
            found.append(pairs.reshape(-1, first.shape[1]))
        return np.concatenate(found)

    return below(Cell(np.ones(len(X), dtype=bool), 0), *np.zeros((2, X.shape[1])))


def walk(model, X):
    """Yield each node of a fitted model: its cell, its column (-1 at a leaf) and its label."""
    tree, passes = model._model_, model.decision_path(X).toarray().astype(bool)
    for node, depth in enumerate(tree.depths):
        yield Cell(passes[:, node], depth), tree.column[node], tree.label[node]

"""What scikit-learn's trees tell about themselves: importances and paths."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from .._arrays import Floats, Ints
from .._input.table import Table
from .._models.conditions import Sum
from .._models.decision_table import DecisionTable
from .._models.tree import Tree

_LARGEST = 1e290  # so that a sum of distances stays finite


def gini(weights: Floats) -> Floats:
    """The impurity of each row of class weights; 0 where they are all 0."""
    totals = weights.sum(axis=1, keepdims=True)
    shares = np.divide(weights, totals, out=np.zeros(weights.shape), where=totals > 0)
    return np.asarray((shares * (1 - shares)).sum(axis=1))


def spreads_in_sums(tree: Tree, table: Table) -> dict[int, float]:
    """For each column of a weighted sum, the mean distance of its values from their median."""
    sums = [split for split in tree.inner_splits.values() if isinstance(split.feature, Sum)]
    spreads = {}
    for column in sorted({column for split in sums for column in split.used_columns}):
        values = tree.encoder.encode(table, np.array([column]))
        values = values[np.abs(values) < _LARGEST]
        spreads[column] = float(np.abs(values - np.median(values)).mean()) if len(values) else 0.0
    return spreads


def gini_importances(tree: Tree, spreads: Mapping[int, float]) -> Floats:
    """A sum's columns share its gain by how far each moves it, which no change of unit alters."""
    weights = tree.counts * tree.class_weights
    impurity = gini(weights) * weights.sum(axis=1)
    totals = np.zeros(tree.encoder.n_columns)
    for node, split in tree.inner_splits.items():
        fall = impurity[node] - impurity[tree.children[node]].sum()
        if fall >= 1e-12 * impurity[0]:  # more than rounding
            np.add.at(totals, list(split.used_columns), fall * _shares(split.feature, spreads))
    return totals / (totals.sum() or 1.0)


def _shares(feature: int | Sum, spreads: Mapping[int, float]) -> Floats:
    if not isinstance(feature, Sum):
        return np.ones(1)
    sizes = np.abs(feature.weights) * [spreads.get(column, 0.0) for column in feature.columns]
    return sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))


def paths_to(tree: Tree, leaves: Ints) -> sparse.csr_matrix:
    """A row for each of ``leaves``, with a 1 for it and for each of its ancestors."""
    nodes, which = np.unique(leaves, return_inverse=True)
    parents, shape = tree.parents, (len(nodes), len(tree.splits))
    ends = np.cumsum(tree.depths[nodes] + 1)
    visited, places = np.empty(ends[-1], dtype=np.int64), ends - 1
    while len(nodes):
        visited[places] = nodes
        nodes, places = parents[nodes[nodes > 0]], places[nodes > 0] - 1
    return sparse.csr_matrix((np.ones_like(visited), visited, np.append(0, ends)), shape)[which]


def bit_importances(model: DecisionTable) -> Floats:
    """Each column's share of the fall in Gini impurity, taking the questions in turn."""
    weights, impurities = model.counts * model.class_weights, []
    for shift in range(len(model.splits), -1, -1):
        firsts = np.flatnonzero(np.diff(model.keys >> shift, prepend=-1))
        cells = np.add.reduceat(weights, firsts)
        impurities.append(gini(cells) @ cells.sum(axis=1))
    falls = -np.diff(impurities)
    falls[falls < 1e-12 * impurities[0]] = 0  # rounding
    totals = np.bincount(model.columns, falls, minlength=model.encoder.n_columns)
    return totals / (totals.sum() or 1.0)

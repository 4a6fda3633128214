"""What scikit-learn's trees tell about themselves: importances and paths."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from .._arrays import Floats, Ints
from .._models.tree import Tree


def gini(weights: Floats) -> Floats:
    """The impurity of each row of class weights; 0 where they are all 0."""
    totals = weights.sum(axis=1, keepdims=True)
    shares = np.divide(weights, totals, out=np.zeros(weights.shape), where=totals > 0)
    return np.asarray((shares * (1 - shares)).sum(axis=1))


def gini_importances(tree: Tree) -> Floats:
    weights = tree.counts * tree.class_weights
    impurity = gini(weights) * weights.sum(axis=1)
    inner = np.flatnonzero(~tree.is_leaf)
    falls = impurity[inner] - impurity[tree.children[inner]].sum(axis=1)
    falls[falls < 1e-12 * impurity[0]] = 0  # rounding
    totals = np.bincount(
        [s.feature for s in tree.inner_splits.values()], falls, minlength=tree.encoder.n_columns
    )
    return totals / (totals.sum() or 1.0)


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

"""Class probabilities that are shrunk towards those of a node's ancestors, so none is 0 or 1."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from .._arrays import Floats, Ints
from .._models.tree import Tree

_INHERITED_ROWS = 2.0  # each node starts with so many rows in its parent's probabilities
_CHANCE_GAIN = 5.0  # nats; about what the best of many useless splits gains
_LEAD = 1e-3
LEAST_PROBABILITY = 1e-9


def smoothed(tree: Tree, coarser: Tree | None = None) -> Tree:
    """The same tree with probabilities. Its first nodes keep those of ``coarser``.

    A child moves from its parent's probabilities towards its own class shares, as far as the
    split's information gain exceeds that of chance.
    """
    weights = tree.counts * tree.class_weights
    sizes = weights.sum(axis=1, keepdims=True)
    entropy = xlogy(sizes, sizes) - xlogy(weights, weights).sum(axis=1, keepdims=True)
    gain = (entropy - entropy[tree.children].sum(axis=1)).clip(min=0)
    trust = gain**2 / (gain**2 + _CHANCE_GAIN**2)

    proba, nodes = np.empty_like(weights), np.arange(1)
    proba[0] = (weights[0] + 1 / tree.n_classes) / (sizes[0] + 1)
    if coarser is not None:
        proba[: len(coarser.splits)], nodes = coarser.proba, np.flatnonzero(coarser.is_leaf)
    while len(nodes := nodes[tree.children[nodes, 0] > 0]):
        parents, nodes = nodes.repeat(2), tree.children[nodes].ravel()
        own = (weights[nodes] + _INHERITED_ROWS * proba[parents]) / (sizes[nodes] + _INHERITED_ROWS)
        proba[nodes] = proba[parents] + trust[parents] * (own - proba[parents])
    proba = proba.clip(min=LEAST_PROBABILITY)
    if not tree.by_cost:
        _favour(proba, tree.label)
    return replace(tree, proba=proba / proba.sum(axis=1, keepdims=True))


def _favour(proba: Floats, labels: Ints) -> None:
    """Raise each label to just past the top. One that was nearer stays ahead, for the ranks."""
    own, top = (np.arange(len(labels)), labels), proba.max(axis=1)
    proba[own] = np.where(proba[own] < top, top + _LEAD * proba[own], top)

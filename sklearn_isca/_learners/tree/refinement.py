"""Split further under each leaf, for the probabilities alone.

Every new node keeps its leaf's label. So the classifier is the same, and the bound owes nothing.
"""

from __future__ import annotations

import math

import numpy as np

from ..._binning.grid import Grid
from ..._binning.row_store import MemoryStore
from ..._models.tree import LEAF, Tree
from ..smoothing import smoothed
from ..training import TrainingData
from .grower import Grower, Growth
from .monotony import MOST_LEAVES, Monotony
from .prior import TreePrior

_MOST_ROWS = 100_000
_GAIN_PER_NAT = 0.7
_LEAF_ROWS_PER_ROOT = 0.4  # the fewest rows in a new leaf, over the square root of all rows


def refine(tree: Tree, training: TrainingData, monotony: Monotony | None) -> Tree:
    """A finer tree with smoothed probabilities. ``tree`` has its own already."""
    table, labels = training.draw_sample(_MOST_ROWS)
    book, leaves = training.book, tree.apply(table)
    # The tree's encoder lists the book's categories first, so their codes agree.
    grid, prior = Grid.of(book.encoder, book.bins), TreePrior(book, informed=False)
    least_rows = max(round(_LEAF_ROWS_PER_ROOT * math.sqrt(table.n_rows)), 2)
    room = (MOST_LEAVES - tree.n_leaves) / table.n_rows if monotony else math.inf

    splits, children, label = list(tree.splits), [tree.children.copy()], [tree.label]
    counts = [tree.count_by_node(leaves, labels)]
    for leaf in np.flatnonzero(np.bincount(leaves) >= 2 * least_rows).tolist():
        rows = np.flatnonzero(leaves == leaf)
        store = MemoryStore(table.take(rows), labels[rows], tree.n_classes)
        size = 1 + np.floor(room * len(rows))
        limits = size, math.inf, least_rows, 2, 1
        growth = Growth("entropy", *limits, _GAIN_PER_NAT, 0.0, 0.0, monotony)
        grower = Grower(store.bin(grid), grid, prior, tree.class_weights, growth, 0.0)
        grown = grower.grow(len(rows), lambda _: None)
        links = np.where(grown.children == LEAF, LEAF, grown.children + len(splits) - 1)
        splits[leaf], children[0][leaf] = grown.splits[0], links[0]
        splits += grown.splits[1:]
        children.append(links[1:])
        label.append(np.full(len(links) - 1, tree.label[leaf]))
        counts.append(grown.class_rows[1:])
    parts = np.concatenate(children), np.concatenate(label), np.concatenate(counts)
    finer = Tree.assemble(tree.encoder, splits, *parts, tree.class_weights)
    return smoothed(finer, tree)

"""Split further under each leaf, for the probabilities alone.

Every new node keeps its leaf's label. So the classifier is the same, and the bound owes nothing.
"""

from __future__ import annotations

import math

import numpy as np

from ..._binning.grid import Grid
from ..._binning.row_store import MemoryStore
from ..._models.tree import Tree
from ..smoothing import smoothed
from ..training import TrainingData
from .grower import Grower, Growth
from .monotony import MOST_LEAVES, Monotony
from .prior import Cells, TreePrior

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
    most_leaves = MOST_LEAVES if monotony else math.inf
    growth = Growth(
        "entropy", most_leaves, math.inf, least_rows, 2, 1, _GAIN_PER_NAT, 0, 0, monotony
    )

    # Each leaf is a root of the growth, and the new nodes follow the tree's own.
    ends, places = np.flatnonzero(tree.is_leaf), np.cumsum(tree.is_leaf) - 1
    counts, n_old = tree.count_by_node(leaves, labels), len(tree.splits)
    rows = MemoryStore(table, labels, tree.n_classes).bin(grid, places[leaves], len(ends))
    cells = Cells(prior, places[tree.apply(prior.table)], len(ends))
    grower = Grower(rows, grid, cells, tree.class_weights, growth, 0.0)
    grown = grower.grow(counts[ends], table.n_rows, lambda _: None)
    numbers = np.append(ends, n_old + np.arange(len(grown.children) - len(ends)))
    splits = [*tree.splits, *[None] * (len(numbers) - len(ends))]
    children, label = (
        np.resize(own, (len(splits), *own.shape[1:])) for own in (tree.children, tree.label)
    )
    children[numbers] = numbers[grown.children]
    for node, split in zip(numbers.tolist(), grown.describe(), strict=True):
        if split is not None:
            splits[node], label[children[node]] = split, label[node]
    parts = children, label, np.concatenate([counts, grown.class_rows[len(ends) :]])
    finer = Tree.assemble(tree.encoder, splits, *parts, tree.class_weights)
    return smoothed(finer, tree)

"""Split further under each leaf, for the probabilities alone.

Every new node keeps its leaf's label. So the classifier is the same, and the bound owes nothing.
"""

from __future__ import annotations

import math

import numpy as np

from ..._binning.grid import Grid
from ..._binning.row_store import MemoryStore
from ..._models.tree import Tree
from ..._sampling.sizes import draw_rows
from ..smoothing import smoothed
from ..training import TrainingData
from .grower import Grower, Growth
from .monotony import MOST_LEAVES, Monotony
from .prior import Cells, TreePrior

_MOST_ROWS, _MOST_VALUES, _ENOUGH_ROWS = 100_000, 20_000_000, 20_000
_LEAVES_TO_RANK = 64
_MOST_CHEAP_COLUMNS, _MOST_CHEAP_CLASSES = 1_000, 5
_GAIN_PER_NAT = 0.3
_ERRORS_PER_NAT = 1e-3  # above 0, so that growth stops below splits that do not repay their nats
_LEAF_ROWS_PER_ROOT = 0.5  # the fewest rows in a new leaf, over the square root of all rows


def is_worth_refining(tree: Tree, training: TrainingData) -> bool:
    """Whether the tree has too few leaves to rank rows, and more would come cheaply."""
    n_rows, n_columns = training.store.n_rows, training.book.table.n_columns
    is_cheap = n_columns <= _MOST_CHEAP_COLUMNS and tree.n_classes <= _MOST_CHEAP_CLASSES
    return is_cheap and tree.n_leaves < min(_LEAVES_TO_RANK, math.sqrt(n_rows))


def refine(tree: Tree, training: TrainingData, monotony: Monotony | None) -> Tree:
    """A finer tree with smoothed probabilities. ``tree`` has its own already."""
    n_rows = min(max(_MOST_VALUES // training.book.table.n_columns, _ENOUGH_ROWS), _MOST_ROWS)
    sample = draw_rows(training.store.n_rows, min(n_rows, training.store.n_rows), training.seed)
    table, labels = training.store.view(sample), training.labels[sample]
    book, leaves = training.book, tree.apply(table)
    # The tree's encoder lists the book's categories first, so their codes agree.
    grid, prior = Grid.of(book.encoder, book.bins), TreePrior(book, informed=False)
    least_rows = max(round(_LEAF_ROWS_PER_ROOT * math.sqrt(table.n_rows)), 2)
    most_leaves = MOST_LEAVES if monotony else math.inf
    limits = most_leaves, math.inf, least_rows, 2, 1
    growth = Growth("entropy", *limits, _GAIN_PER_NAT, _ERRORS_PER_NAT, 0.0, monotony)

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
    finer = Tree.assemble(tree.encoder, splits, *parts, tree.class_weights, by_cost=tree.by_cost)
    return smoothed(finer, tree)

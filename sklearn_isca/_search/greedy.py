"""Grow a tree, prune it exactly, and write its ledger."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._kernels.pruning import prune
from .._table import Grid, build_grid
from ..bounds import Record, Weight
from .grower import Grower, Growth
from .label_code import P, label_nats
from .training import Found, Training
from .tree import Tree
from .tree_code import TreeCode

P.update(lam=1.0, floor=0.8, refw=1.0, minp=0.5, hp=0.25, hlam=0.5)


class TreeSettings(NamedTuple):
    criterion: str
    max_leaves: float
    max_depth: float
    min_leaf: int
    lookahead: int


class _Subtree(NamedTuple):
    is_split: Bools
    is_leaf: Bools
    labels: Ints


def search_full_tree(training: Training, settings: TreeSettings, penalty: float) -> Found:
    """``penalty`` steers the growth and the pruning. The code never sees it."""
    growth = Growth(*settings, P["lam"] * math.sqrt(min(penalty, 1)), P["minp"] * min(penalty, 1))
    pruner = _Pruner(training, TreeCode(training.book), growth)
    subtree, errors_per_nat = pruner.lowest_bound()
    if penalty != 1:
        subtree = pruner.prune(
            penalty * max(errors_per_nat, P["floor"]), pruner.loss(max(1 - P["refw"] * penalty, 0))
        )
    tree = pruner.tree(subtree)
    ledger, named = pruner.ledger(subtree)
    ledger += training.name_rows(tree, named)
    return Found(tree, ledger, named, survives_rescaling=training.book.n_rows > 0)


def shortlist_trees(training: Training, settings: TreeSettings) -> list[Tree]:
    """Trees along the pruning path, the likeliest winner first."""
    prices = P["hp"] * np.array([1, 0, 0.5, 2, 4, 8])
    growth = Growth(*settings, P["hlam"], 0.01)
    pruner = _Pruner(training, TreeCode(training.book, informed=False), growth)
    loss = pruner.loss(1.0)
    subtrees = [pruner.prune(price, loss) for price in prices]
    distinct = {subtree.is_split.tobytes(): subtree for subtree in subtrees}
    return [pruner.tree(subtree) for subtree in distinct.values()]


class _Pruner:
    """A grown tree with the price of every node, as a split and as a leaf."""

    def __init__(self, training: Training, code: TreeCode, growth: Growth) -> None:
        self._training = training
        self._grid: Grid = build_grid(training.book, training.table, threads=training.threads)
        self._grown = grown = Grower(training, self._grid, code, growth).grow()
        self._stop_nats, self._go_nats = code.shape_nats(grown.reference_rows)
        self._prices = np.array([price or (0, 0, 0, 0) for price in grown.prices], dtype=np.float64)
        pointers = self._prices[:, 3] * math.log(training.table.n_rows)
        self._split_nats = self._go_nats + self._prices[:, :3].sum(axis=1) + pointers
        self._leaf_nats = self._stop_nats[:, None] + self._label_nats(training.n_classes)
        # A leaf bears the name of a class that the book lacks, as if no other leaf shared it.
        self._leaf_nats[:, training.book.n_classes :] += math.log(training.table.n_rows) / 2
        self._counted = grown.class_rows.copy()
        self._counted[:, : training.book.n_classes] -= grown.reference_rows

    def loss(self, reference_weight: float) -> Floats:
        """Weighted errors of each label at each node. The bound reads none on reference rows."""
        rows = self._counted + reference_weight * (self._grown.class_rows - self._counted)
        rows = rows * self._training.class_weights
        return np.asarray(rows.sum(axis=1, keepdims=True) - rows)

    def prune(self, price: float, loss: Floats) -> _Subtree:
        children = self._grown.children
        is_split, labels = prune(children, loss, self._leaf_nats, self._split_nats, float(price))
        is_leaf = np.zeros(len(children), dtype=bool)
        is_leaf[0] = is_leaf[children[is_split]] = True
        return _Subtree(is_split, is_leaf & ~is_split, labels)

    def lowest_bound(self) -> tuple[_Subtree, float]:
        """The best subtree over a range of prices, and the bound's own slope there."""
        appraiser, loss = self._training.appraiser, self.loss(0.0)
        prices = np.geomspace(0.15, max(math.sqrt(appraiser.n_samples) / 2, 1), 12)
        subtrees = [self.prune(price, loss) for price in prices]
        errors, nats = np.array([self._totals(subtree, loss) for subtree in subtrees]).T
        best = int(appraiser.bound(errors, nats).argmin())
        slope = appraiser.errors_per_nat(errors[best], nats[best])
        pair = [self.prune(slope, loss), subtrees[best]]
        errors, nats = np.array([self._totals(subtree, loss) for subtree in pair]).T
        return pair[int(appraiser.bound(errors, nats).argmin())], slope

    def tree(self, subtree: _Subtree) -> Tree:
        grown, kept = self._grown, subtree.is_split | subtree.is_leaf
        nodes = np.flatnonzero(kept)
        return Tree.assemble(
            self._grid.encoder,
            [grown.splits[node] if subtree.is_split[node] else None for node in nodes.tolist()],
            (np.cumsum(kept) - 1)[grown.children[nodes]],
            subtree.labels[nodes],
            grown.class_rows[nodes],
            self._training.class_weights,
        )

    def ledger(self, subtree: _Subtree) -> tuple[list[Record], list[int]]:
        """The weights of the subtree, and the counted rows that it names."""
        training, book = self._training, self._training.book
        is_split, is_leaf = subtree.is_split, subtree.is_leaf
        labels = subtree.labels[is_leaf]
        named = training.rows_for_new_classes(labels)
        # All named classes have the same price, so the first stands for each.
        prices = self._label_nats(book.n_classes + len(named))[is_leaf]
        labelling = prices[np.arange(len(labels)), np.minimum(labels, book.n_classes)].sum()
        labelling += book.new_class_nats(len(named))
        columns, cuts, routes, _ = self._prices[is_split].sum(axis=0)

        # A pointer goes to any of all the rows. The engine prices those to counted rows.
        holders = self._holders(np.flatnonzero(is_split & (self._prices[:, 3] > 0)))
        counted = [row for row in holders if training.counted[row]]
        cuts += len(holders) * math.log(training.table.n_rows)
        cuts -= len(counted) * math.log(training.n_counted)
        shape = self._go_nats[is_split].sum() + self._stop_nats[is_leaf].sum()
        ledger: list[Record] = [
            Weight("shape", shape),
            Weight("columns", max(columns, 0.0)),
            Weight("cuts and category sets", max(cuts, 0.0)),
            Weight("routes for gaps and new categories", routes),
            Weight("labels", max(labelling, 0.0)),
        ]
        return ledger, named + counted

    def _label_nats(self, n_labels: int) -> Floats:
        return label_nats(self._grown.reference_rows, n_labels, self._grown.expected)

    def _totals(self, subtree: _Subtree, loss: Floats) -> tuple[float, float]:
        leaves = subtree.is_leaf, subtree.labels[subtree.is_leaf]
        nats = self._leaf_nats[leaves].sum() + self._split_nats[subtree.is_split].sum()
        return min(round(loss[leaves].sum()), self._training.n_counted), nats

    def _holders(self, nodes: Ints) -> list[int]:
        """A row for each value that these nodes' splits need and the book lacks."""
        training, wanted = self._training, dict[int, list[float]]()
        for split in (self._grown.splits[node] for node in nodes):
            assert split is not None
            listed = training.book.bins.n_cuts[split.column]
            codes = [float(code) for code in split.members if code >= listed]
            wanted.setdefault(split.column, []).extend(codes or [split.threshold])
        holders = []
        for column, values in wanted.items():
            held = self._grid.encoder.encode(training.table, np.array([column]))[:, 0]
            holders += [int(np.argmax(held == value)) for value in values]
        return holders

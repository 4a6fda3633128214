"""Grow a tree, prune it exactly, and write its ledger."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._data import Grid, build_grid
from ..._kernels.pruning import DROPPED, SPLIT, prune
from ..._models.splits import CategorySet, Cut
from ..._models.tree import Tree
from ...bounds import Record, Weight
from ..label_prior import label_nats, sibling_rebate
from ..training import Candidate, TrainingData
from .grower import Grower, Growth
from .prior import TreePrior

_LEAST_SLOPE = 1.0  # errors per nat; a flatter one would let clean tables overfit
_SHORTLIST_PRICES = (0.12, 0.5, 1.5)  # errors per nat, the likeliest winner first
_SHORTLIST_GAIN_PER_NAT = 0.7


class TreeSettings(NamedTuple):
    criterion: str
    max_leaves: float
    max_depth: float
    min_leaf: int
    lookahead: int


class _Subtree(NamedTuple):
    roles: Ints  # of each grown node: a label, SPLIT or DROPPED
    loss: float
    nats: float

    @property
    def is_split(self) -> Bools:
        return np.asarray(self.roles == SPLIT)

    @property
    def is_leaf(self) -> Bools:
        return self.roles >= 0


def search_full_tree(training: TrainingData, settings: TreeSettings, penalty: float) -> Candidate:
    """``penalty`` steers the growth and the pruning. The code never sees it."""
    share = min(penalty, 1)
    # The bound is concave in the nats, so its lowest point may lie far past a first dip.
    foreseen = min(penalty, 0.25)
    growth = Growth(
        *settings, min(1.5 * math.sqrt(share), 1), foreseen * _LEAST_SLOPE / 2, foreseen
    )
    pruner = _Pruner(training, TreePrior(training.book), growth)
    subtree, errors_per_nat = pruner.lowest_bound()
    if penalty != 1:
        subtree = pruner.prune(penalty * max(errors_per_nat, _LEAST_SLOPE), pruner.loss(1 - share))
    tree = pruner.tree(subtree)
    ledger, named = pruner.ledger(subtree)
    ledger += training.name_rows(tree, named)
    return Candidate(tree, ledger, named, survives_rescaling=training.book.n_rows > 0)


def shortlist_trees(training: TrainingData, settings: TreeSettings) -> list[Tree]:
    """Trees along the pruning path, the likeliest winner first."""
    growth = Growth(*settings, _SHORTLIST_GAIN_PER_NAT, min(_SHORTLIST_PRICES), 0.0)
    pruner = _Pruner(training, TreePrior(training.book, informed=False), growth)
    loss = pruner.loss(1.0)
    subtrees = [pruner.prune(price, loss) for price in _SHORTLIST_PRICES]
    distinct = {subtree.roles.tobytes(): subtree for subtree in subtrees}
    return [pruner.tree(subtree) for subtree in distinct.values()]


class _Pruner:
    """A grown tree with the price of every node, as a split and as a leaf."""

    def __init__(self, training: TrainingData, code: TreePrior, growth: Growth) -> None:
        self._training = training
        self._grid: Grid = build_grid(training.book, training.table, threads=training.threads)
        self._grown = grown = Grower(training, self._grid, code, growth).grow()
        self._stop_nats, self._go_nats = np.logaddexp(
            0, [grown.split_log_odds, -grown.split_log_odds]
        )
        self._prices = np.array([price or (0, 0, 0, 0) for price in grown.prices], dtype=np.float64)
        pointers = self._prices[:, 3] * math.log(training.table.n_rows)
        self._split_nats = self._go_nats + self._prices[:, :3].sum(axis=1) + pointers
        label_prices, self._twig_nats = self._label_nats(training.n_classes)
        self._leaf_nats = self._stop_nats[:, None] + label_prices
        # A leaf bears the name of a class that the book lacks, as if no other leaf shared it.
        self._leaf_nats[:, training.book.n_classes :] += math.log(training.table.n_rows) / 2
        self._counted = grown.class_rows.copy()
        self._counted[:, : training.book.n_classes] -= self._reference_rows_reached()

    def _reference_rows_reached(self) -> Ints:
        """By node and class. A set may name a category that a reference row holds.

        The code cannot tell such a row from a new category and sends it right, so its tallies
        set the prices but are not those of the tree.
        """
        grown, book = self._grown, self._training.book
        if not self._prices[:, 3].any() or not book.encoder.categories:
            return grown.reference_rows
        tallies, rows = np.empty_like(grown.reference_rows), {0: np.arange(book.n_rows)}
        values = cache(lambda column: self._grid.encoder.encode(book.table, np.array([column])))
        for node, split in enumerate(grown.splits):
            own = rows.pop(node)
            tallies[node] = np.bincount(book.labels[own], minlength=book.n_classes)
            if split is not None:
                left, right = grown.children[node].tolist()
                goes_left = split.sends_left(values(split.column)[own, 0])
                rows[left], rows[right] = own[goes_left], own[~goes_left]
        return tallies

    def loss(self, reference_weight: float) -> Floats:
        """Weighted errors of each label at each node. The bound reads none on reference rows."""
        rows = self._counted + reference_weight * (self._grown.class_rows - self._counted)
        rows = rows * self._training.class_weights
        return np.asarray(rows.sum(axis=1, keepdims=True) - rows)

    def prune(self, price: float, loss: Floats) -> _Subtree:
        nats = self._leaf_nats, self._split_nats, self._twig_nats
        return _Subtree(*prune(self._grown.children, loss, *nats, float(price)))

    def lowest_bound(self) -> tuple[_Subtree, float]:
        """The best subtree over a range of prices, and the bound's own slope there."""
        appraiser, loss = self._training.appraiser, self.loss(0.0)
        top = max(math.sqrt(appraiser.n_samples) / 2, 1)
        subtrees = [self.prune(0.15 * (top / 0.15) ** (step / 19), loss) for step in range(20)]
        errors = [min(round(subtree.loss), appraiser.n_samples) for subtree in subtrees]
        best = int(appraiser.bound(errors, [subtree.nats for subtree in subtrees]).argmin())
        return subtrees[best], appraiser.errors_per_nat(errors[best], subtrees[best].nats)

    def tree(self, subtree: _Subtree) -> Tree:
        grown, kept = self._grown, subtree.roles != DROPPED
        roles, class_rows = subtree.roles[kept], grown.class_rows[kept]
        weights = self._training.class_weights
        nodes = zip(np.flatnonzero(kept).tolist(), roles.tolist(), strict=True)
        return Tree.assemble(
            self._grid.encoder,
            [grown.splits[node] if role == SPLIT else None for node, role in nodes],
            (np.cumsum(kept) - 1)[grown.children[kept]],
            np.where(roles == SPLIT, (class_rows * weights).argmax(axis=1), roles),
            class_rows,
            weights,
        )

    def ledger(self, subtree: _Subtree) -> tuple[list[Record], list[int]]:
        """The weights of the subtree, and the counted rows that it names."""
        training, book = self._training, self._training.book
        is_split, is_leaf = subtree.is_split, subtree.is_leaf
        labels = subtree.roles[is_leaf]
        named = training.rows_for_new_classes(labels)
        # All named classes have the same price, so the first stands for each.
        prices, twig_nats = self._label_nats(book.n_classes + len(named))
        labelling = prices[is_leaf, np.minimum(labels, book.n_classes)].sum()
        labelling += twig_nats[is_split & is_leaf[self._grown.children].all(axis=1)].sum()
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

    def _label_nats(self, n_labels: int) -> tuple[Floats, Floats]:
        """Each label's price at each node, and the rebate where both children are leaves."""
        grown = self._grown
        nats = label_nats(grown.reference_rows, n_labels, grown.expected)
        return nats, sibling_rebate(*nats[grown.children.T])

    def _holders(self, nodes: Ints) -> list[int]:
        """A row for each value that these nodes' splits need and the book lacks."""
        training, wanted = self._training, dict[int, list[float]]()
        for split in (self._grown.splits[node] for node in nodes):
            if isinstance(split, CategorySet):
                listed = training.book.bins.n_cuts[split.column]
                codes = [float(code) for code in split.members if code >= listed]
                wanted.setdefault(split.column, []).extend(codes)
            elif isinstance(split, Cut):
                wanted.setdefault(split.column, []).append(split.threshold)
        holders = []
        for column, values in wanted.items():
            held = self._grid.encoder.encode(training.table, np.array([column]))[:, 0]
            holders += [int(np.argmax(held == value)) for value in values]
        return holders

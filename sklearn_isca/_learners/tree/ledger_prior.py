"""Add up the costs of a tree's nodes, for the whole tree and for each leaf's own path."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._models.tree import Tree
from ..label_prior import label_nats, sibling_rebate


class SplitCost(NamedTuple):
    """Nats, without the pointers to rows that hold the ``named`` cuts or category codes."""

    column: float
    cut: float
    route: float
    named: tuple[float, ...] = ()
    optimism: float = 0.0  # how far a sum's gain on its own rows flatters it; it only steers

    @property
    def nats(self) -> float:
        return self.column + self.cut + self.route


class TreeLedger(NamedTuple):
    """All but the pointers. The caller finds a row for each named value and new class."""

    shape: float
    columns: float
    cuts: float
    routes: float
    labels: float
    named: list[tuple[int, float]]  # a column, and a value as the tree's encoder reads it
    path_nats: Floats  # by node, of a leaf as a rule on its own
    path_pointers: Ints


@dataclass(frozen=True)
class TreeCost:
    """The cost of each node as a split and as a leaf. It serves every subtree."""

    book: CodeBook
    children: Ints
    splits: Sequence[SplitCost]
    stop_nats: Floats
    go_nats: Floats
    reference_rows: Ints  # by node and class
    expected: Floats

    @classmethod
    def of(
        cls,
        book: CodeBook,
        children: Ints,
        splits: Sequence[SplitCost | None],
        leaves: Sequence[tuple[float, Ints, Floats]],
    ) -> TreeCost:
        """``leaves`` come from ``TreePrior.as_leaf``."""
        odds, reference_rows, expected = map(np.array, zip(*leaves, strict=True))
        stop_nats, go_nats = np.logaddexp(0, [odds, -odds])
        costs = [cost or SplitCost(0.0, 0.0, 0.0) for cost in splits]
        return cls(book, children, costs, stop_nats, go_nats, reference_rows, expected)

    def label_nats(self, n_labels: int) -> tuple[Floats, Floats]:
        """Each label's cost at each node, and the rebate where both children are leaves."""
        nats = label_nats(self.reference_rows, n_labels, self.expected)
        return nats, sibling_rebate(*nats[self.children.T])

    def ledger(self, tree: Tree) -> TreeLedger:
        book, is_leaf, labels = self.book, tree.is_leaf, tree.label[tree.is_leaf]
        is_twig = ~is_leaf & is_leaf[self.children].all(axis=1)
        left, right = tree.label[self.children[is_twig]].T
        if (left == right).any():
            raise ValueError("The tree has two sibling leaves of one class, which no fit returns.")
        for node, split in tree.inner_splits.items():
            if not math.isfinite(self.splits[node].nats):
                raise ValueError(
                    f"The reference rows do not offer the split of node {node}: {split}."
                )

        # All classes that the book lacks cost the same, so the first stands for each.
        n_new, places = (
            len(np.unique(labels[labels >= book.n_classes])),
            labels.clip(max=book.n_classes),
        )
        nats, rebates = self.label_nats(book.n_classes + n_new)
        labelling = (
            nats[is_leaf, places].sum() + rebates[is_twig].sum() + book.new_class_nats(n_new)
        )
        return TreeLedger(
            float(self.go_nats[~is_leaf].sum() + self.stop_nats[is_leaf].sum()),
            sum(cost.column for cost in self.splits),
            sum(cost.cut for cost in self.splits),
            sum(cost.route for cost in self.splits),
            float(labelling),
            [
                (split.used_columns[0], value)
                for node, split in tree.inner_splits.items()
                for value in self.splits[node].named
            ],
            *self._paths(tree),
        )

    def _paths(self, tree: Tree) -> tuple[Floats, Ints]:
        """A path pays for its splits, a side at each, its stop, and its own label."""
        book, n_nodes = self.book, len(self.splits)
        nats, pointers = np.zeros(n_nodes), np.zeros(n_nodes, dtype=np.int64)
        for node in tree.inner_splits:
            cost, below = self.splits[node], self.children[node]
            nats[below] = nats[node] + self.go_nats[node] + cost.nats + math.log(2)
            pointers[below] = pointers[node] + len(cost.named)
        is_new = tree.label >= book.n_classes
        for n_new, own in enumerate((~is_new, is_new)):
            if own.any():
                costs = label_nats(
                    self.reference_rows[own], book.n_classes + n_new, self.expected[own]
                )
                places = tree.label[own].clip(max=book.n_classes)
                nats[own] += costs[np.arange(len(costs)), places] + book.new_class_nats(n_new)
        return nats + self.stop_nats, pointers + is_new

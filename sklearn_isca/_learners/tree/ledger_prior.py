"""Add up the costs of a tree's nodes, for the whole tree and for each leaf's own path."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._kernels.cell_weights import N_NAMED
from ..._models.tree import Tree
from ..label_prior import label_nats, sibling_rebate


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
    costs: Floats  # of each node's split, as `cell_weights` lays them out; 0 at a leaf
    stop_nats: Floats
    go_nats: Floats
    reference_rows: Ints  # by node and class
    expected: Floats

    @property
    def split_nats(self) -> Floats:
        """Without the pointers to the rows that hold named values."""
        return np.asarray(self.costs[:, :N_NAMED].sum(axis=1))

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

        # All classes that the book lacks cost the same, so the first stands for each.
        n_new = len(set(labels[labels >= book.n_classes].tolist()))
        places = np.minimum(labels, book.n_classes)
        nats, rebates = self.label_nats(book.n_classes + n_new)
        labelling = (
            nats[is_leaf, places].sum() + rebates[is_twig].sum() + book.new_class_nats(n_new)
        )
        columns, cuts, routes = self.costs[:, :N_NAMED].sum(axis=0).tolist()
        named = []
        for node in self.costs[:, N_NAMED].nonzero()[0].tolist():
            split, count = tree.inner_splits[node], int(self.costs[node, N_NAMED])
            form = split.kernel_form()  # the codes that the book lacks come last
            named += [(split.used_columns[0], v) for v in form.members[-count:] or [form.threshold]]
        shape = float(self.go_nats[~is_leaf].sum() + self.stop_nats[is_leaf].sum())
        return TreeLedger(shape, columns, cuts, routes, float(labelling), named, *self._paths(tree))

    def _paths(self, tree: Tree) -> tuple[Floats, Ints]:
        """A path pays for its splits, a side at each, its stop, and its own label."""
        book, steps = self.book, (self.go_nats + self.split_nats + math.log(2)).tolist()
        above, names, n_named = [0.0], [0.0], self.costs[:, N_NAMED].tolist()
        for parent in tree.parents[1:].tolist():
            above.append(above[parent] + steps[parent])
            names.append(names[parent] + n_named[parent])
        nats, pointers = np.array(above), np.array(names, dtype=np.int64)
        is_new = tree.label >= book.n_classes
        for n_new, own in enumerate((~is_new, is_new)):
            if own.any():
                costs = label_nats(
                    self.reference_rows[own], book.n_classes + n_new, self.expected[own]
                )
                places = tree.label[own].clip(max=book.n_classes)
                nats[own] += costs[np.arange(len(costs)), places] + book.new_class_nats(n_new)
        return nats + self.stop_nats, pointers + is_new

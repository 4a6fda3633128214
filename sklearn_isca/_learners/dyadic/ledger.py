"""A chosen dyadic tree as a fitted model, and its ledger under each theorem."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..._arrays import Ints
from ..._models.polynomial_tree import PolynomialTree
from ..._models.splits import Split
from ..._models.tree import Tree
from ...bounds import Choice, Record, Weight
from ...bounds._leaves import Leaves
from ..training import Candidate, TrainingData
from .lattice import Lattice
from .polynomials import Fitted
from .prior import DyadicPrior
from .pruning import Nodes


@dataclass(frozen=True)
class Chosen:
    training: TrainingData
    code: DyadicPrior
    lattice: Lattice
    nodes: Nodes
    polynomials: dict[int, Fitted]  # by leaf

    def model(self, *, with_slots: bool = False) -> Tree:
        lattice, cube, (cells, edges, _) = self.lattice, self.code.cube, self.nodes
        splits: list[Split | None] = [None] * len(edges)
        inner = np.flatnonzero(edges >= 0)
        halved = lattice.columns[edges[inner]].tolist(), lattice.intervals[edges[inner]].tolist()
        for node, column, interval in zip(inner.tolist(), *halved, strict=True):
            splits[node] = cube.split(column, interval, with_slot=with_slots)
        counts, weights = lattice.cells.take(cells).counts, self.training.class_weights
        parts = cube.encoder, splits, self.nodes.children, self._labels(), counts, weights
        if not self.polynomials:
            return Tree.assemble(*parts)
        polynomials = {leaf: fitted.polynomial for leaf, fitted in self.polynomials.items()}
        return PolynomialTree.assemble(*parts, polynomials=polynomials)

    def as_a_whole(self, *, commutes: bool) -> Candidate:
        """``commutes`` says that the cube moves with any rescaling of the columns."""
        training, code, (cells, edges, _) = self.training, self.code, self.nodes
        model = self.model(with_slots=commutes)
        reference, is_leaf = self.lattice.cells.reference[cells], edges < 0
        constant = np.setdiff1d(np.flatnonzero(is_leaf), list(self.polynomials))
        pairs = [fitted.polynomial.labels for fitted in self.polynomials.values()]
        labels = model.label[constant]
        named = training.rows_for_new_classes(np.concatenate([labels, *pairs]))
        n_labels = code.book.n_classes + len(named)
        # The classes that are named all cost the same, so the first stands for any.
        places = np.arange(len(labels)), np.minimum(labels, code.book.n_classes)
        stop, split = code.shape_nats(reference)
        lattice, inner = self.lattice, edges[~is_leaf]
        depth = lattice.cells.depth[cells[~is_leaf]]
        columns = code.column_nats(depth, lattice.columns[inner], lattice.intervals[inner])
        labelling = code.label_nats(reference[constant], n_labels)[places].sum()
        ledger: list[Record] = [
            Weight("shape", np.where(is_leaf, stop, split).sum()),
            Weight("columns", max(float(columns.sum()), 0.0)),
            Weight("labels", max(float(labelling), 0.0)),
            Weight("list of classes", code.book.new_class_nats(len(named))),
            *training.name_rows(model, named),
        ]
        if pairs:
            ledger.append(
                Weight("polynomials", math.fsum(f.nats for f in self.polynomials.values()))
            )
            ledger.append(Choice("their labels", n_labels, times=2 * len(pairs)))
        return Candidate(model, ledger, named, survives_rescaling=commutes)

    def leaf_by_leaf(self) -> Candidate:
        training, code, model = self.training, self.code, self.model()
        wrong = (model.predict(training.table) != training.labels) & training.counted
        errors = np.bincount(model.apply(training.table)[wrong], minlength=len(model.label))
        place = code.cell_nats(self.lattice.cells.depth[self.nodes.cells])
        nats = place + code.lone_label_nats(model.label)
        named = (model.label >= code.book.n_classes).astype(np.int64)
        for leaf, fitted in self.polynomials.items():
            labels = fitted.polynomial.labels
            nats[leaf] = place[leaf] + fitted.nats + code.lone_label_nats(labels).sum()
            named[leaf] = (labels >= code.book.n_classes).sum()
        fields = (tuple(field[model.is_leaf].tolist()) for field in (errors, nats, named))
        return Candidate(model, [Leaves("leaves", *fields)])

    def _labels(self) -> Ints:
        """Where a node's best option is a polynomial, its label is only for show."""
        counts = self.lattice.cells.take(self.nodes.cells).counts
        commonest = (counts * self.training.class_weights).argmax(axis=1)
        return np.where(self.nodes.options < counts.shape[1], self.nodes.options, commonest)

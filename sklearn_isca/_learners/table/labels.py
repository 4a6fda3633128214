"""Label a table's cells, weighing each label's errors against its cost in nats."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..cells import Cells
from ..training import TrainingData
from .prior import BitPath


class BitLevel(NamedTuple):
    """The prior after some bits, and the cells of all training rows under them."""

    path: BitPath
    cells: Cells

    def after(self, bit: int) -> BitLevel:
        return BitLevel(self.path.after(bit), self.cells.ask(bit))


class Labelling(NamedTuple):
    labels: Ints  # of each cell with rows, and then of all others
    errors: float
    nats: float


class Labeller:
    """Labels cells for the least ``errors + rate * nats``.

    ``discount`` is how much of a reference row is left out of the errors: the bound leaves out
    all of it, and the closest fit none.
    """

    def __init__(self, training: TrainingData, discount: float, by_majority: bool) -> None:
        self.training, self.discount, self.by_majority = training, discount, by_majority
        self.n_known = training.book.n_classes
        self.naming_nats = math.log(max(training.n_counted, 1))

    def label(self, level: BitLevel, rate: float) -> Labelling:
        path, n_known = level.path, self.n_known
        known = level.cells.keys.searchsorted(path.known.keys)
        counts = level.cells.totals.astype(np.float64)
        counts[known, :n_known] -= self.discount * path.known.totals
        counts *= self.training.class_weights
        rate = 1e-9 if self.by_majority else max(rate, 1e-9)  # costs always break ties
        votes = level.cells.totals * self.training.class_weights if self.by_majority else counts

        new_classes = self._worth_naming(votes, rate)
        classes = np.append(np.arange(n_known), new_classes)
        votes = votes if len(classes) == votes.shape[1] else votes[:, classes]
        unknown = np.delete(np.arange(len(votes)), known)
        shares = votes.sum(axis=0) / (votes.sum() + 1)  # together they weigh less than a row
        common = int((votes[unknown].sum(axis=0) + shares).argmax())
        labels = np.full(len(votes) + 1, common)
        labels[known] = (votes[known] - rate * path.known_nats(len(classes))).argmax(axis=1)

        gains = votes[unknown].max(axis=1) - votes[unknown, common]
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
        costs = path.unknown_nats(np.arange(len(order) + 1), len(classes))
        n_exceptions = int((np.append(0, gains[order].cumsum()) - rate * costs).argmax())
        exceptions = unknown[order[:n_exceptions]]
        labels[exceptions] = votes[exceptions].argmax(axis=1)

        nats = sum(path.costs(labels[known], n_exceptions, len(classes)).values())
        nats += len(new_classes) * self.naming_nats
        labels = classes[labels]
        errors = counts.sum() - counts[np.arange(len(counts)), labels[:-1]].sum()
        return Labelling(labels, max(float(errors), 0.0), nats)

    def cost(self, level: BitLevel, rate: float) -> float:
        labelling = self.label(level, rate)
        return labelling.errors + rate * labelling.nats

    def _worth_naming(self, votes: Floats, rate: float) -> Ints:
        """The classes, among those that the book lacks, that repay a pointer to a row."""
        if votes.shape[1] == self.n_known:
            return np.arange(0)
        given = np.arange(self.n_known) if self.n_known else [votes.sum(axis=0).argmax()]
        lead = votes.max(axis=1) - votes[:, given].max(axis=1)
        gains = np.bincount(votes.argmax(axis=1), lead, minlength=votes.shape[1])
        named = np.union1d(given, np.flatnonzero(gains > rate * (self.naming_nats + 2)))
        return named[named >= self.n_known]

"""The prior over decision tables. Only the code book is read here."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import special

from ..._arrays import Floats, Ints
from ..._binning.code_book import CodeBook
from ..._models.decision_table import DecisionTable
from ...bounds import Weight
from ..cell_prior import Ledger, lone_label_nats, require, require_encoder
from ..cells import Cells
from ..label_prior import label_nats
from ..questions import Questions, list_questions

_TILTS = (0.0, 0.3, 1.0)  # equal parts of the weight follow the reference rows' gains so closely
_REUSE_SHARE = 0.3  # of the weight, for the columns that already have a bit
_INHERITED_ROWS = 2.0  # how much a cell's parent counts in its class shares


@dataclass(frozen=True)
class TablePrior:
    """Draws the number of bits, each bit in turn, and then the labels."""

    book: CodeBook

    @cached_property
    def questions(self) -> Questions:
        return list_questions(self.book)

    @cached_property
    def root(self) -> BitPath:
        book = self.book
        known = Cells.whole(self.questions, book.table, book.labels, book.n_classes)
        even = np.full(known.totals.shape, 1 / max(book.n_classes, 1))
        return BitPath((), known, even, {(): 0.0})

    def ledger(self, table: DecisionTable) -> Ledger:
        """Price a finished table, or raise ``ValueError`` if the prior cannot produce it."""
        book = self.book
        require_encoder(book, table.encoder)
        chosen = [self.questions.find(split, band=book.n_rows > 0) for split in table.splits]
        require(len(set(chosen)) == len(chosen), "it asks a question twice")
        require(self.questions.can_answer(chosen, table.keys).all(), "no row can reach a cell")
        path = reduce(BitPath.after, chosen, self.root)

        is_known = np.isin(table.keys, path.known.keys)
        require(is_known.sum() == len(path.known.keys), "it lacks the cell of a reference row")
        own, common = table.label[:-1], table.label[-1]
        new_classes = np.unique(table.label if path.n_unknown else own)
        new_classes = new_classes[new_classes >= book.n_classes]
        # New classes all cost the same, so the first stands for any.
        known_labels = np.minimum(own[is_known], book.n_classes)
        n_exceptions = int(np.count_nonzero(own[~is_known] != common))
        costs = path.costs(known_labels, n_exceptions, book.n_classes + len(new_classes))
        records = [Weight(what, nats) for what, nats in costs.items() if nats > 0]

        among_known = np.full(len(table.label), math.log(max(book.n_classes, 1)))
        if book.n_rows:
            places = np.arange(len(known_labels)), np.minimum(known_labels, book.n_classes - 1)
            among_known[:-1][is_known] = path.known_nats(book.n_classes)[places]
        cell_nats = path.cell_nats + lone_label_nats(book, table.label, among_known)
        return Ledger(records, new_classes, cell_nats, 1 * (table.label >= book.n_classes))


@dataclass(frozen=True)
class BitPath:
    """The prior after a sequence of bits. It prices what may follow: one more bit, or the labels.

    A cell is *known* if a reference row falls in it. Each known cell pays for its own label. The
    others have one label in common, but for a list of exceptions.
    """

    chosen: tuple[int, ...]
    known: Cells
    expected: Floats  # the class shares around each known cell
    _bit_nats: dict[tuple[int, ...], float]  # of each sequence priced so far; all paths share it

    @property
    def bit_nats(self) -> float:
        return self._bit_nats[self.chosen]

    @cached_property
    def next_nats(self) -> Floats:
        """The cost of each bit as the next. One that serves the reference rows well is cheap."""
        questions, chosen = self.known.questions, list(self.chosen)
        weights = questions.weights.copy()
        weights[chosen] = 0
        is_used = np.zeros(questions.book.table.n_columns, dtype=bool)
        is_used[questions.column[chosen]] = True
        reused = weights * is_used[questions.column]
        if reused.any():
            weights *= (1 - _REUSE_SHARE) / weights.sum()
            weights += _REUSE_SHARE * reused / reused.sum()
        free = weights > 0
        losses = self.known.losses(np.ones(questions.book.n_classes), "entropy")[free]
        gains = losses.min() - losses
        tilted = weights[free] * np.exp(np.maximum(np.outer(_TILTS, gains), -500))
        nats = np.full(len(questions), np.inf)
        nats[free] = -np.log((tilted / tilted.sum(axis=1, keepdims=True)).mean(axis=0))
        return np.maximum(nats, 0)

    def after(self, bit: int) -> BitPath:
        known, totals = self.known.ask(bit), self.known.totals
        shares = totals + _INHERITED_ROWS * self.expected
        shares /= shares.sum(axis=1, keepdims=True)
        expected = shares[self.known.keys.searchsorted(known.keys >> 1)]
        chosen = (*self.chosen, bit)
        if chosen not in self._bit_nats:
            self._bit_nats[chosen] = self.bit_nats + float(self.next_nats[bit])
        return BitPath(chosen, known, expected, self._bit_nats)

    @cached_property
    def n_unknown(self) -> int:
        return self.known.questions.count_cells(self.chosen) - len(self.known.keys)

    @property
    def depth_nats(self) -> float:
        return math.log((len(self.chosen) + 1) * (len(self.chosen) + 2))

    @property
    def cell_nats(self) -> float:
        """The cost of these bits and of one cell among theirs, without its label."""
        return self.depth_nats + self.bit_nats + math.log(self.n_unknown + len(self.known.keys))

    def known_nats(self, n_labels: int) -> Floats:
        """The cost of each label in each known cell."""
        return label_nats(self.known.totals, n_labels, self.expected)

    def unknown_nats(self, n_exceptions: Ints, n_labels: int) -> Floats:
        """The cost of the other cells' common label, and of so many exceptions to it."""
        k, n = np.asarray(n_exceptions, dtype=np.float64), float(self.n_unknown)
        if n == 0 or n_labels == 1:
            return np.zeros(k.shape)
        how_many = np.log((k + 1) * (k + 2) * (n + 1) / (n + 2))
        falling = np.append(0, np.cumsum(np.log(n - np.arange(k.max()))))
        which = falling[n_exceptions] - special.gammaln(k + 1)
        return np.asarray(math.log(n_labels) + how_many + which + k * math.log(n_labels - 1))

    def costs(self, known_labels: Ints, n_exceptions: int, n_labels: int) -> dict[str, float]:
        """``known_labels`` number the book's classes first, and then those that are named."""
        book = self.known.questions.book
        known = self.known_nats(n_labels)[np.arange(len(known_labels)), known_labels].sum()
        return {
            "number of bits": self.depth_nats,
            "bits": self.bit_nats,
            "labels of cells with reference rows": float(known),
            "labels of the other cells": float(self.unknown_nats(np.array(n_exceptions), n_labels)),
            "number of further classes": book.new_class_nats(n_labels - book.n_classes),
        }

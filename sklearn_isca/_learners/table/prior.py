"""The weights of histograms in the full search tree. Only the code book is read here."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..._arrays import Floats, Ints
from ...bounds import Weight
from ..label_prior import label_nats
from ..questions import Cells, Questions

_TILTS = (0.0, 0.3, 1.0)  # equal parts of the weight follow the reference rows' gains so closely
_REUSE_SHARE = 0.3  # of the weight, for the columns that already have a bit
_INHERITED_ROWS = 2.0  # how much a cell's parent counts in its class shares


@dataclass(frozen=True)
class TablePrior:
    """Prices what may follow a sequence of bits: one more bit, or the labels.

    A cell is *known* if a reference row falls in it. Each known cell pays for its own label. The
    others have one label in common, but for a list of exceptions.
    """

    chosen: tuple[int, ...]
    known: Cells
    expected: Floats  # the class shares around each known cell
    bit_nats: float  # of `chosen`

    @classmethod
    def start(cls, bits: Questions) -> TablePrior:
        book = bits.book
        known = Cells.whole(bits, book.binned, book.labels, np.arange(book.n_rows), book.n_classes)
        return cls((), known, np.full(known.totals.shape, 1 / max(book.n_classes, 1)), 0.0)

    @cached_property
    def next_nats(self) -> Floats:
        """The price of each bit as the next. One that serves the reference rows well is cheap."""
        bits = self.known.bits
        weights = bits.weights.copy()
        weights[list(self.chosen)] = 0
        reused = weights * np.isin(bits.column, bits.column[list(self.chosen)])
        if reused.any():
            weights *= (1 - _REUSE_SHARE) / weights.sum()
            weights += _REUSE_SHARE * reused / reused.sum()
        free = weights > 0
        losses = self.known.losses(np.ones(bits.book.n_classes), "entropy")[free]
        gains = losses.min() - losses
        tilted = weights[free] * np.exp(np.maximum(np.outer(_TILTS, gains), -500))
        nats = np.full(len(bits), np.inf)
        nats[free] = -np.log((tilted / tilted.sum(axis=1, keepdims=True)).mean(axis=0))
        return np.maximum(nats, 0)

    def after(self, bit: int) -> TablePrior:
        known, totals = self.known.ask(bit), self.known.totals
        shares = totals + _INHERITED_ROWS * self.expected
        shares /= shares.sum(axis=1, keepdims=True)
        expected = shares[self.known.keys.searchsorted(known.keys >> 1)]
        nats = self.bit_nats + float(self.next_nats[bit])
        return TablePrior((*self.chosen, bit), known, expected, nats)

    @cached_property
    def n_unknown(self) -> int:
        return self.known.bits.count_cells(list(self.chosen)) - len(self.known.keys)

    def known_nats(self, n_labels: int) -> Floats:
        """The price of each label in each known cell."""
        return label_nats(self.known.totals, n_labels, self.expected)

    def unknown_nats(self, n_exceptions: Ints, n_labels: int) -> Floats:
        """The price of the other cells' common label, and of so many exceptions to it."""
        k, n = np.asarray(n_exceptions, dtype=np.float64), float(self.n_unknown)
        if n == 0 or n_labels == 1:
            return np.zeros(k.shape)
        how_many = np.log((k + 1) * (k + 2) * (n + 1) / (n + 2))
        falling = np.append(0, np.cumsum(np.log(n - np.arange(k.max()))))
        which = falling[n_exceptions] - special.gammaln(k + 1)
        return np.asarray(math.log(n_labels) + how_many + which + k * math.log(n_labels - 1))

    def ledger(self, known_labels: Ints, n_exceptions: int, n_labels: int) -> list[Weight]:
        """``known_labels`` number the book's classes first, and then those that are named."""
        book, depth = self.known.bits.book, len(self.chosen)
        known = self.known_nats(n_labels)[np.arange(len(known_labels)), known_labels].sum()
        prices: dict[str, Any] = {
            "number of bits": math.log((depth + 1) * (depth + 2)),
            "bits": self.bit_nats,
            "labels of cells with reference rows": known,
            "labels of the other cells": self.unknown_nats(np.array(n_exceptions), n_labels),
            "number of further classes": book.new_class_nats(n_labels - book.n_classes),
        }
        return [Weight(what, float(nats)) for what, nats in prices.items() if nats > 0]

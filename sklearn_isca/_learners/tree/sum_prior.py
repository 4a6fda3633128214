"""The weighted sums that a cell offers, and their weights.

The sums and their cuts are fitted to the cell's reference rows alone. So a split pays only for
its place in this short menu.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._arrays import Bools, Floats, Ints
from ..._binning.bins import Bins
from ..._binning.code_book import CodeBook
from ..._binning.cuts import SortedColumns
from ..._binning.histograms import DenseBins
from ..._binning.sums import ColumnReader, Sums
from ..._kernels.binning import add_up
from ..._kernels.cell_weights import BEST_GAIN, COLUMN_NATS, OPTIMISM
from ..._kernels.histograms import BY_BIN, SPLIT
from ..._models.splits import WeightedSum
from .cut_prior import TRUST, CutWeights, weigh_cuts, whole_reach
from .directions import fit_directions
from .scoring import Scorer

# Tuned for accuracy and tightness. Any values give a true bound.
_LEAST_ROWS, _LEAST_ERRORS = 12, 3
_MOST_ROWS, _MOST_COLUMNS, _MOST_CUTS = 4_000, 64, 127
_MOST_MISSING = 0.25  # of a column's values in the cell
_LEAST_SHARE = 0.1  # of the cell's weight, for the sums and for the other splits


class SumMenu(NamedTuple):
    sums: Sums
    cuts: CutWeights
    share: float  # of the weight of all the cell's splits
    optimism: Floats

    def split(self, place: int, flat_bin: int, missing_left: bool) -> WeightedSum:
        weights, threshold = self.sums.weights[place], float(self.sums.bins.edges[flat_bin])
        columns, used = self.sums.columns[weights != 0], weights[weights != 0]
        return WeightedSum(tuple(columns.tolist()), tuple(used.tolist()), threshold, missing_left)

    def cost(self, split: WeightedSum) -> Floats:
        """Without its route. It is infinite unless the menu has exactly this sum and cut."""
        bins = self.sums.bins
        for place in range(len(self.sums.weights)):
            first, stop = bins.offsets[place : place + 2].tolist()
            at = first + int(bins.edges[first : stop - 2].searchsorted(split.threshold))
            if at < stop - 2 and self.split(place, at, split.missing_left) == split:
                (cost,) = self.cuts.costs(np.array([(0, 0, 0, place, at, BY_BIN, 0, 0)], SPLIT))
                cost[COLUMN_NATS] -= math.log(self.share)
                cost[OPTIMISM] = self.optimism[place]
                return np.asarray(cost)
        return np.append(math.inf, np.zeros(OPTIMISM))


class SumPrior:
    def __init__(
        self, book: CodeBook, reader: ColumnReader, max_terms: float, informed: bool
    ) -> None:
        self._book, self._reader = book, reader
        self._max_terms, self._informed = max_terms, informed
        self._is_number: Bools = ~book.bins.is_categorical
        self._is_number[list(book.encoder.units)] = False  # times and booleans

    def menu(self, rows: Ints, class_rows: Ints, cuts: CutWeights, place: int) -> SumMenu | None:
        """``cuts`` holds, at ``place``, the weights and gains of the cell's other splits."""
        n_rows = len(rows)
        if n_rows < _LEAST_ROWS or n_rows - class_rows.max() < _LEAST_ERRORS:
            return None
        rows = np.sort(rows)[np.arange(count := min(n_rows, _MOST_ROWS)) * n_rows // count]
        gains = np.where(self._is_number, cuts.tables[place, BEST_GAIN], 0)
        columns = np.argsort(-gains.round(9), kind="stable")[:_MOST_COLUMNS]
        columns = np.sort(columns[gains[columns] > 0])
        if len(columns) < 2:
            return None
        values, labels = self._reader.columns(columns, rows), self._book.labels.take(rows)
        is_full = np.isfinite(values).mean(axis=1) >= 1 - _MOST_MISSING
        columns, values = columns[is_full], values[is_full]
        if len(columns) < 2:
            return None
        first = int(gains[columns].round(9).argmax())
        start = cuts.best_threshold(place, int(columns[first]))
        found = {
            direction.weights.tobytes(): direction
            for direction in fit_directions(values, labels, first, start, self._max_terms)
            if np.count_nonzero(direction.weights) > 1
        }
        if not found:
            return None
        weights, optimism = map(np.array, zip(*found.values(), strict=True))
        is_used = weights.any(axis=0)
        weights = np.ascontiguousarray(weights[:, is_used])
        sums = Sums(columns[is_used], weights, _cut(add_up(values[is_used], weights), labels))
        own = self._weigh(sums, rows, n_rows / count, optimism)
        share = float(expit(own.evidence[0] - cuts.evidence[place])) if self._informed else 0.5
        return SumMenu(sums, own, min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE), optimism)

    def _weigh(self, sums: Sums, rows: Ints, stands_for: float, optimism: Floats) -> CutWeights:
        """A sum looks better on the rows that fitted it than it is, so its gains are lowered."""
        bins, labels, n_classes = sums.bins, self._book.labels.take(rows), self._book.n_classes
        counts = DenseBins(bins, sums.binned(self._reader, rows), labels, n_classes).count_all()
        class_rows = np.bincount(labels, minlength=n_classes)
        gains = Scorer(bins, np.ones(n_classes)).gains(counts, class_rows[None])
        lowered = (gains.values - np.repeat(optimism, np.diff(gains.starts))) * stands_for
        even = np.full((1, len(optimism)), 1 / len(optimism))
        no_missing, reach = np.zeros(len(optimism), bool), whole_reach(bins, missing=False)
        trust = np.array([TRUST * self._informed])
        return weigh_cuts(bins, gains._replace(values=lowered), no_missing, reach, even, trust)


def _cut(totals: Floats, labels: Ints) -> Bins:
    ordered = SortedColumns.of(np.where(np.isfinite(totals), totals, np.nan).T.copy(), labels)
    n_cuts, cuts = ordered.cut(len(labels), min(_MOST_CUTS, len(labels)))
    return Bins.lay_out(n_cuts, cuts.value, np.zeros(len(n_cuts), dtype=bool))

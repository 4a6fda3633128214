"""Every yes-or-no question that the code book offers, listed from the reference rows alone."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._data import CodeBook
from .._kernels.bits import Layout, count_left, score_cells, split_cells
from .._kernels.impurity import CRITERIA, X_LOG_X
from .._limits import MAX_HISTOGRAM_CELLS, refuse_past
from .._models.decision_table import DecisionTable
from .._models.splits import CategorySet, ColumnSplit, Cut, IsMissing
from .cell_prior import order_categories, require

_MISSING_SHARE = 0.2  # of a column's weight, for the question "is it missing?"
_WORK_AT_ONCE = 10**8  # values and bins in one compiled call, so that Ctrl-C is heard


@dataclass(frozen=True)
class Questions:
    """A bit says yes to a run of one column's bins, and perhaps to its missing values.

    The runs are the numbers up to a cut, one category, or the first few categories when the
    reference rows' labels order them. Missing values have a choice of side only in a column where
    a reference row has one; elsewhere they answer no, as new categories do.
    """

    book: CodeBook
    column: Ints
    layout: Layout
    weights: Floats  # they sum to at most 1

    def __len__(self) -> int:
        return len(self.column)

    def says_yes(self, bit: int) -> Bools:
        """For each bin of the bit's column."""
        offsets, order, spans = self.layout
        first, last = offsets[self.column[bit] : self.column[bit] + 2]
        start, stop, missing = spans[bit]
        yes = np.zeros(last - first, dtype=bool)
        yes[order[start:stop] - first] = True
        yes[-1] = missing >= 0
        return yes

    def split(self, bit: int, *, band: bool) -> ColumnSplit:
        """The bit as a model holds it. With ``band``, a cut has its rounding band."""
        column, (_, stop, missing) = int(self.column[bit]), self.layout[2][bit]
        bins = self.book.bins
        if stop == bins.offsets[column + 1] - 1:
            return IsMissing(column)
        if bins.is_categorical[column]:
            members = np.flatnonzero(self.says_yes(bit)[:-2])
            return CategorySet(column, tuple(members.tolist()), bool(missing >= 0))
        low, high = (float(ends[stop - 1]) for ends in self.book.rounding_bands)
        return Cut(
            column, float(bins.edges[stop - 1]), bool(missing >= 0), (low, high) if band else None
        )

    def find(self, split: ColumnSplit, *, band: bool) -> int:
        """The inverse of ``split``. It raises ``ValueError`` for a question that is not listed."""
        bits = np.arange(*self.column.searchsorted([split.column, split.column + 1]))
        (start, stop, _), (offsets, order, _) = self.layout[2][bits].T, self.layout
        if isinstance(split, Cut):
            bits = bits[self.book.bins.edges[stop - 1] == split.threshold]
        elif isinstance(split, CategorySet):
            starts_with_member = np.isin(order[start] - offsets[split.column], split.members)
            bits = bits[starts_with_member & (stop - start == len(split.members))]
        else:
            bits = bits[-1:]
        found = [bit for bit in bits.tolist() if self.split(bit, band=band) == split]
        require(bool(found), f"the reference rows give no such question on column {split.column}")
        return found[0]

    def count_cells(self, chosen: Sequence[int]) -> int:
        """How many patterns of answers to these bits a row can have."""
        return math.prod(len(patterns) for _, patterns in self._patterns(chosen))

    def can_answer(self, chosen: Sequence[int], keys: Ints) -> Bools:
        """Whether some row could have each of these patterns."""
        possible = keys >> len(chosen) == 0
        for mask, patterns in self._patterns(chosen):
            possible &= np.isin(keys & mask, patterns)
        return np.asarray(possible)

    def _patterns(self, chosen: Sequence[int]) -> Iterator[tuple[int, Ints]]:
        """For each column: its digits in a cell's key, and the values that they can take."""
        bits, digits = np.array(chosen, dtype=np.int64), 1 << np.arange(len(chosen))[::-1]
        for column in np.unique(self.column[bits]):
            own = self.column[bits] == column
            says_no = ~np.array([self.says_yes(bit) for bit in bits[own]])
            yield int(digits[own].sum()), np.unique(digits[own] @ says_no)

    def table(
        self,
        chosen: Sequence[int],
        cells: tuple[Ints, Ints],
        labels: Ints,
        weights: Floats,
        *,
        band: bool,
    ) -> DecisionTable:
        """``cells`` holds keys and class counts. The last of ``labels`` is for all other cells."""
        splits = tuple(self.split(bit, band=band) for bit in chosen)
        n_cells, labels = self.count_cells(chosen), labels.astype(np.int16)
        return DecisionTable(self.book.encoder, splits, *cells, labels, n_cells, weights)


def list_questions(book: CodeBook) -> Questions:
    bins = book.bins
    offsets, column, n_cuts = bins.offsets, bins.column, bins.n_cuts
    order = np.arange(len(column))
    for index in np.flatnonzero(bins.is_categorical & (n_cuts > 3)).tolist():
        order[offsets[index] : offsets[index] + n_cuts[index]] = offsets[index] + order_categories(
            book, index
        )

    flat, is_cut = np.arange(len(column)), bins.is_cut
    place, size, is_set = flat - offsets[column], n_cuts[column], bins.is_categorical[column]
    firsts = flat[is_cut & (~is_set | ((place > 0) & (place < size - 2)))]
    singles = flat[is_cut & is_set & ((size > 2) | (place == 0))]
    start = np.append(offsets[column[firsts]], singles)
    stop = np.append(firsts, singles) + 1
    weights = np.where(is_set, 1.0, book.cut_weights)[stop - 1]

    has_missing = book.has_missing if book.n_rows else np.zeros(len(n_cuts), dtype=bool)
    twice, incomplete = has_missing[column[start]], np.flatnonzero(has_missing)
    missing_bins = offsets[1:] - 1
    spans = np.concatenate(
        [
            np.column_stack([start, stop, np.full(len(start), -1)]),
            np.column_stack([start, stop, missing_bins[column[start]]])[twice],
            np.column_stack(
                [offsets[incomplete], missing_bins[incomplete], np.full(len(incomplete), -1)]
            ),
        ]
    )
    bit_column, weights = column[spans[:, 0]], np.append(weights, weights[twice])
    owners = bit_column[: len(weights)]
    weights = weights / np.bincount(owners, weights)[owners] if len(owners) else weights
    weights = np.append(weights, np.full(len(incomplete), _MISSING_SHARE / (1 - _MISSING_SHARE)))
    if len(weights):
        weights /= np.bincount(bit_column, weights)[bit_column] * len(np.unique(bit_column))
    by_column = np.argsort(bit_column, kind="stable")
    return Questions(
        book, bit_column[by_column], (offsets, order, spans[by_column]), weights[by_column]
    )


class Cells(NamedTuple):
    """Some rows, grouped by their answers so far. Only cells that hold a row are kept."""

    bits: Questions
    binned: Ints
    labels: Ints
    rows: Ints  # cell by cell
    keys: Ints  # rising; see `pattern_keys`
    totals: Ints  # (cells, classes)

    @classmethod
    def whole(
        cls, bits: Questions, binned: Ints, labels: Ints, rows: Ints, n_classes: int
    ) -> Cells:
        size = (len(bits) + len(bits.layout[1])) * n_classes
        refuse_past(size, MAX_HISTOGRAM_CELLS, "bins times classes", "Lower max_bins.")
        labels = labels.astype(np.int16, copy=False)
        totals = np.bincount(labels[rows], minlength=n_classes)[None][: len(rows)]
        keys = np.zeros(len(totals), dtype=np.int64)
        return cls(bits, binned, labels, rows.astype(np.int32), keys, totals)

    @property
    def starts(self) -> Ints:
        return np.append(0, np.cumsum(self.totals.sum(axis=1)))

    def losses(self, weights: Floats, criterion: str) -> Floats:
        """The loss of asking each bit in every cell."""
        starts, (offsets, order, _) = self.starts, self.bits.layout
        work = starts[:-1] * len(offsets) + np.arange(len(self.keys)) * len(order)
        firsts = np.flatnonzero(np.diff(work // _WORK_AT_ONCE, prepend=-1)).tolist()
        data = self.binned, self.rows, self.labels, self.bits.layout
        scoring = weights, CRITERIA[criterion], X_LOG_X
        losses = np.zeros(len(self.bits))
        for first, stop in pairwise([*firsts, len(self.keys)]):
            losses += score_cells(
                *data, starts[first : stop + 1], self.totals[first:stop], *scoring
            )
        return losses

    def count_left(self, rows: Ints) -> Ints:
        """Those of these rows that answer yes, by bit and class."""
        left = np.empty((len(self.bits), self.totals.shape[1]), dtype=np.int64)
        count_left(self.binned, rows, self.labels, self.bits.layout, left)
        return left

    def ask(self, bit: int) -> Cells:
        n_classes = self.totals.shape[1]
        totals = np.zeros((len(self.keys), 2, n_classes), dtype=np.int64)
        question = int(self.bits.column[bit]), self.bits.says_yes(bit)
        rows = split_cells(self.binned, self.rows, self.labels, self.starts, *question, totals)
        keys, occupied = 2 * self.keys[:, None] + np.arange(2), totals.any(axis=2)
        return self._replace(rows=rows, keys=keys[occupied], totals=totals[occupied])

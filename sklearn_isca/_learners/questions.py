"""Every yes-or-no question that the code book offers, listed from the reference rows alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._binning.code_book import CodeBook
from .._kernels.bits import Layout
from .._limits import MAX_TABLE_BINS, refuse_past
from .._models.decision_table import DecisionTable
from .._models.splits import CategorySet, ColumnSplit, Cut, IsMissing
from .cell_prior import order_categories, require

_MISSING_SHARE = 0.2  # of a column's weight, for the question "is it missing?"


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
    _known_patterns: dict[tuple[int, ...], Bools] = field(default_factory=dict)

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
        return math.prod(patterns.shape[1] for _, patterns in self._patterns(chosen))

    def can_answer(self, chosen: Sequence[int], keys: Ints) -> Bools:
        """Whether some row could have each of these patterns."""
        possible, digits = keys >> len(chosen) == 0, 1 << np.arange(len(chosen))[::-1]
        for places, patterns in self._patterns(chosen):
            possible &= np.isin(keys & digits[places].sum(), digits[places] @ patterns)
        return np.asarray(possible)

    def _patterns(self, chosen: Sequence[int]) -> Iterator[tuple[list[int], Bools]]:
        """For each column: its places in ``chosen``, and each way to answer no at those places."""
        by_column: dict[int, list[int]] = {}
        for place, column in enumerate(self.column[list(chosen)].tolist()):
            by_column.setdefault(column, []).append(place)
        for places in by_column.values():
            bits = tuple(chosen[place] for place in places)
            if bits not in self._known_patterns:
                says_no = ~np.array([self.says_yes(bit) for bit in bits])
                firsts = np.unique((1 << np.arange(len(bits))) @ says_no, return_index=True)[1]
                self._known_patterns[bits] = says_no[:, firsts]
            yield places, self._known_patterns[bits]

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
    refuse_past(len(bins.edges), MAX_TABLE_BINS, "bins in all columns", "Lower max_bins.")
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

"""The code book: all that a model may know without paying for it.

:func:`build_code_book` is handed the reference rows and no others, so nothing in a
:class:`CodeBook` can depend on a counted row.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._kernels.binning import choose_gaps
from .._limits import MAX_CATEGORIES
from .._threads import ONE_THREAD, Threads
from .bins import Bins
from .columns import Unit
from .encoder import Encoder
from .rounding import Cuts, round_cuts
from .table import Table

FEW_CATEGORIES = 32  # in a column with more, a value that occurs once is an identifier

_SORTED_AT_ONCE = 2**17


@dataclass(frozen=True)
class CodeBook:
    """The reference rows, and the kinds, categories and cuts that they give.

    ``labels`` number the reference rows' own classes, from 0 to ``n_classes - 1``.
    """

    table: Table
    labels: Ints
    n_classes: int
    encoder: Encoder
    max_bins: int | None
    threads: Threads = ONE_THREAD

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def bins(self) -> Bins:
        return self._cuts[0]

    @property
    def rounding_bands(self) -> tuple[Floats, Floats]:
        """The low and high end of the rounding band of each bin's upper edge."""
        return self._cuts[1], self._cuts[2]

    @cached_property
    def binned(self) -> Ints:
        return self.bins.apply(self.encoder, self.table)

    @cached_property
    def has_missing(self) -> Bools:
        """Whether each column has a missing value among the reference rows."""
        return np.asarray((self.binned == self.bins.n_cuts + 1).any(axis=0))

    slots, has_gaps = rounding_bands, property(lambda self: self.has_missing)  # the old names

    @cached_property
    def cut_weights(self) -> Floats:
        """For each bin, its cut's weight: they sum to 1 in a column, and coarse cuts weigh more.

        A cut's level is the number of halvings of the column's list that reach it. Each level
        has about the same weight in all. Bins without a numeric cut weigh 0.
        """
        bins = self.bins
        column = bins.column
        place = np.arange(len(column)) - bins.offsets[column]
        low, high = np.zeros_like(place), bins.n_cuts[column]
        weights, open_ = np.zeros(len(column)), bins.is_cut & ~bins.is_categorical[column]
        level_weight = 1.0
        while open_.any():
            middle = (low + high) // 2
            weights[open_ & (place == middle)] = level_weight
            open_ &= place != middle
            low, high = (
                np.where(place > middle, middle + 1, low),
                np.where(place < middle, middle, high),
            )
            level_weight /= 2
        totals = np.add.reduceat(weights, bins.offsets[:-1])
        return np.asarray(weights / np.maximum(totals, 1)[column])

    def new_class_nats(self, count: int) -> float:
        """The nats for saying that a model has ``count`` classes that the reference rows lack."""
        if self.n_rows == 0:
            return count * math.log(2)  # a model has at least one class
        seen_once = int((np.bincount(self.labels) == 1).sum())
        chance = min((1 + seen_once) / (self.n_rows + 1), 0.5)  # Good and Turing's estimate
        return -math.log1p(-chance) if count == 0 else count * math.log(2) - math.log(chance)

    @cached_property
    def _cuts(self) -> tuple[Bins, Floats, Floats]:
        is_categorical = np.zeros(self.table.n_columns, dtype=bool)
        is_categorical[list(self.encoder.categories)] = True
        n_cuts = np.zeros(len(is_categorical), dtype=np.int64)
        numeric = np.flatnonzero(~is_categorical)
        n_cuts[numeric], cuts = self._numeric_cuts(numeric)
        for index, levels in self.encoder.categories.items():
            n_cuts[index] = len(levels)
        is_numeric = np.repeat(~is_categorical, n_cuts)
        codes = np.arange(n_cuts.sum()) - np.repeat(np.cumsum(n_cuts) - n_cuts, n_cuts)
        value, band_low, band_high = flat = np.tile(codes.astype(np.float64), (3, 1))
        flat[:, is_numeric] = cuts
        bins = Bins.lay_out(n_cuts, value, is_categorical)
        return bins, bins.spread(band_low, np.inf), bins.spread(band_high, np.inf)

    def _numeric_cuts(self, numeric: Ints) -> tuple[Ints, Cuts]:
        n_cuts = np.ones(len(numeric), dtype=np.int64)
        if self.n_rows == 0:  # with no reference rows, one cut at 0.5 suits columns of 0 and 1
            return n_cuts, Cuts(*np.full((3, len(numeric)), 0.5))
        most = self.n_rows if self.max_bins is None else min(self.max_bins - 1, self.n_rows)
        ends = [np.empty((2, 0))]
        for part, values in sorted_columns(self.encoder, self.table, numeric, self.threads):
            below, above = intervals = np.empty((2, len(values) * most))
            count = choose_gaps(values, most, below, above, n_cuts[part])
            ends.append(intervals[:, :count].copy())
        clocks = [column for column, unit in self.encoder.units.items() if unit != "bool"]
        below, above = np.concatenate(ends, axis=1)
        return n_cuts, round_cuts(below, above, np.repeat(np.isin(numeric, clocks), n_cuts))


def build_code_book(
    table: Table,
    labels: Ints,
    *,
    categorical: Bools | None = None,
    max_bins: int | None = 255,
    threads: Threads = ONE_THREAD,
) -> CodeBook:
    """Build the code book from the reference rows. Cuts are worked out when first asked for."""
    categories: dict[int, list[Any]] = {}
    units: dict[int, Unit] = {}
    matrix_unit: Unit = (
        "bool" if table.matrix is not None and table.matrix.dtype == bool else "number"
    )
    for index in range(table.n_columns):
        unit = matrix_unit if table.matrix is not None else table.columns[index].unit
        if unit is None or (categorical is not None and categorical[index]):
            categories[index] = _list_categories(table, index)
        if unit not in (None, "number") and not (unit == "bool" and index in categories):
            units[index] = unit
    encoder = Encoder(table.n_columns, categories, units)
    return CodeBook(table, labels, int(labels.max(initial=-1)) + 1, encoder, max_bins, threads)


def column_batches(encoder: Encoder, table: Table, columns: Ints) -> Iterator[tuple[slice, Floats]]:
    """Yield a slice of ``columns`` and a new array with one of them in each row."""
    step = max(_SORTED_AT_ONCE // table.n_rows, 1)
    for first in range(0, len(columns), step):
        part = slice(first, first + step)
        yield part, np.ascontiguousarray(encoder.encode(table, columns[part]).T)


def sorted_columns(
    encoder: Encoder, table: Table, columns: Ints, threads: Threads
) -> Iterator[tuple[slice, Floats]]:
    for part, values in column_batches(encoder, table, columns):
        threads.map(np.ndarray.sort, [(rows,) for rows in np.array_split(values, threads.count)])
        yield part, values


def _list_categories(table: Table, index: int) -> list[Any]:
    """Commonest first."""
    column = table.column(index).coded()
    counts = column.counts()
    order = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    least = 1 if np.count_nonzero(counts) <= FEW_CATEGORIES else 2
    return [column.levels[code] for code in order[counts[order] >= least]]
